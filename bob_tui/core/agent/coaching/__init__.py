"""What BOB does for a small model that a large one does for itself."""
