"""The world outside the folder: the web, backlogs and MCP servers."""
