"""`bob --plain`: a chat of whole lines, for screen readers and dumb terminals."""
