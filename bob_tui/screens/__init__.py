"""Whole-terminal views. They turn events into widget updates, and keys into commands."""
