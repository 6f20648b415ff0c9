"""The settings model, its sources, and where BOB keeps its own files."""
