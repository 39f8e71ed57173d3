"""Measuring a bundle as it is served. Needs the `train` extra."""
