"""Requests to the addresses that an admin has configured."""
