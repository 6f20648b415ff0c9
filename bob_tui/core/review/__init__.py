"""Reviewers at work: the gate before a write, and the review of a workspace."""
