"""One patient's skin check: its photos, the lesions that they show, and one signature."""
