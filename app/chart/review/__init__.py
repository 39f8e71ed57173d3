"""Referrals to an expert, the queue and verdicts."""
