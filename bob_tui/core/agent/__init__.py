"""The agent loop and the session that runs it."""
