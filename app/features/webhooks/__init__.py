"""Telling other systems that a case was assessed, referred or reviewed."""
