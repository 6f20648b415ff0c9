"""The parts that screens are made of. None of them holds the session."""
