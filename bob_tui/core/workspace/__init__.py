"""Files and processes. Everything here blocks, so it is called from threads."""
