"""BOB as a client of MCP servers. Only `link`, `pipes` and `web` import the SDK."""
