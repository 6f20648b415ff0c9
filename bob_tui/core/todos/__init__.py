"""The model's todo list, and the checklist that it shares with people."""
