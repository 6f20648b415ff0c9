"""The notes on a project that last from one session to the next."""
