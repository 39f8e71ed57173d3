"""Searching the audit trail."""
