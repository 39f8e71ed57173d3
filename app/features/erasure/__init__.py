"""Removing a patient, or a case without one, for good."""
