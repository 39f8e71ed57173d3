"""Who is calling, what they may reach, and the audit trail."""
