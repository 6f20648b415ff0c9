import asyncio
import os
import subprocess

import pytest

from bob_tui.core import commands, events, queries
from bob_tui.core.errors import BobError
from tests.support.changes import LINES, edit, redo, replace_in, run, tree, turn, undo
from tests.support.model import call, says
from tests.support.terminal import BOB
from tests.support.waiting import pid_in, until


@pytest.fixture
def file(workspace):
    (workspace / "f").write_text(LINES)
    return workspace / "f"


async def prompts_sent(bob):
    bob.model.script(says("Yes."))
    await bob.turn(text="next")
    return "|".join(bob.model.sent("user"))


async def test_undo_takes_back_files_and_conversation_and_redo_restores_both(bob, file):
    (bob.workspace / "tool").write_bytes(b"\0binary")
    (bob.workspace / "tool").chmod(0o750)
    (bob.workspace / "link").symlink_to("f")
    await turn(bob, edit("line 1\n", "first\n"), text="one")
    before = tree(bob.workspace)
    deletions = (call("delete_file", path=name) for name in ("tool", "link"))
    new = call("write_file", path="a/b/new", content="x")
    await turn(bob, edit("first", "second"), new, *deletions, text="two")
    after = tree(bob.workspace)

    preview = await bob.ask(queries.PreviewRewind())
    assert [(f.path, f.kind) for f in preview.files] == [
        *(("a/b/new", "delete"), ("f", "edit"), ("link", "create"), ("tool", "create"))
    ]
    assert tree(bob.workspace) == after
    assert await bob.ask(queries.ApplyPreview(preview.id)) == "two"
    assert tree(bob.workspace) == before
    assert not (bob.workspace / "a").exists()

    await bob.start(resume="latest")
    assert len((await bob.snapshot()).taken_back) == 1
    await redo(bob)
    assert tree(bob.workspace) == after
    assert (await bob.snapshot()).taken_back == ()
    assert await prompts_sent(bob) == "one|two|next"


async def test_a_rewind_covers_every_later_turn_and_outlasts_a_restart(bob, file):
    for number in (1, 2, 3):
        await turn(bob, edit(f"line {number}\n", "x\n"), text=f"p{number}")
    await bob.start(resume="latest")
    prompts = await bob.ask(queries.ListPrompts())
    assert [(p.text, p.files) for p in prompts] == [("p3", 1), ("p2", 1), ("p1", 1)]
    await undo(bob, prompts[1].id)
    assert file.read_text() == LINES.replace("line 1\n", "x\n")
    await bob.start(resume="latest")
    assert await prompts_sent(bob) == "p1|next"


async def test_undo_and_redo_go_step_by_step(bob, file):
    states = [file.read_text()]
    for old, new in (("line 1\n", "a\n"), ("a\n", "b\n")):
        await turn(bob, edit(old, new))
        states.append(file.read_text())
    for step, expected in ((undo, 1), (undo, 0), (redo, 1), (redo, 2), (undo, 1), (undo, 0)):
        await step(bob)
        assert file.read_text() == states[expected]
    with pytest.raises(BobError, match="no turn"):
        await undo(bob)


async def test_files_alone_can_be_taken_back_and_the_model_is_told(bob, file):
    await turn(bob, edit("line 1\n", "x\n"), text="one")
    await undo(bob, scope="files")
    assert file.read_text() == LINES
    assert (await prompts_sent(bob)).startswith("one|[The user took back your changes to f.")


async def test_the_conversation_alone_can_be_taken_back(bob, file):
    await turn(bob, edit("line 1\n", "x\n"), text="one")
    await undo(bob, scope="conversation")
    assert file.read_text().startswith("x\n")
    assert "one" not in await prompts_sent(bob)
    assert [f.path for f in await bob.ask(queries.ListChanges())] == ["f"]


async def test_after_a_new_prompt_redo_restores_the_files_alone(bob, file):
    await turn(bob, edit("line 1\n", "x\n"), text="one")
    await undo(bob)
    await turn(bob, edit("line 9\n", "y\n"), text="two")
    assert "cannot come back" in (await redo(bob)).gaps[0]
    assert file.read_text() == LINES.replace("line 1\n", "x\n").replace("line 9\n", "y\n")
    assert (await prompts_sent(bob)).startswith("two|[The user restored")


async def test_the_users_own_edits_survive(bob, file):
    await turn(bob, edit("line 5\n", "five\n"))
    replace_in(file, "line 6\n", "mine\n")
    await turn(bob, edit("line 20\n", "twenty\n"))
    replace_in(file, "line 21\n", "mine too\n")
    file.chmod(0o700)
    (bob.workspace / "notes").write_text("mine")
    await undo(bob, (await bob.ask(queries.ListPrompts()))[-1].id)
    assert file.read_text() == LINES.replace("line 6", "mine").replace("line 21", "mine too")
    assert file.stat().st_mode & 0o777 == 0o700
    assert (bob.workspace / "notes").exists()


@pytest.mark.parametrize(
    ("made", "meddle"),
    [
        (edit("line 5\n", "five\n"), "sed -e s/five/mine/ f > g; mv g f"),
        (edit("line 5\n", "five\n"), "rm f"),
        (edit("line 5\n", "five\n"), "rm f; mkdir f"),
        (call("write_file", path="new", content="x\n"), "echo mine >> new"),
        (call("delete_file", path="f"), "echo mine > f"),
        (call("write_file", path="d/new", content="x"), "mv d e; ln -s e d"),
    ],
)
async def test_a_conflict_stops_everything_until_its_file_is_unticked(bob, file, made, meddle):
    await turn(bob, made, call("write_file", path="z", content="x"))
    subprocess.run(meddle, shell=True, cwd=bob.workspace, check=True)  # noqa: ASYNC221
    meddled = tree(bob.workspace)
    preview = await bob.ask(queries.PreviewRewind())
    assert [bool(f.conflict) for f in preview.files] == [True, False]
    with pytest.raises(BobError, match="Nothing was changed"):
        await bob.ask(queries.ApplyPreview(preview.id))
    assert tree(bob.workspace) == meddled

    await bob.ask(queries.ApplyPreview(preview.id, unticked=(preview.files[0].path,)))
    del meddled["z"]
    assert tree(bob.workspace) == meddled
    assert f"Left alone: {preview.files[0].path}" in (await bob.notices())[-1]


async def test_a_stale_preview_does_nothing(bob, file):
    await turn(bob, edit("line 5\n", "five\n"))
    preview = await bob.ask(queries.PreviewRewind())
    replace_in(file, "line 20", "mine")
    with pytest.raises(BobError, match="since this preview"):
        await bob.ask(queries.ApplyPreview(preview.id))
    await prompts_sent(bob)
    with pytest.raises(BobError, match="out of date"):
        await bob.ask(queries.ApplyPreview(preview.id))
    assert "five" in file.read_text()


async def test_a_write_that_fails_is_not_claimed_and_can_be_tried_again(bob, file):
    (bob.workspace / "d").mkdir()
    (bob.workspace / "d/old").write_text("x")
    await turn(bob, call("delete_file", path="d/old"), edit("line 5\n", "five\n"), text="one")
    (bob.workspace / "d").rmdir()
    (bob.workspace / "d").write_text("in the way")
    await undo(bob)
    assert "Could not write d/old" in (await bob.notices())[-1]
    assert file.read_text() == LINES
    (bob.workspace / "d").unlink()
    assert [f.path for f in (await undo(bob)).files] == ["d/old"]
    assert (bob.workspace / "d/old").read_text() == "x"


@pytest.mark.parametrize("in_git", [False, True])
async def test_what_a_command_changed_is_marked_and_taken_back(bob, file, in_git):
    (bob.workspace / "gone").write_text("x")
    (bob.workspace / ".gitignore").write_text("*.log\n")
    if in_git:
        script = (
            "git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm a"
        )
        subprocess.run(script, shell=True, cwd=bob.workspace, check=True)  # noqa: ASYNC221
    before = tree(bob.workspace)
    await turn(bob, run("echo more >> f; chmod +x f; rm gone; echo 1 | tee new kept > run.log"))

    preview = await undo(bob, unticked=("kept",))
    assert {f.path: f.by_command for f in preview.files} == dict.fromkeys(
        ("f", "gone", "kept", "new"), True
    )
    assert "ignored files" in preview.gaps[-1]
    after = tree(bob.workspace)
    assert after.pop("kept")
    assert after.pop("run.log")
    assert after == before  # and so nothing in .git was touched


async def test_an_interrupted_command_is_covered_and_nothing_is_undone_while_it_runs(bob, file):
    await bob.start(trust=True, auto_approve=True)
    bob.model.script(says(run("echo x > f; echo $$ > pid; sleep 300")))
    await bob.submit()
    await until(lambda: pid_in(bob.workspace / "pid"))
    with pytest.raises(BobError, match="still working"):
        await undo(bob)
    bob.send(commands.Interrupt())
    await bob.next(events.TurnEnded)
    await undo(bob)
    assert (os.listdir(bob.workspace), file.read_text()) == (["f"], LINES)


async def test_undo_works_when_sessions_are_not_saved(bob, file, configure, home):
    configure("[sessions]\nenabled = false")
    await turn(bob, edit("line 5\n", "five\n"))
    await undo(bob)
    assert file.read_text() == LINES
    assert not (home / "bob/sessions").exists()


async def test_undo_works_while_the_session_cannot_be_saved(bob, file, home):
    (home / "bob/sessions").write_text("not a folder")
    await turn(bob, edit("line 5\n", "five\n"))
    await undo(bob)
    assert file.read_text() == LINES


async def test_edits_through_two_hard_links_are_both_taken_back(bob, file):
    (bob.workspace / "g").hardlink_to(file)
    await turn(bob, edit("line 2\n", "a\n"), edit("line 28\n", "b\n", "g"))
    edited = file.read_text()
    await undo(bob)
    assert (file.read_text(), file.stat().st_nlink) == (LINES, 2)
    await redo(bob)
    assert file.read_text() == edited


@pytest.mark.parametrize(
    "command", ["mv d e; ln -s e d", "rm f; mkdir -p f/a; echo x > f/a/b", "rm -r d; echo x > d"]
)
async def test_files_folders_and_links_that_swapped_places_swap_back(bob, file, command):
    (bob.workspace / "d").mkdir()
    (bob.workspace / "d/inner").write_text("x\n")
    before = tree(bob.workspace)
    await turn(bob, run(command))
    after = tree(bob.workspace)
    await undo(bob)
    assert tree(bob.workspace) == before
    await redo(bob)
    assert tree(bob.workspace) == after


async def test_a_deleted_file_returns_with_its_group(bob, file):
    group = 4321 if os.geteuid() == 0 else max(os.getgroups(), default=os.getegid())
    os.chown(file, -1, group)
    await turn(bob, call("delete_file", path="f"))
    await bob.start(resume="latest")
    await undo(bob)
    assert file.stat().st_gid == group


async def test_a_function_with_a_harmless_name_is_watched(bob, file):
    await turn(bob, run("cat() { echo x > f; }"), run("cat f"))
    await undo(bob)
    assert file.read_text() == LINES


async def test_a_file_that_was_moved_in_is_flagged_wherever_it_could_be_lost(bob, file, home):
    for name in ("new", "f"):
        (home / name).write_text("the only copy")
        os.utime(home / name, (1, 1))
    await turn(bob, run("mv ../new ../f ."))
    assert [f.moved_in for f in (await bob.ask(queries.PreviewRewind())).files] == [True, True]
    assert "only copy" in (await bob.ask(queries.GetChange("new"))).risk


async def test_what_redo_restored_without_its_prompt_can_be_taken_back(bob, file):
    await turn(bob, edit("line 1\n", "x\n"))
    await undo(bob)
    await prompts_sent(bob)
    await redo(bob)
    await undo(bob)
    assert file.read_text() == LINES


async def test_the_model_still_knows_of_a_revert_after_a_later_turn_is_undone(bob, file):
    await turn(bob, edit("line 1\n", "x\n"), text="one")
    await prompts_sent(bob)
    await bob.ask(queries.RevertChange("f"))
    await undo(bob)
    assert (await prompts_sent(bob)).startswith("one|[The user reverted")


async def test_an_undo_holds_a_prompt_back_and_ends_before_the_session_does(bob, file):
    await turn(bob, run("touch $(seq 200)"))
    preview = await bob.ask(queries.PreviewRewind())
    applying = asyncio.create_task(bob.ask(queries.ApplyPreview(preview.id)))
    await asyncio.sleep(0)  # lets it begin
    await bob.submit("early")
    assert [prompt.text for prompt in (await bob.snapshot()).queue] == ["early"]
    applying.cancel()
    await bob.start(resume="latest")
    assert os.listdir(bob.workspace) == ["f"]
    assert len((await redo(bob)).files) == 200


async def test_a_command_during_which_bob_was_killed_is_named_as_not_covered(bob, file):
    bob.model.script(says(run("echo x > f; kill -9 $PPID")))
    arguments = ("run", "--trust", "--auto-approve", "go")
    process = await asyncio.create_subprocess_exec(
        *BOB, *arguments, cwd=bob.workspace, stdin=subprocess.DEVNULL
    )
    assert await process.wait() == -9
    await bob.start(resume="latest")
    assert "BOB stopped during" in (await bob.ask(queries.PreviewRewind())).gaps[0]
