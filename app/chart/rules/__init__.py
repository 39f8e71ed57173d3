"""From the facts on record to every state. Nothing here reads a database or a clock."""
