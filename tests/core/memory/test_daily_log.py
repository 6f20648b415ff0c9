import os
import re

import pytest

from bob_tui.core import queries, redaction
from tests.support.changes import edit, redo, run, turn, undo
from tests.support.model import call, says

LOG = ".bob/memory/2030-05-20.md"


def write(path, content="x\n"):
    return call("write_file", path=path, content=content)


def paths(files):
    return [file.path for file in files]


async def test_a_turn_that_changed_files_gets_one_line(bob, workspace):
    redaction.remember(key := "sk-" + "k" * 200)
    await turn(bob, call("list_directory"), call("memory_write", file="MEMORY", content="x"))
    assert not (workspace / LOG).exists()
    await turn(bob, write("a"), write("b\nc"), text=f"Use {key}\n# now\u2028\x1b" + "so " * 99)
    (line,) = (workspace / LOG).read_text().splitlines()
    assert re.fullmatch(r"- \d\d:\d\d Use \[key\] # now ␛so [so ]+… \(changed a, b ↵ c\)", line)


@pytest.mark.parametrize("setting", ["enabled = false", "dailyLogs = false", None])
async def test_nothing_is_logged_when_off_or_untrusted(bob, workspace, configure, setting):
    configure(f"[memory]\n{setting or ''}")
    await bob.start(trust=bool(setting))
    await bob.use("write_file", "once", path="a", content="x")
    assert os.listdir(workspace) == ["a"]


async def test_a_log_that_cannot_be_written_is_one_warning(bob, put):
    put(LOG).chmod(0o444)
    await turn(bob, write("a"))
    await turn(bob, write("b"))
    told = [notice for notice in await bob.notices() if "log" in notice]
    assert told == [f"The daily log was not written: {LOG} is read-only."]


async def test_old_logs_expire_at_a_write_in_a_trusted_folder(bob, workspace, put):
    kept = ["2030-04-20.md", "2030-02-30.md", "2020-01-01-plan.md", "ideas.md", "2031-01-01.md"]
    old, *_ = [put(f".bob/memory/{name}") for name in ("2030-04-19.md", *kept)]
    await bob.use("memory_append", "once", file="MEMORY.md", content="x")
    await bob.start(trust=True, auto_approve=True)
    bob.model.script(says("Hello."))
    await bob.turn()
    assert old.exists()
    await turn(bob, write("a"))
    assert set(os.listdir(old.parent)) == {*kept, "2030-05-20.md"}


def test_a_retention_of_zero_keeps_every_log(open_folder, put):
    old = put(".bob/memory/2001-01-01.md")
    open_folder(daily_log_retention_days=0).prepare("MEMORY.md")
    assert old.exists()


@pytest.mark.parametrize("folder", [".bob", "notes"])
async def test_undo_takes_back_notes_but_not_the_log(bob, workspace, put, configure, folder):
    configure(f'[memory]\nfolderName = "{folder}"')
    file = put(f"{folder}/MEMORY.md", "precious\n")
    await turn(
        bob,
        write("a"),
        call("memory_write", file="MEMORY.md", content="new\n"),
        call("memory_append", file="MEMORY.md", content="more"),
        call("memory_write", file="today", content="- Did it."),
    )
    assert paths(await bob.ask(queries.ListChanges())) == ["a"]
    assert set(paths((await undo(bob)).files)) == {"a", f"{folder}/MEMORY.md"}
    assert file.read_text() == "precious\n"
    assert (workspace / folder / "memory/2030-05-20.md").read_text().count("\n") == 2
    assert (workspace / ".gitignore").read_text() == f"{folder}/\n"


async def test_an_overwritten_log_comes_back(bob, put):
    log = put(LOG, "- morning\n")
    await turn(bob, call("memory_write", file="today", content="- noon"), write("a"))
    await undo(bob)
    assert re.fullmatch(r"- morning\n- \S+ go \(changed a\)\n", log.read_text())


@pytest.mark.parametrize("before", [None, "old", "old\n"])
async def test_undo_of_a_turn_that_wrote_the_gitignore_keeps_bobs_line(bob, workspace, put, before):
    file = put(".gitignore", before) if before else workspace / ".gitignore"
    await turn(bob, edit("old", "dist", ".gitignore") if before else write(".gitignore", "dist"))
    (change,) = await bob.ask(queries.ListChanges())
    assert (change.added, change.conflict) == (1, "")
    await undo(bob)
    assert file.read_text() == "old\n" * bool(before) + ".bob/\n"
    assert await bob.ask(queries.ListChanges()) == ()
    await redo(bob)
    assert file.read_text() == "dist\n.bob/\n"


async def test_what_another_bob_notes_during_a_command_is_not_taken_back(bob, put, configure):
    configure("[memory]\ngitignore = false")
    put(LOG)
    await turn(bob, run(f"echo x | tee -a a .bob/TASKS.md {LOG}"))
    assert paths((await undo(bob)).files) == ["a"]
