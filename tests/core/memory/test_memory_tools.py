import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core import commands
from bob_tui.core.errors import ToolError
from bob_tui.core.memory.names import meant_by
from bob_tui.core.memory.text import appended
from tests.support.changes import tree, turn
from tests.support.model import call, says

FOLDER = Path("/shop/.bob")
LOG = "memory/2030-05-20.md"


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("MEMORY.md", ["MEMORY.md", ".bob/MEMORY.md", "./.bob/memory.md", " MEMORY\n", "memory"]),
        ("SOUL.md", ["/shop/.bob/SOUL.md", "Soul.MD"]),
        (LOG, ["2030-05-20", "2030-05-20.md", f".bob/{LOG}", "Memory/2030-05-20", "today"]),
        (LOG, ["memory/today.md", "memory/YYYY-MM-DD.md", "memory/DATE.md"]),
        ("Api.md", ["api", "API.md"]),
        ("memory/ideas.md", ["memory/ideas"]),
    ],
)
def test_a_file_is_found_as_models_name_it(name, spellings):
    assert {meant_by(written, FOLDER, ["Api.md"]) for written in spellings} == {name}


def test_names_that_differ_only_in_case_must_be_exact():
    assert meant_by("a.md", FOLDER, ["a.md", "A.md"]) == "a.md"
    with pytest.raises(ToolError, match=r"could be A\.md or a\.md"):
        meant_by("a.MD", FOLDER, ["a.md", "A.md"])


@given(
    st.lists(st.sampled_from(["..", ".", "/", "/", ".bob", "memory", "a", ".md", "\\", "\0", "~"]))
)
def test_no_name_leads_out_of_the_folder(pieces):
    try:
        path = Path(os.path.normpath(FOLDER / meant_by("".join(pieces), FOLDER, [])))
    except ToolError:
        return
    assert path.parent in (FOLDER, FOLDER / "memory")
    assert path.suffix == ".md"


@given(st.binary(max_size=20), st.text("ab\n", min_size=1, max_size=8))
def test_an_append_keeps_each_byte_and_starts_on_a_new_line(data, addition):
    result = appended(data, f"<{addition}")
    assert result.startswith(data)
    assert result.endswith(b"\n")
    start = result.rindex(b"<")
    assert result[:start] in (b"", b"\xef\xbb\xbf") or result[:start].endswith(b"\n")


async def test_the_four_tools_ask_nothing_in_a_trusted_folder(bob, workspace):
    await bob.start(trust=True)
    assert await bob.use("memory_list") == "The memory is empty."
    assert "does not exist yet" in await bob.use("memory_read", file="MEMORY.md")
    assert not any(workspace.iterdir())
    await bob.use("memory_write", file="memory", content="Use tabs.")
    await bob.use("memory_append", file=".bob/MEMORY.md", content="Round once.")
    await bob.use("memory_append", file="today", content="- Began.")
    assert await bob.use("memory_read", file="MEMORY.md") == "Use tabs.\nRound once.\n"
    assert await bob.use("memory_list") == (
        f"MEMORY.md: decisions and lasting facts, 22 bytes\n{LOG}: today's log, 9 bytes"
    )


async def test_other_files_are_out_of_reach(bob, workspace, put, home):
    put(".bob/TASKS.md", "- [ ] private")
    put(".bob/config.toml", "# private")
    put(".bob/skills/a.md", "private")
    put(".bob/hidden.md", "private")
    put(".bobignore", ".bob/hidden.md")
    (workspace / ".bob/link.md").symlink_to(put("README.md", "private"))
    (workspace / ".bob/loop.md").symlink_to("loop.md")
    (workspace / ".bob/memory").symlink_to(workspace)
    os.mkfifo(workspace / ".bob/pipe.md")
    before = tree(workspace)
    files = ["TASKS.md", "tasks", "config.toml", "skills/a.md", "hidden.md", "link.md", "loop.md"]
    files += ["pipe.md", "../README.md", str(workspace / "README.md"), "memory/README.md", ""]
    files += ["a" * 300, "a\nb.md"]
    calls = [call("memory_read", file=file) for file in files]
    calls += [call(f"memory_{v}", file=f, content="x") for f in files for v in ("write", "append")]
    for result in await turn(bob, *calls):
        assert result.startswith(("Error:", "Refused:")), result
    assert await bob.use("memory_list") == "The memory is empty."
    assert "private" not in str(bob.model.requests)
    assert tree(workspace) == before


@pytest.mark.parametrize("kind", ["link", "file", "pipe"])
async def test_a_folder_that_is_none_is_left_with_one_warning(bob, workspace, home, kind):
    (home / "notes").mkdir()
    (home / "notes/MEMORY.md").write_text("private")
    make = {"link": lambda p: p.symlink_to(home / "notes"), "file": Path.touch, "pipe": os.mkfifo}
    make[kind](workspace / ".bob")
    for name in "ab":
        write = call("write_file", path=name, content="x")
        *refused, _ = await turn(
            bob, call("memory_list"), call("memory_append", file="MEMORY", content="x"), write
        )
        assert all(result.startswith("Error: .bob is") for result in refused)
    assert len([notice for notice in await bob.notices() if ".bob is" in notice]) == 1
    assert "private" not in str(bob.model.requests)
    assert os.listdir(home / "notes") == ["MEMORY.md"]


async def test_an_untrusted_folder_asks_and_shows_the_diff(bob, model, put):
    file = put(".bob/MEMORY.md", "old\n")
    model.script(says(call("memory_read", file="memory")), says("Done."))
    await bob.submit()
    approval = await bob.approval()
    assert (approval.subject, approval.choices) == (".bob/MEMORY.md", ("once", "reject"))
    bob.send(commands.ResolveApproval(approval.id, "reject"))
    await bob.finish()
    model.script(says(call("memory_append", file="memory", content="new")), says("Done."))
    await bob.submit()
    approval = await bob.approval()
    assert (approval.change.before, approval.change.after) == ("old\n", "old\nnew\n")
    assert not (bob.workspace / ".gitignore").exists()
    file.write_text("old\ntheirs\n")
    bob.send(commands.ResolveApproval(approval.id, "once"))
    await bob.finish()
    assert file.read_text() == "old\ntheirs\nnew\n"


async def test_an_overwrite_that_waited_does_not_erase_a_newer_text(bob, model, put, configure):
    configure("[memory]\nconfirmWrites = true")
    file = put(".bob/MEMORY.md", "old\n")
    await bob.start(trust=True)
    assert await bob.use("memory_read", file="MEMORY.md") == "old\n"
    model.script(says(call("memory_write", file="MEMORY.md", content="new")), says("Done."))
    await bob.submit()
    approval = await bob.approval()
    file.write_text("theirs\n")
    bob.send(commands.ResolveApproval(approval.id, "once"))
    await bob.finish()
    assert "changed while this waited" in model.sent("tool")[-1]
    assert file.read_text() == "theirs\n"


async def test_a_secret_name_always_asks_and_stays_out_of_the_prompt(bob, put):
    put(".bob/.env.md", "private")
    await bob.start(trust=True, auto_approve=True)
    await bob.use("memory_read", "reject", file=".env.md")
    assert "private" not in str(bob.model.requests)


async def test_modes_that_read_cannot_write(bob, workspace):
    await bob.start(trust=True, mode="plan")
    assert "Refused" in await bob.use("memory_append", file="MEMORY.md", content="x")
    assert [n for n in bob.model.offered() if "memory" in n] == ["memory_read", "memory_list"]
    assert not any(workspace.iterdir())


async def test_writes_keep_the_bom_and_the_endings(bob, put):
    file = put(".bob/TOOLS.md", "\ufeffa\r\nb")
    await turn(bob, call("memory_append", file="TOOLS.md", content="c\nd"))
    assert file.read_bytes() == "\ufeffa\r\nb\r\nc\r\nd\r\n".encode()
    assert await bob.use("memory_read", file="TOOLS.md") == "a\nb\nc\nd\n"
    await bob.use("memory_write", file="TOOLS.md", content="e\nf\n")
    assert file.read_bytes() == "\ufeffe\r\nf\r\n".encode()


async def test_a_write_that_would_harm_the_file_is_refused(bob, put, workspace):
    put(".bob/TOOLS.md", b"f\xfcr\n")
    put(".bob/SOUL.md").chmod(0o444)
    before = tree(workspace)
    legacy, locked = await turn(
        bob,
        call("memory_append", file="TOOLS.md", content="über"),
        call("memory_append", file="SOUL.md", content="x"),
    )
    assert "not UTF-8" in legacy
    assert "read-only" in locked
    assert tree(workspace) == before


async def test_the_model_is_told_what_is_past_a_limit(bob):
    (wrote,) = await turn(bob, call("memory_write", file="MEMORY.md", content="line\n" * 20_000))
    assert "only its first 8,000 characters" in wrote
    assert "Use read_file on .bob/MEMORY.md" in await bob.use("memory_read", file="MEMORY.md")


def test_bobs_that_append_at_once_lose_nothing(open_folder, workspace):
    def add(number):
        open_folder().add_to_log(LOG, str(number))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(60)))
    assert sorted(map(int, (workspace / ".bob" / LOG).read_text().split())) == list(range(60))
    assert (workspace / ".gitignore").read_text() == ".bob/\n"


@pytest.mark.parametrize("was_there", [True, False])
async def test_a_write_does_not_replace_an_edit_that_the_model_has_not_seen(bob, put, was_there):
    if was_there:
        put(".bob/MEMORY.md", "old\n")
    await bob.start(trust=True)
    await bob.use("memory_list")
    note = put(".bob/MEMORY.md", "by hand\n")
    await bob.use("memory_append", file="MEMORY.md", content="more")
    assert "has changed" in await bob.use("memory_write", file="MEMORY.md", content="new\n")
    assert note.read_text() == "by hand\nmore\n"
    await bob.use("memory_read", file="MEMORY.md")
    for text in ("one\n", "two more\n"):
        await bob.use("memory_write", file="MEMORY.md", content=text)
        assert note.read_text() == text
