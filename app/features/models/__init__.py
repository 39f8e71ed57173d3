"""Which model is in use, with which thresholds, and the data to train another."""
