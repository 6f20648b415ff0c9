import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bob_tui.core import commands
from bob_tui.core.errors import UsageError
from bob_tui.core.queries import ExportSession
from bob_tui.core.sanitise import clean
from bob_tui.core.state import NoticeEntry, Status, TextEntry, ToolDetail, ToolEntry, UserEntry
from bob_tui.core.storage.export import export
from tests.support.changes import edit, turn, undo
from tests.support.model import call, says

TRICKY = st.lists(
    st.sampled_from(
        [
            *("```", "````", "~~~", "`", "\n", "\n\n", "\r", "\t", "    ", "## You", "> ", "- "),
            *(
                "<!--",
                "<script>",
                "![a](http://a.invalid)",
                "*a*",
                "\\",
                "&lt;",
                "\x1b[2J",
                "\ud83d",
            ),
        ]
    )
).map("".join)


async def exported(bob, target=""):
    return Path(await bob.ask(ExportSession(target))).read_text()


@pytest.mark.parametrize("storage", ["saved", "off", "failing"])
async def test_json_has_the_documented_shape(bob, model, configure, home, storage):
    configure(f"[sessions]\nenabled = {json.dumps(storage != 'off')}")
    if storage == "failing":
        (home / "bob/sessions").write_text("in the way")
    (bob.workspace / "f").write_text("a\n")
    model.script(says(edit("a", "ä"), reasoning="Easy."), says("One \x1b two."))
    await bob.turn("once", text="Change it")
    status = (await bob.snapshot()).status
    whole = json.loads(await exported(bob, "JSON"))

    assert whole.pop("exportedAt") > 10**12
    assert [entry for entry in whole.pop("entries") if entry["type"] != "notice"] == [
        {"type": "prompt", "text": "Change it"},
        {"type": "reasoning", "text": "Easy."},
        {"type": "tool", "name": "edit_file", "label": "Edit", "subject": "f"}
        | {"status": "success", "summary": "+1 −1", "output": "@@ line 1\n-a\n+ä", "isDiff": True},
        {"type": "answer", "text": "One \x1b two."},
    ]
    assert whole == {
        "version": 1,
        "id": status.task_id,
        "title": "Change it",
        "workspace": bob.workspace.as_uri(),
    }
    assert (await bob.notices())[-1] == f"Exported this chat to bob-{status.task_id[:8]}.json."


async def test_it_holds_every_page_but_nothing_that_was_cleared_or_taken_back(bob):
    await turn(bob, call("list_directory"), text="title")
    await turn(bob, call("list_directory"), text="was cleared")
    bob.send(commands.ClearConversation())
    with pytest.raises(UsageError, match="nothing to export"):
        await exported(bob)
    await turn(bob, *(call("list_directory") for _ in range(250)), text="stays")
    await turn(bob, call("list_directory"), text="was undone")
    await undo(bob)
    text = await exported(bob)
    assert "## You\n\n```text\nstays\n```\n\n## BOB\n\n**List**" in text
    assert (text.count("[The folder is empty.]"), text.count("## You")) == (250, 1)


async def test_no_file_is_overwritten_and_a_bad_name_is_explained(bob, home):
    await bob.use("list_directory")
    stem = f"bob-{(await bob.snapshot()).status.task_id[:8]}"
    for target, path in {
        "": bob.workspace / f"{stem}.md",
        " Markdown ": bob.workspace / f"{stem}-2.md",
        "~": home / f"{stem}.md",
        '"my chat.JSON"': bob.workspace / "my chat.JSON",
    }.items():
        assert await bob.ask(ExportSession(target)) == str(path)
    assert json.loads(path.read_text())["version"] == 1

    (bob.workspace / "link").symlink_to("nowhere")
    before = {path: path.read_text() for path in bob.workspace.glob("*.*")}
    for target in ("my chat.JSON", "link", "no/such.md", "folder/", "a\0b", "~no-one/a", "x" * 300):
        with pytest.raises(UsageError, match=r"(name another|another name)\.$"):
            await exported(bob, target)
    assert {path: path.read_text() for path in bob.workspace.iterdir() if path.exists()} == before


async def test_keys_are_masked(bob, model, configure, monkeypatch):
    monkeypatch.setenv("KEY", key := "sk_0123456789_abcdef")
    configure('apiKeyEnv = "KEY"')
    model.script(says("Done."))
    await bob.turn(text=f"Use {key}")
    for target in ("md", "json"):
        assert "0123456789" not in await exported(bob, target)


def test_a_failure_halfway_leaves_no_file(tmp_path):
    def shown():
        yield UserEntry(0, "go"), None
        raise OSError("the disk failed")

    with pytest.raises(OSError, match="the disk failed"):
        export(shown(), Status(), tmp_path, "chat.md")
    assert not (tmp_path / "chat.md").exists()


@given(TRICKY)
def test_no_text_breaks_out_of_its_place_in_the_markdown(tmp_path, text):
    tool = ToolEntry(3, "a", "run_command", "Run", text, "error", text)
    entries = UserEntry(0, text), TextEntry(1, "answer", text), NoticeEntry(2, "info", text)
    shown = [*((entry, None) for entry in entries), (tool, ToolDetail(f"{text}."))]
    path = export([*shown, (UserEntry(4, "next"), None)], Status(title=text), tmp_path, "")
    blocks = MarkdownIt("commonmark").parse(path.read_text())
    path.unlink()

    outermost = [block for block in blocks if block.level == 0]
    assert [b.tag for b in outermost if b.type == "heading_open"] == ["h1", "h2", "h2", "h2"]
    assert [b.content for b in outermost if b.info == "text"] == [
        *(clean(text).removesuffix("\n") + "\n", clean(f"{text}.") + "\n", "next\n")
    ]
    kinds = {token.type for block in blocks for token in (block, *(block.children or ()))}
    assert not kinds & {"html_block", "html_inline", "image"}
