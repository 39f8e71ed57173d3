"""What every route shares: guards, errors and headers."""
