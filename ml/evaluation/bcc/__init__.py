"""Comparing ways to train the network for basal cell carcinoma."""
