"""Keeps a history of any length within the model's window. What is stored stays whole."""
