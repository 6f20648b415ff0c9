"""Model APIs, each translated to and from the types in `base`."""
