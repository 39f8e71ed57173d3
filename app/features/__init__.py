"""What is built on the chart. No feature imports another."""
