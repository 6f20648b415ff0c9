"""Where MCP servers are named."""

FILE_NAME = "mcp.json"
PROJECT_FILES = (".bob/mcp.json", ".mcp.json")
