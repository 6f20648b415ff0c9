"""Searching the web and fetching pages. Only `tools/web.py` is imported before first use."""
