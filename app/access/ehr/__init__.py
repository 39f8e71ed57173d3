"""The EHRs that an admin has registered: how they and Lesionwise know each other, and their users."""
