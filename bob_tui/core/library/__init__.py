"""Reads the instructions, commands and skills of the user and the project."""
