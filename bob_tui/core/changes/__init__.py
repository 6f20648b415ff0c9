"""What BOB changed in files, and how to take it back. It all blocks, so it runs in threads."""
