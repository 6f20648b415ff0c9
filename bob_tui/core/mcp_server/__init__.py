"""`bob mcp serve`: BOB's file and command code, offered to other programs."""
