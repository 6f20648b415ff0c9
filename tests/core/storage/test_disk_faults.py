"""A full disk, read-only folders and a workspace that has gone, for all that BOB writes."""

import errno
import os
import shutil

import pytest

from bob_tui.core import queries
from bob_tui.core.draft_queries import RecallPrompts, RememberPrompt
from bob_tui.core.errors import BobError
from bob_tui.core.review_queries import SizeReview
from bob_tui.core.storage import lock
from tests.core.storage.saving import save
from tests.support.changes import LINES, edit, redo, tree, turn, undo
from tests.support.disk import full_disk, plain_user, read_only
from tests.support.model import call
from tests.support.todos import boxes, lists, own

__all__ = ["plain_user"]

EDITED = LINES.replace("line 5\n", "five\n")
WRITES = (
    edit("line 9\n", "nine\n"),
    call("write_file", path="new/folder/g", content="x"),
    call("memory_append", file="MEMORY.md", content="Cents."),
    call("memory_append", file="today", content="Worked."),
)


@pytest.fixture
async def file(plain_user, bob, workspace, configure):
    """BOB has edited it."""
    configure("[agent]\nmaxTodoContinuations = 0\n")
    (file := workspace / "f").write_text(LINES)
    await turn(bob, edit("line 5\n", "five\n"))
    await saved(bob)
    return file


@pytest.fixture(params=["full", "read-only"])
def fault(request, home):
    """What brings it about, and the way out that the messages must name."""
    if request.param == "full":
        return full_disk, "Free some space"
    return lambda: read_only(home), "writable"


async def saved(bob):
    await bob.ask(queries.ListTodos())
    await bob.ask(queries.ListSessions())


async def test_writes_fail_cleanly_and_all_is_saved_afterwards(bob, file, workspace, fault):
    (failing, way_out), before = fault, tree(workspace)
    with failing():
        *results, _ = await turn(bob, *WRITES, lists("Round"), text="during")
        assert await own(bob) == ["Round"]
        with pytest.raises(BobError, match=f"prompt history.*{way_out}"):
            await bob.ask(RememberPrompt("during"))
        await saved(bob)
    assert [text for text in results if way_out not in text and "is read-only" not in text] == []
    assert tree(workspace) == before
    assert not (workspace / "new").exists()
    chat, tasks = sorted(
        text for text in await bob.notices() if "folder" in text or "space" in text
    )[::-1]
    assert "not being saved" in chat
    assert way_out in tasks

    await bob.ask(RememberPrompt("after"))
    assert await bob.ask(RecallPrompts()) == ("during", "after")
    await saved(bob)
    assert boxes(workspace / ".bob/TASKS.md") == ["- [ ] Round"]
    shown = await bob.snapshot()
    assert "saved again" in shown.entries[-1].text
    resumed = await bob.start(resume="latest")
    assert (resumed.entries, resumed.todos) == (shown.entries, shown.todos)


async def test_undo_redo_and_revert_leave_the_file_whole_and_can_be_repeated(bob, file, fault):
    failing, way_out = fault
    with failing(), pytest.raises(BobError, match=f"Cannot write f .*{way_out}"):
        await bob.ask(queries.RevertChange("f", None, ""))
    for step, before, after in ((undo, EDITED, LINES), (redo, LINES, EDITED)):
        with failing():
            await step(bob)
        assert way_out in [text for text in await bob.notices() if "not write f" in text][-1]
        assert file.read_text() == before
        await bob.start(resume="latest")
        await step(bob)
        assert file.read_text() == after
        await saved(bob)
    assert sorted(os.listdir(file.parent)) == [".bob", ".gitignore", "f"]


async def test_an_original_that_is_out_of_reach_is_not_called_lost(bob, file, home):
    (database,) = home.glob("bob/sessions/*/*/session.db")
    (in_the_way := database.with_name("session.db-journal")).mkdir()
    (planned,) = (await bob.ask(queries.PreviewRewind(None))).files
    assert f"cannot be read from {database.parent} just now" in planned.conflict
    in_the_way.rmdir()
    await undo(bob)
    assert file.read_text() == LINES


async def test_an_original_that_could_not_be_stored_is_stored_later(bob, file, home):
    with read_only(home / "bob"):
        await turn(bob, call("write_file", path="f", content="all new\n"))
        await saved(bob)
    await bob.start(resume="latest")
    await undo(bob)
    assert file.read_text() == EDITED


async def test_a_database_that_was_opened_read_only_is_written_later(plain_user, bob, workspace):
    database = await save(workspace, "chat") / "session.db"
    with read_only(database):
        await bob.start(resume="latest")
        await bob.use("list_directory")
        await saved(bob)
    assert "Make it and its folder writable" in (await bob.notices())[0]
    *_, listed, answer, notice = (await bob.start(resume="latest")).entries
    assert (listed.name, answer.text) == ("list_directory", "Done.")
    assert "saved again" in notice.text


async def test_a_link_stays_while_the_file_that_it_replaced_cannot_return(bob, file):
    await turn(bob, call("run_command", command="ln -sf elsewhere f"))
    with full_disk():
        await undo(bob)
    assert file.is_symlink()
    await undo(bob)
    assert file.read_text() == EDITED


async def test_on_a_full_disk_a_chat_still_opens_and_another_can_be_deleted(bob, workspace):
    kept, other = await save(workspace, "kept"), await save(workspace, "other")
    with full_disk():
        assert (await bob.start(resume=kept.name)).entries[1].text == "Done."
        await bob.ask(queries.DeleteSession(other.name))
    assert not other.exists()


async def test_trust_that_cannot_be_recorded_holds_for_the_chat(plain_user, bob, fault):
    with fault[0]():
        assert (await bob.start(trust=True)).status.trusted
        with pytest.raises(BobError, match=f"Cannot save the rules.*{fault[1]}"):
            await bob.ask(queries.SaveRules(("ls",)))
    assert "Cannot record trust" in (await bob.notices())[0]
    await bob.ask(queries.SaveRules(("ls",)))
    assert not (await bob.start()).status.trusted


async def test_the_memory_is_kept_out_of_git_once_there_is_room(bob, workspace, monkeypatch):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as only_the_workspace:
        only_the_workspace.setattr("bob_tui.core.memory.gitignore.OutOfGit._append", no_room)
        await turn(bob, WRITES[2])
    await turn(bob, WRITES[2])
    assert (workspace / ".gitignore").read_text() == ".bob/\n"


async def test_a_deleted_workspace_stays_deleted_and_the_chat_is_saved(bob, file, workspace):
    await turn(bob, call("delete_file", path="f"))
    await saved(bob)
    shutil.rmtree(workspace)
    *results, _ = await turn(bob, *WRITES[1:], lists("Round"))
    assert all(f"{workspace} no longer exists" in result for result in results)
    await bob.start(resume="latest", mode="plan")
    assert "no longer exists" in await bob.use("plan_submit", title="Plan", markdown="Steps")
    for request in (
        queries.PreviewRewind((await bob.ask(queries.ListPrompts()))[-2].id),
        queries.SaveMemory("MEMORY.md", "Mine", ""),
        queries.ExportSession(),
        queries.ExportSession("notes/chat.md"),
        SizeReview("all"),
    ):
        with pytest.raises(BobError, match="no longer exists"):
            await bob.ask(request)
    assert await own(bob) == ["Round"]
    await bob.ask(queries.ExportSession("~/chat.md"))
    await bob.close()
    assert not workspace.exists()


async def test_a_workspace_that_comes_back_has_its_changes(bob, file, workspace, home):
    listed = await bob.ask(queries.ListChanges())
    workspace.rename(home / "away")
    await bob.ask(queries.ListChanges())
    (home / "away").rename(workspace)
    assert await bob.ask(queries.ListChanges()) == listed
    await bob.ask(queries.RevertChange("f", None, ""))
    assert file.read_text() == LINES


@pytest.mark.parametrize("gone", ["all sessions", "the file", "replaced"])
async def test_a_chat_whose_file_is_deleted_underneath_is_saved_again(bob, file, home, gone):
    (database,) = home.glob("bob/sessions/*/*/session.db")
    if gone == "all sessions":
        shutil.rmtree(home / "bob/sessions")
    else:
        database.unlink()
    if gone == "replaced":
        database.write_text("from a backup")
    await turn(bob, edit("line 9\n", "nine\n"))
    await saved(bob)
    notice = (await bob.notices())[-1]
    assert "saved it again" in notice
    assert lock.is_held(database.parent)
    kept = [path.read_text() for path in database.parent.glob("session.db?*")]
    assert kept == ["from a backup"] * (gone == "replaced")
    shown = await bob.snapshot()
    assert (await bob.start(resume="latest")).entries == shown.entries
    await undo(bob)
    await undo(bob)
    assert file.read_text() == LINES
