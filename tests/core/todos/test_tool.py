import json

import pytest

from bob_tui.core import events, queries
from bob_tui.core.progress import Todo
from bob_tui.core.redaction import remember
from tests.support.todos import items, own, send


async def test_a_list_reaches_the_pane_the_transcript_and_the_file(bob, tasks):
    todos = [
        {"id": 1, "title": "Reproduce", "status": "completed"},
        {"id": "b", "title": "Round", "status": "in-progress", "priority": "high", "note": "Once"},
    ]
    assert await bob.use("manage_todo_list", todos=todos) == "Saved: 1 of 2 done."
    (changed,) = bob.all(events.TodosChanged)
    assert changed.todos.own == (
        Todo("1", "Reproduce", "completed"),
        Todo("b", "Round", "in-progress", "high", "Once"),
    )
    assert (await bob.snapshot()).todos == changed.todos
    entry = bob.all(events.ToolFinished)[0].entry
    assert (entry.label, entry.subject, entry.summary) == ("Todos", "Round", "1 of 2 done")
    assert "b: Round (high" in (await bob.ask(queries.GetToolDetail(entry.id))).text
    lines = [line for line in tasks.read_text().splitlines() if not line.startswith("<!--")]
    assert lines[-4:] == [
        "## BOB: go",
        "- [x] Reproduce",
        "- [ ] Round (high priority, in progress)",
        "  Note: Once",
    ]


async def test_what_small_models_send_is_understood(bob):
    todos = [
        {"title": " Two\nlines ", "status": "in_progress", "priority": None, "note": None},
        {"id": 1.0, "content": "b", "status": "Done", "priority": "HIGH", "description": "why"},
        {"id": None, "description": "c", "status": "pending", "priority": ""},
        {"id": "x", "title": "d \ud83d", "status": "Not Started", "note": "n" * 500},
        "e",
    ]
    await bob.use("manage_todo_list", todos=todos)
    assert (await bob.snapshot()).todos.own == (
        Todo("2", "Two lines", "in-progress"),
        Todo("1", "b", "completed", "high", "why"),
        Todo("3", "c"),
        Todo("x", "d \ufffd", note="n" * 500),
        Todo("4", "e"),
    )
    await bob.use("manage_todo_list", todos=json.dumps(items("a!")))
    assert await own(bob) == ["a!"]
    assert await send(bob) == "Saved: cleared."
    assert await own(bob) == []


async def test_a_bad_list_is_refused_with_the_reason_and_changes_nothing(bob):
    await send(bob, "kept")
    for todos, reason in [
        ([{"id": 1, "title": "a"}, {"id": "1", "title": "b"}], "but these repeat: 1."),
        ([{"title": "a", "note": "n" * 501}], "todos[0].note: String should have at most 500"),
        (["a", {"title": " \n"}], "todos[1].title: String should have at least 1"),
        (["a" * 201], "at most 200 characters"),
        (["a"] * 101, "todos: a list holds 100 todos at most"),
        ([{"title": "a", "status": "blocked"}], "'not-started', 'in-progress' or 'completed'"),
        ([{"title": "a", "priority": "soon"}], "'high', 'medium' or 'low'"),
        ([{"title": "a", "done": True}], "todos[0].done: Extra inputs"),
        ([None], "todos[0]: a todo is an object"),
        ({"title": "a"}, "valid list"),
        ("[" * 5000, "valid list"),
        (None, "todos: Field required"),
    ]:
        told = await bob.use("manage_todo_list", todos=todos)
        assert reason in told
        assert "a list of {id, title, status, priority (optional), note (optional)}" in told
    assert await own(bob) == ["kept"]


@pytest.mark.parametrize("field", ["title", "note"])
async def test_a_key_is_not_written_to_the_file(bob, tasks, field):
    remember("sk-not-for-the-todo-list")
    await bob.use("manage_todo_list", todos=[{"title": "a", field: "Use sk-not-for-the-todo-list"}])
    assert "Use [key]" in tasks.read_text()
