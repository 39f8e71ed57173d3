"""Telling people what needs them: by the bell in the app, and by email."""
