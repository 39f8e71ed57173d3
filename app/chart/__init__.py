"""Patients, lesions and cases: the facts on record, and the rules that say what they mean."""
