"""Evolving the network that scores basal cell carcinoma from findings."""
