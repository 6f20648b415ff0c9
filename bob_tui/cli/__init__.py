"""Argument parsing, and the commands that need no screen."""
