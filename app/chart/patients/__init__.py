"""Patients and their lesions."""
