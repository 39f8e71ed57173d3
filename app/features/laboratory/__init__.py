"""Importing a laboratory's table of results."""
