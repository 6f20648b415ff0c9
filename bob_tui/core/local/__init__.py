"""The embedded model: its runtime, its file, and the server that BOB runs itself."""
