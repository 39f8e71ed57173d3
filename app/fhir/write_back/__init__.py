"""Writing each signed visit to the EHRs that take it."""
