"""Reading a photo as it was saved, and judging whether it can be assessed."""
