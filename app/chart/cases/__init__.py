"""A case: one visit's images of a lesion, and their assessments."""
