"""The evolved network that scores basal cell carcinoma from findings, and its fusion with the image."""
