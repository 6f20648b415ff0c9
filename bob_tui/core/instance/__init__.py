"""Sessions that run in a background process, behind a Unix socket."""
