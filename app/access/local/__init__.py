"""Users who log in with a password, and API keys: the accounts whose secrets the clinic itself checks."""
