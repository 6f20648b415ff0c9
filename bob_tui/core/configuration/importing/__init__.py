"""`bob config import`: from the VS Code extension's settings to BOB's own."""
