"""What the model can call, and the one road that every call takes."""
