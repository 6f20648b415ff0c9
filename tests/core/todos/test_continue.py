import re

from bob_tui.core import commands, events
from bob_tui.core.state import UserEntry
from tests.support.changes import redo, replace_in, undo
from tests.support.todos import boxes, finds_nothing, lists, others, own, send, take_up, write


async def clear(bob):
    bob.send(commands.ClearConversation())
    while (await bob.snapshot()).todos.own:
        await bob.next(events.TodosChanged)


async def test_a_line_that_the_model_completes_is_ticked_in_place(bob, tasks):
    typed = "\ufeffProse\r\n  * []  Pay (high)\r\n    by card\r\n1. [ ] Ship\r\n- [x] Old"
    write(tasks, typed)
    prompt = await take_up(bob, lists("pay.!", "Ship"))
    assert re.sub(r"t\w{6}: ", "", prompt).splitlines()[1:-1] == [
        "- [ ] Pay (high priority)",
        "  Note: by card",
        "- [ ] Ship",
    ]
    assert [e.text for e in (await bob.snapshot()).entries if isinstance(e, UserEntry)] == [prompt]
    assert tasks.read_bytes() == typed.replace("[]", "[x]").encode()
    assert (await own(bob), await others(bob)) == (["Pay!", "Ship"], [])
    await bob.start(resume="latest")
    assert "Pay" not in await take_up(bob, lists("Ship!"))
    await finds_nothing(bob)


async def test_a_line_is_known_by_its_id_when_the_model_rewords_it(bob, tasks):
    write(tasks, "- [ ] Test\n- [ ] Test\n")
    second = re.findall(r"(t\w{6}): ", await take_up(bob))[1]
    await bob.use("manage_todo_list", todos=[{"id": second, "title": "x", "status": "completed"}])
    assert tasks.read_text() == "- [ ] Test\n- [x] Test\n"


async def test_the_model_cannot_tick_drop_or_reopen_other_lines(bob, tasks):
    write(tasks, "- [ ] Pay\n")
    await send(bob, "Pay!")
    assert await others(bob) == ["Pay"]
    await take_up(bob, lists("Something else!"))
    assert await others(bob) == ["Pay"]
    await take_up(bob, lists("Pay!"), lists("Next task!"), lists("Pay"))
    assert boxes(tasks) == ["- [x] Pay", "- [ ] Pay"]


async def test_a_person_can_still_tick_or_remove_a_line_that_was_taken_up(bob, tasks):
    write(tasks, "- [ ] Pay\n- [ ] Ship\n")
    await take_up(bob, lists("Pay", "Ship"))
    write(tasks, "- [x] Pay\n")
    await send(bob, "Pay", "Ship")
    assert (await own(bob), tasks.read_text()) == (["Pay!"], "- [x] Pay\n")


async def test_a_new_chat_adopts_what_an_ended_one_left(bob, tasks):
    todos = [{"title": "b", "status": "in-progress", "priority": "low", "note": "n"}]
    await bob.use("manage_todo_list", todos=[{"title": "a", "status": "completed"}, *todos])
    earlier = await bob.snapshot()
    await bob.start()
    assert (await own(bob), await others(bob)) == ([], ["b"])
    assert "\n- [ ] 1: b (low priority, in progress)\n  Note: n\n" in await take_up(bob)
    assert (await own(bob), await others(bob)) == (["b"], [])
    assert boxes(tasks) == ["- [ ] b (low priority, in progress)"]
    await undo(bob)
    assert await own(bob) == ["b"]
    await bob.start(resume=earlier.status.task_id)
    assert (await own(bob), await others(bob)) == (["a!"], ["b"])
    await take_up(bob, lists("a!", "b!"))
    assert boxes(tasks) == ["- [x] a", "- [x] b"]


async def test_todos_are_adopted_after_clear_too(bob, other):
    await send(other, "left")
    await other.close()
    await send(bob, "mine")
    await clear(bob)
    await take_up(bob)
    assert await own(bob) == ["left"]


async def test_the_todos_of_a_running_bob_are_left_alone(bob, other):
    await send(other, "a")
    assert await others(bob) == []
    assert "still running" in (await finds_nothing(bob))[0]
    assert await own(other) == ["a"]


async def test_an_untrusted_folder_offers_no_lines(bob, tasks):
    await send(bob, "left")
    write(tasks, tasks.read_text() + "- [ ] Pay\n")
    await bob.start()
    assert await others(bob) == ["Pay", "left"]
    bob.send(commands.SetTrust(False))
    while (await bob.next(events.TodosChanged)).todos.others:
        pass
    assert "only in a trusted folder" in (await finds_nothing(bob))[0]
    await send(bob, "own")
    assert (await take_up(bob)).splitlines()[1:-1] == ["- [ ] 1: own"]


async def test_a_long_checklist_is_taken_up_in_parts(bob, tasks):
    write(tasks, "".join(f"- [ ] Step {number}\n" for number in range(45)))
    assert (await take_up(bob)).count("Step") == 30
    assert "A later /continue takes up 15 more lines." in await bob.notices()


async def test_the_list_and_the_file_follow_undo_redo_and_clear(bob, tasks):
    await send(bob, "a", "b")
    await send(bob, "a!", "b", "c")
    replace_in(tasks, "[ ] b", "[x] b")
    await undo(bob)
    assert (await own(bob), boxes(tasks)) == (["a", "b!"], ["- [ ] a", "- [x] b"])
    await bob.start(resume="latest")
    await redo(bob)
    assert (await own(bob), len(boxes(tasks))) == (["a!", "b!", "c"], 3)
    await clear(bob)
    assert (await own(bob), boxes(tasks)) == ([], [])


async def test_undo_reopens_a_persons_line_and_clear_does_not(bob, tasks):
    write(tasks, "- [ ] Pay\n")
    await take_up(bob, lists("Pay!"))
    await undo(bob)
    assert await others(bob) == ["Pay"]
    await redo(bob)
    assert await own(bob) == ["Pay!"]
    await clear(bob)
    assert tasks.read_text() == "- [x] Pay\n"
