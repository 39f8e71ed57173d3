"""What is entered into the chart, and the views of it that adapters show."""
