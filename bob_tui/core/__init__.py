"""Everything but the front ends. Imports neither Textual nor Rich."""
