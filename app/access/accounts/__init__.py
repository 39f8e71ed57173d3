"""What every kind of account shares: the tables, the roles and the hashing of secrets."""
