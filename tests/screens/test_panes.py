"""Sub-agents, todos and steps of BOB's own, by key."""

import time

import pytest

from tests.support import in_process
from tests.support.model import call, says
from tests.support.terminal import DOWN, ENTER, ESCAPE, ctrl

launch = in_process.launch
F3, F4, HOME = "\x1bOR", "\x1bOS", "\x1b[H"
WIDE = (140, 40)


def by_task(model, **scripts):
    """Each agent gets the replies that are listed under the first word of its task."""

    def respond(request):
        task = next(m["content"] for m in request["messages"] if m["role"] == "user")
        return scripts[task.split()[0]].pop(0)

    model.respond = respond


def spawn(task, **more):
    return call("spawn_subagent", task=task, **more)


def test_one_sub_agent_is_watched_live_and_another_cancelled_alone(launch, model, workspace):
    (workspace / "a.txt").write_text("list[int] [/tmp/x]\n")
    middle, end = model.hold(), model.hold()
    by_task(
        model,
        go=[says(spawn("alpha [/b] \x1b[2J"), spawn("beta")), says("All over."), says("Next.")],
        alpha=[says(call("read_file", path="a.txt")), says("First half,", middle, " second.", end)],
        beta=[says("Beta is slow.", model.hold())],
    )
    terminal = launch(size=WIDE)
    terminal.press("go", ENTER)
    terminal.see("Sub-agents  0/2", " alpha [/b] ␛[2J", "Waiting for 2 sub-agents", "F4 agents")
    alpha, beta = (1, 2) if " 1 alpha" in terminal.text else (2, 1)  # they start side by side
    terminal.press(F4, *[DOWN] * (alpha - 1), ENTER)
    terminal.see("First half,", "1.2k tokens")
    terminal.press(ctrl("o"))
    terminal.see("list[int] [/tmp/x]")
    middle.set()
    terminal.see("First half, second.", "list[int] [/tmp/x]")
    terminal.press(ctrl("o"), F4, "fix it", DOWN)
    terminal.see(f"› ● {beta} beta")
    terminal.await_key("x cancel it")
    assert terminal.text.count("running") == 3
    terminal.press("x")
    terminal.see(f"■ {beta} beta", f"● {alpha} alpha", "1/2 ended")
    end.set()
    terminal.see(f"✓ {alpha} alpha")
    terminal.press(ESCAPE)
    terminal.see("All over.", "Sub-agents  2/2")

    terminal.see_no("Esc interrupt")
    terminal.press("again", ENTER)
    terminal.see("Next.")
    terminal.see_no("Sub-agents")
    terminal.press("/agents", ENTER)
    terminal.see("2/2 ended")


def test_a_long_transcript_loads_its_older_pages_and_an_undo_hides_it(launch, model, workspace):
    reads = [call("read_file", path=f"{number}.txt") for number in range(230)]
    by_task(model, go=[says(spawn("alpha")), says("Over.")], alpha=[says(*reads), says("None.")])
    terminal = launch()
    terminal.press("go", ENTER)
    terminal.see("Over.", "Agents 1/1")
    terminal.see_no("Esc interrupt")
    terminal.click("Agents 1/1")
    terminal.see("1/1 ended")
    terminal.click("✓ 1 alpha")
    terminal.see("229.txt", "None.")
    terminal.press(HOME)
    terminal.see(" 32.txt")
    terminal.until(lambda: terminal.press(HOME) or "› alpha" in terminal.text)

    terminal.press(F4, F4, "/undo", ENTER)
    terminal.await_key("Enter take back")
    terminal.press(ENTER)
    terminal.see("Ask about your code")
    terminal.see_no("Agents 1/1")
    terminal.press(F4)
    terminal.see("This chat has no sub-agents.")


def test_a_held_key_answers_only_one_of_the_approvals_that_wait(start, model, workspace):
    second = model.hold()
    by_task(
        model,
        go=[says(*(spawn(name, tools=["edit"]) for name in ("alpha", "beta"))), says("Over.")],
        alpha=[says(call("write_file", path="a", content="a")), says("Written.")],
        beta=[says(second, call("write_file", path="b", content="b")), says("Refused.")],
    )
    terminal = start()
    terminal.press("go", ENTER)
    terminal.await_approval("Create a")
    second.set()
    terminal.see("Asked by Sub-agent ", ": alpha", "1 more waiting")
    terminal.press("yy")
    terminal.see(": beta")
    released_at = time.monotonic() + 1.5
    terminal.until(lambda: terminal.press("y") or time.monotonic() > released_at)
    terminal.await_approval("Create b")
    assert "more waiting" not in terminal.text
    terminal.press("n")
    terminal.see("Over.")
    assert (workspace / "a").exists()
    assert not (workspace / "b").exists()


@pytest.mark.parametrize(("size", "count"), [((80, 24), "Todos 0/2"), (WIDE, "Todos  0/2")])
def test_todos_open_by_click_and_stay_live(launch, model, size, count):
    def listing(first, second):
        todos = [
            {"id": 1, "title": "Fix [/b]", "status": first, "priority": "high", "note": "x[i] too"},
            {"id": 2, "title": "Test", "status": second},
        ]
        return call("manage_todo_list", todos=todos)

    hold = model.hold()
    model.script(says(listing("in-progress", "not-started")))
    model.script(says(hold, listing("completed", "completed")), says("Over."), says("Next."))
    terminal = launch(size=size)
    terminal.press(F3)
    terminal.see("There are no todos.")
    terminal.press("go", ENTER)
    terminal.see(count)
    terminal.click(count)
    terminal.see("0/2 done", "● Fix [/b]", "high", "x[i] too", "○ Test")
    hold.set()
    terminal.see("2/2 done", "✓ Test")
    terminal.press(F3)
    terminal.see("Over.", "F3 todos")
    terminal.see_no("Esc interrupt")
    terminal.press("again", ENTER)
    terminal.see("Next.")
    terminal.see_no("F3 todos")


def test_a_summary_is_announced_and_can_be_read(launch, model):
    hold = model.hold()
    model.script(says("Hello."), says(hold, "unbroken " * 30))
    terminal = launch()
    terminal.press("go", ENTER)
    terminal.see("Hello.")
    terminal.see_no("Esc interrupt")
    terminal.press("/compact", ENTER)
    terminal.see("● Summarising", "● Compact the whole chat")
    hold.set()
    terminal.see("✓ Compact")
    terminal.press(ctrl("o"))
    terminal.until(lambda: terminal.text.count("unbroken") == 30)
