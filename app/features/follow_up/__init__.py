"""Comparing the photos of one lesion over time."""
