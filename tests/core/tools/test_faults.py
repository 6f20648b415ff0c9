"""What the tools do on a full disk, without permission, and when their folder is deleted."""

import json
import os
import shutil

import pytest

from bob_tui.core import commands
from bob_tui.core.limits import MB
from bob_tui.core.tools.catalogue import TOOLS
from tests.support.confined import run_confined
from tests.support.model import call, says
from tests.support.repository import write

EDIT = {"old_text": "old", "new_text": "new"}
GONE = "no longer exists. Move it back"
IN_WORKSPACE = {
    "read_file": {"path": "f"},
    "list_directory": {},
    "search_files": {"pattern": "old"},
    "open_file": {"path": "f"},
    "git_read": {"view": "status"},
    "write_file": {"path": "sub/new", "content": "x"},
    "edit_file": {"path": "f", **EDIT},
    "delete_file": {"path": "f"},
    "run_command": {"command": "true"},
    "open_terminal": {},
    "memory_read": {"file": "MEMORY.md"},
    "memory_write": {"file": "MEMORY.md", "content": "x"},
    "memory_append": {"file": "MEMORY.md", "content": "x"},
    "memory_list": {},
}
WITHOUT_WORKSPACE = {
    "list_terminals": {},
    "read_terminal": {"name": "main"},
    "close_terminal": {"name": "main"},
    "preview_plan": {"title": "Plan", "items": ["one"]},
    "update_plan": {"title": "Plan", "items": ["two"]},
}


def calls(arguments):
    return says(*(call(tool, json.dumps(given)) for tool, given in arguments.items()))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_text() for path in files}


def test_what_is_read_only_is_named_and_stays_as_it_is(workspace, model, configure):
    configure("[memory]\nenabled = false")
    files = dict.fromkeys(("locked", "shut/kept", "shut/open", "unreadable"), "old")
    write(workspace, files)
    for name, mode in (("locked", 0o444), ("unreadable", 0o200), ("shut", 0o555)):
        (workspace / name).chmod(mode)
    shut = f"Error: The folder {workspace}/shut is read-only, so nothing was changed."
    expected = [
        (call("write_file", path="locked", content="new"), "Error: locked is read-only."),
        (call("edit_file", path="locked", **EDIT), "Error: locked is read-only."),
        (call("write_file", path="shut/new", content="new"), shut),
        (call("write_file", path="shut/deep/new", content="new"), shut),
        (call("delete_file", path="shut/kept"), shut),
        (call("edit_file", path="shut/open", **EDIT), "Edited shut/open"),
        (call("edit_file", path="unreadable", **EDIT), "Error: unreadable: Permission denied."),
        (call("delete_file", path="unreadable"), "Error: unreadable cannot be read"),
    ]
    model.script(says(*(made for made, _ in expected)), says("Done."))
    ended = run_confined(workspace)
    for name in ("unreadable", "shut"):
        (workspace / name).chmod(0o700)

    assert ended.code == 0
    for told, (_, start) in zip(ended.results, expected, strict=True):
        assert told.startswith(start)
    assert contents(workspace) == files | {"shut/open": "new"}


def test_a_full_disk_costs_no_file_and_fails_no_command(workspace, home, model, configure):
    """A limit on the size of files stands in for it, and leaves room for the chat."""
    configure("[memory]\nenabled = false")
    files = dict.fromkeys(("f", "linked"), "old\n" * 1000)
    write(workspace, files)
    os.link(workspace / "linked", home / "link")
    growth = {"old_text": "old", "new_text": "n" * 2000, "replace_all": True}
    made = [call("edit_file", path=path, **growth) for path in files]
    model.script(says(*made, call("run_command", command="seq 300000")), says("Done."))
    ended = run_confined(workspace, FSIZE=MB)
    renamed, in_place, output = ended.results

    assert ended.code == 0
    assert "Cannot write f (File too large). Free some space" in renamed
    assert "File too large" in in_place
    assert contents(workspace) == files
    assert "it could not be saved (File too large)" in output
    assert output.startswith("1\n2\n") and output.endswith("300000\n[exit code 0]")
    assert not list((home / "bob").rglob("*.txt"))


async def test_every_tool_says_so_when_the_workspace_is_gone(bob, model):
    groups = ("read", "edit", "execute", "memory")
    assert {name for name, tool in TOOLS.items() if tool.group in groups} <= {
        *IN_WORKSPACE,
        *WITHOUT_WORKSPACE,
    }
    await bob.start(trust=True, auto_approve=True)
    await bob.use("run_command", command="echo old > f")
    shutil.rmtree(bob.workspace)
    model.script(calls(IN_WORKSPACE), calls(WITHOUT_WORKSPACE), says("Done."))
    await bob.turn()

    told = dict(zip(IN_WORKSPACE | WITHOUT_WORKSPACE, model.sent("tool")[1:], strict=True))
    assert [name for name, text in told.items() if GONE in text] == list(IN_WORKSPACE)
    assert not [name for name in WITHOUT_WORKSPACE if told[name].startswith("Error")]
    await bob.use("manage_todo_list", todos=[{"title": "one", "status": "completed"}])
    bob.send(commands.SetMode("plan"))
    assert GONE in await bob.use("plan_submit", title="Plan", markdown="Do it.")
    assert not bob.workspace.exists()

    bob.workspace.mkdir()
    bob.send(commands.SetMode("agent"))
    assert (await bob.use("write_file", path="f", content="back")).startswith("Created f")
    assert await bob.use("read_file", path="f") == "back"


@pytest.mark.parametrize("tool", ["write_file", "memory_append", "run_command"])
async def test_a_workspace_deleted_during_an_approval_stays_deleted(bob, model, tool):
    model.script(calls({tool: IN_WORKSPACE[tool]}), says("Done."))
    await bob.submit()
    approval = await bob.approval()
    shutil.rmtree(bob.workspace)
    bob.send(commands.ResolveApproval(approval.id, "once"))
    await bob.finish()
    assert GONE in model.sent("tool")[0]
    assert not bob.workspace.exists()


async def test_a_terminal_whose_folder_is_gone_can_be_listed_read_and_closed(shells):
    await shells.run("cd sub; rmdir ../sub")
    assert "idle, exit code 0" in await shells.use("list_terminals")
    assert await shells.use("read_terminal", name="main") == "[exit code 0]"
    assert "Closed" in await shells.use("close_terminal", name="main")
    assert not (shells.root / "sub").exists()
