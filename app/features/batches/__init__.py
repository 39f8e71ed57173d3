"""Many images at once, each becoming a case."""
