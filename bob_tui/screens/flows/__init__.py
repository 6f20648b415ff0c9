"""What a dialog asks, and in which order."""
