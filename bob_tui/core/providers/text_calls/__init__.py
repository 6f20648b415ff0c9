"""Tool calls that a model writes into its answer, for servers that do not parse them."""
