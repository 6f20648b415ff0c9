import random

import pytest

from bob_tui.core import queries
from bob_tui.core.errors import BobError
from tests.support.changes import LINES, edit, redo, replace_in, run, turn, undo
from tests.support.model import call

FIRST, LAST = ("line 2\n", "two\n"), ("line 28\n", "x\ny\n")


@pytest.fixture
async def file(bob):
    (bob.workspace / "f").write_text(LINES)
    await turn(bob, edit(*FIRST), edit(*LAST))
    return bob.workspace / "f"


async def listed(bob):
    return [(f.path, f.kind, f.added, f.removed) for f in await bob.ask(queries.ListChanges())]


async def test_changes_are_listed_against_the_original_also_after_a_restart(bob, file):
    made = (call("write_file", path=path, content="x\n") for path in ("new", "brief", ".bob/a.md"))
    await turn(bob, edit("two", "2"), *made, call("delete_file", path="brief"))
    changes = (await bob.snapshot()).changes
    assert (await bob.start(resume="latest")).changes == changes
    assert await listed(bob) == [("f", "edit", 3, 2), ("new", "create", 1, 0)]
    await bob.ask(queries.RevertChange("f"))
    await bob.ask(queries.RevertChange("new"))
    assert (file.read_text(), await listed(bob)) == (LINES, [])
    assert not (bob.workspace / "new").exists()


async def test_an_accepted_hunk_stays_when_the_file_is_reverted(bob, file):
    diff = await bob.ask(queries.GetChange("f"))
    await bob.ask(queries.AcceptChange("f", 0, diff.stamp))
    assert await listed(bob) == [("f", "edit", 2, 1)]
    await bob.ask(queries.RevertChange("f"))
    assert file.read_text() == LINES.replace(*FIRST)


async def test_a_reverted_hunk_is_told_to_the_model_and_can_be_restored(bob, file):
    await bob.ask(queries.RevertChange("f", 0))
    assert file.read_text() == LINES.replace(*LAST)
    await turn(bob, run("true"))
    assert "reverted part of your changes to f" in bob.model.sent("user")[-1]
    await redo(bob)
    assert file.read_text() == LINES.replace(*FIRST).replace(*LAST)
    assert await listed(bob) == [("f", "edit", 3, 2)]


@pytest.mark.parametrize(
    "request_",
    [queries.AcceptAllChanges(), queries.AcceptChange("f", 1), queries.RevertChange("f", 1)],
)
async def test_undo_still_works_after_an_accept_or_a_revert(bob, file, request_):
    await bob.ask(request_)
    await undo(bob)
    assert (file.read_text(), await listed(bob)) == (LINES, [])


async def test_the_users_edits_are_neither_listed_nor_reverted(bob, file):
    replace_in(file, "line 3\n", "mine\n")
    assert await listed(bob) == [("f", "edit", 3, 2)]
    await bob.ask(queries.RevertChange("f"))
    assert file.read_text() == LINES.replace("line 3\n", "mine\n")


async def test_an_edit_to_bobs_own_lines_is_flagged(bob, file):
    replace_in(file, "two", "mine")
    assert "not BOB's" in (await bob.ask(queries.ListChanges()))[0].conflict


async def test_an_answer_to_a_stale_diff_is_refused(bob, file):
    diff = await bob.ask(queries.GetChange("f"))
    replace_in(file, "two", "line 2")
    with pytest.raises(BobError, match="changed meanwhile"):
        await bob.ask(queries.RevertChange("f", 0, diff.stamp))
    assert file.read_text() == LINES.replace(*LAST)


async def test_binary_files_modes_and_odd_names_are_listed_and_reverted(bob):
    (bob.workspace / "bin").write_bytes(b"\0a")
    (bob.workspace / "script").write_text("x\n")
    mode = (bob.workspace / "script").stat().st_mode
    await turn(bob, run("printf '\\0b' > bin; chmod +x script; touch \"$(printf 'a\\n[b]')\""))
    await bob.start(resume="latest")
    for change in await bob.ask(queries.ListChanges()):
        assert not (await bob.ask(queries.GetChange(change.path))).has_hunks
        await bob.ask(queries.RevertChange(change.path))
    assert sorted(path.name for path in bob.workspace.iterdir()) == ["bin", "script"]
    assert (bob.workspace / "bin").read_bytes() == b"\0a"
    assert (bob.workspace / "script").stat().st_mode == mode


async def test_a_rewind_past_an_accepted_change_leaves_nothing_listed(bob, file):
    await bob.ask(queries.AcceptAllChanges())
    await turn(bob, edit("two", "2"))
    await undo(bob, (await bob.ask(queries.ListPrompts()))[-1].id)
    assert (file.read_text(), await listed(bob)) == (LINES, [])


async def test_undo_after_a_reverted_hunk_is_exact_among_repeated_lines(bob):
    rng, file = random.Random(1), bob.workspace / "f"
    for _ in range(30):
        lines = rng.choices(["\n", "}\n", "x\n"], k=40)
        file.write_text(original := "".join(lines))
        for at in (35, 20, 3):
            lines[at : at + rng.randrange(3)] = rng.choices(["\n", "}\n", "y\n"], k=3)
        await bob.start(trust=True, auto_approve=True)
        await turn(bob, call("write_file", path="f", content="".join(lines)))
        await bob.ask(queries.RevertChange("f", 0))
        await undo(bob)
        assert file.read_text() == original


async def test_the_users_lines_are_still_theirs_after_a_revert_and_a_redo(bob, file):
    replace_in(file, "two", "mine")
    await bob.ask(queries.RevertChange("f"))
    await redo(bob)
    assert "not BOB's" in (await bob.ask(queries.GetChange("f"))).risk
    assert (await bob.ask(queries.PreviewRewind())).files[0].conflict
