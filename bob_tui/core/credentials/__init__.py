"""Where keys and tokens are kept, and how they are fetched."""
