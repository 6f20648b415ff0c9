"""MCP servers, by key."""

import os

from bob_tui.core.permissions.trust import record_trust
from bob_tui.core.settings.folders import Folders
from tests.support import in_process
from tests.support.mcp_entries import CRASHES, name_servers, own, shop, starts
from tests.support.model import call, says
from tests.support.terminal import DELETE, DOWN, ENTER, TAB

launch = in_process.launch


def test_the_list_follows_the_servers_and_restarts_one(launch, home):
    os.mkfifo(home / "gate")
    own(home, shop=shop(WAIT_FOR=str(home / "gate")), broken=CRASHES)
    terminal = launch()
    terminal.press("/mcp", ENTER)
    terminal.see("● starting", "✗ failed")
    (home / "gate").write_text("")
    terminal.see("✓ running", "8 tools, 1 prompt, 3 resources")
    terminal.press(DELETE)
    terminal.see("stopped")
    terminal.press(TAB)
    terminal.until(lambda: len(starts(home)) == 2)
    terminal.press(DOWN, ENTER)
    terminal.see("MCP server broken", "Last lines on stderr:", "  no database")


def test_a_projects_server_is_confirmed_and_then_used(launch, model, workspace, home):
    name_servers(workspace / ".mcp.json", shop=shop())
    record_trust(Folders.locate(), workspace, trusted=True)
    terminal = launch(ready="Start the MCP server shop?")
    terminal.await_key("Enter choose")
    assert not starts(home)
    terminal.press(DOWN, ENTER)
    terminal.see_no("Start the MCP server")
    model.script(says(call("mcp__shop__echo", text="[b]hi")), says("Echoed."), says("Cents."))
    terminal.press("go", ENTER)
    terminal.await_approval("shop:echo")
    terminal.see("text: [b]hi")
    terminal.press("y")
    terminal.see("Echoed.")
    terminal.press("@shop:re")
    terminal.see("shop:readme")
    terminal.press(TAB, ENTER)
    terminal.see("Cents.")
    assert "Prices are in cents." in model.sent("user")[-1]
    terminal.press("/shop:")
    terminal.see("/shop:check <file> [focus]")


def test_without_servers_it_says_where_to_name_one(launch):
    terminal = launch()
    terminal.press("/mcp", ENTER)
    terminal.see("No MCP server is set up. Name one in")


def test_an_entry_that_does_not_fit_the_question_is_said_to_be_cut(launch, workspace):
    name_servers(workspace / ".mcp.json", shop={"command": "true", "args": ["padding"] * 200})
    record_trust(Folders.locate(), workspace, trusted=True)
    launch(ready="more lines do not fit. Read them before you agree.")
