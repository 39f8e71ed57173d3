"""Background work, on Huey."""
