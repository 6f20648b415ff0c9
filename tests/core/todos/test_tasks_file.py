import asyncio
import os

import pytest

from tests.support.changes import replace_in
from tests.support.driver import Driver
from tests.support.model import ScriptedModel
from tests.support.todos import boxes, finds_nothing, others, own, send, take_up, write


async def test_reading_creates_nothing(bob, workspace):
    assert await finds_nothing(bob) == ["There is nothing to continue."]
    await send(bob)
    assert list(workspace.iterdir()) == []


async def test_peoples_bytes_stay_and_never_reach_the_model(bob, tasks, model):
    typed = "\ufeff# Ours\r\n\r\nProse  \r\n* [ ] Secret plan\r\n".encode()
    write(tasks, typed)
    await send(bob, "a", "b")
    tasks.write_bytes(tasks.read_bytes() + b"- [ ] Secret wish")
    await send(bob, "c")
    assert tasks.read_bytes().startswith(typed)
    assert tasks.read_bytes().endswith(b"-->\r\n- [ ] c\r\n- [ ] Secret wish")
    assert await others(bob) == ["Secret plan", "Secret wish"]
    assert "Secret" not in str(model.requests)


async def test_a_tick_and_a_deletion_outlast_stale_lists_and_a_restart(bob, tasks):
    await send(bob, "a", "b", "c")
    replace_in(tasks, "- [ ] a\n- [ ] b\n", "- [X] a\n")
    assert await own(bob) == ["a!", "c"]
    for _ in range(2):
        told = await send(bob, "a", "b", "c!")
        assert 'ticked "a"' in told
        assert 'removed "b"' in told
        assert boxes(tasks) == ["- [x] a", "- [x] c"]
        await bob.start(resume="latest")
    assert await send(bob, "a!") == "Saved: 1 of 1 done."
    await send(bob, "a", "b")  # it had caught up, so this is meant
    assert await own(bob) == ["a", "b"]


async def test_an_edit_that_is_taken_back_in_the_editor_has_no_effect(bob, tasks):
    await send(bob, "a", "b")
    before = tasks.read_text()
    write(tasks, "")
    assert await own(bob) == []
    write(tasks, before)
    assert await send(bob, "a", "b") == "Saved: 0 of 2 done."


async def test_saving_an_old_copy_removes_no_newer_todo(bob, tasks):
    await send(bob, "a")
    in_editor = tasks.read_text()
    await send(bob, "a", "b")
    write(tasks, in_editor.replace("[ ] a", "[x] a"))
    assert await own(bob) == ["a!", "b"]


async def test_an_unticked_todo_is_open_until_the_model_knows(bob, tasks):
    await send(bob, "a!")
    replace_in(tasks, "[x] a", "[ ] a")
    assert 'reopened "a"' in await send(bob, "a!")
    assert await send(bob, "a!") == "Saved: 1 of 1 done."
    replace_in(tasks, "[x] a", "[ ] a")
    assert "1: a" in await take_up(bob)
    assert await send(bob, "a!") == "Saved: 1 of 1 done."


async def test_a_reworded_or_copied_line_is_the_persons(bob, tasks):
    await send(bob, "a", "b")
    replace_in(tasks, "- [ ] a\n- [ ] b\n", "- [ ] a, my way\n- [ ] b\n- [ ] b\n")
    await send(bob, "a", "b!")
    assert (await own(bob), await others(bob)) == (["b!"], ["a, my way", "b"])


async def test_the_list_outlives_its_file(bob, tasks):
    await send(bob, "a")
    tasks.unlink()
    assert await own(bob) == ["a"]
    await send(bob, "a", "b")
    assert boxes(tasks) == ["- [ ] a", "- [ ] b"]


async def test_only_finished_lists_of_ended_sessions_are_cleared_away(bob, other, tasks):
    await send(other, "live!")
    await send(bob, "open", "done!")
    await bob.start()
    await send(bob, "finished!")
    write(tasks, tasks.read_text() + "- [x] mine\n")
    await bob.start()
    await send(bob, "new")
    assert boxes(tasks) == ["- [x] live", "- [ ] open", "- [x] done", "- [x] mine", "- [ ] new"]
    assert tasks.read_text().count("## BOB") == 3


async def test_sessions_that_write_at_once_lose_nothing(workspace, configure, tasks):
    bobs = [Driver(workspace, ScriptedModel()) for _ in range(4)]

    async def work(bob, name):
        for step in range(8):
            assert "user" not in await send(bob, f"{name} stays", f"{name} {step}")

    try:
        for bob in bobs:
            configure("[agent]\nmaxTodoContinuations = 0\n", bob.model.url)
            await bob.start()
        await asyncio.gather(*map(work, bobs, "abcd"))
    finally:
        for bob in bobs:
            await bob.close()
            bob.model.stop()
    assert sorted(boxes(tasks)) == [f"- [ ] {n} {end}" for n in "abcd" for end in ("7", "stays")]


def _read_only(path):
    write(path, "- [ ] mine\n")
    path.chmod(0o444)


def _link(path):
    write(path.with_name("real"), "- [ ] mine\n")
    path.symlink_to("real")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: write(path, "x" * 2**20 + "\n"), "1 MB"),
        (lambda path: write(path, "x" * (2**20 - 5)), "1 MB"),
        (lambda path: write(path, b"- [ ] f\xfcr\n"), "not UTF-8"),
        (lambda path: write(path, "- [ ] a\n".encode("utf-16-le")), "not UTF-8"),
        (lambda path: path.mkdir(), "not a file"),
        (os.mkfifo, "not a file"),
        (_link, "link"),
        (_read_only, "read-only"),
    ],
)
async def test_a_file_that_cannot_be_used_is_left_with_one_warning(bob, tasks, spoil, cause):
    tasks.parent.mkdir()
    spoil(tasks)
    before = tasks.is_file() and tasks.read_bytes()
    await send(bob, "a")
    await send(bob, "a!", "b")
    assert await own(bob) == ["a!", "b"]
    (warning,) = [text for text in await bob.notices() if "TASKS.md" in text]
    assert cause in warning
    assert (tasks.is_file() and tasks.read_bytes()) == before


@pytest.mark.parametrize(("mode", "setting"), [("ask", ""), ("agent", "enabled = false")])
async def test_no_file_is_written(bob, configure, workspace, mode, setting):
    configure(f"[agent]\nmaxTodoContinuations = 0\n[memory]\n{setting}\n")
    await bob.start(mode=mode)
    await send(bob, "a")
    assert await own(bob) == ["a"]
    assert list(workspace.iterdir()) == []


async def test_a_file_that_bobignore_hides_is_not_used(bob, workspace, tasks):
    write(workspace / ".bobignore", "TASKS.md\n")
    write(tasks, "- [ ] mine\n")
    await send(bob, "a!")
    await finds_nothing(bob)
    assert tasks.read_text() == "- [ ] mine\n"


@pytest.mark.parametrize("name", ["tasks.md", "Tasks.MD"])
async def test_a_file_in_another_letter_case_is_the_one_in_use(bob, tasks, name):
    write(typed := tasks.with_name(name), "- [ ] mine\n")
    await send(bob, "Round")
    assert await others(bob) == ["mine"]
    assert [*tasks.parent.iterdir()] == [typed]
    assert boxes(typed) == ["- [ ] mine", "- [ ] Round"]
