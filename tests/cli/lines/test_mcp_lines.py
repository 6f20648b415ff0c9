"""MCP servers, line by line."""

from tests.support.mcp_entries import CRASHES, name_servers


def test_the_plain_chat_asks_about_a_server_and_lists_it(plain, workspace):
    name_servers(workspace / ".mcp.json", broken=CRASHES)
    chat = plain(ready="Start the MCP server broken")
    assert "sh -c" in chat.text
    chat.enter("yes", '"broken" failed')
    chat.enter("/mcp", "1. broken: failed. It exited with code 1.")
    chat.enter("/mcp 1", "Last lines on stderr:", "no database")
    chat.enter("/mcp restart Broken", "Starting: broken")
