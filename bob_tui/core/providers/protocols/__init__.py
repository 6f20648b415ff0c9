"""The three protocols. Each has a request builder and a reader for its events."""
