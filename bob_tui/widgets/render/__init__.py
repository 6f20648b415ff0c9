"""Turns outside text into styled lines. Pure, and run in a pager's thread."""
