"""Saved sessions: one folder and one SQLite database each."""
