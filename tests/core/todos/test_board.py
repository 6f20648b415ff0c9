from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bob_tui.core.progress import Todo
from bob_tui.core.todos.board import Board
from bob_tui.core.todos.checklist import plain

ME, OTHER = "a" * 36, "b" * 36


def written(text, todos, owner=ME, title="Fix it"):
    return Board(text).rewritten(owner, title, {owner: todos}, {})


def people(text):
    return [(task.title, task.status == "completed") for task in Board(text).people.values()]


@pytest.mark.parametrize(
    ("line", "is_ticked"),
    [
        ("- [ ] Pay", False),
        ("* [X] Pay", True),
        ("+ [x]Pay", True),
        ("- [] Pay", False),
        ("-[ ] Pay", False),
        ("- [ x ] Pay", True),
        ("- [✓] Pay", True),
        ("1. [ ] Pay", False),
        ("12) [x] Pay", True),
        ("[ ] Pay", False),
        ("\t    -   [  ]   Pay  \r", False),
        ("\ufeff-\xa0[\xa0]\xa0Pay", False),
    ],
)
def test_a_task_is_read_and_ticked_as_people_type_it(line, is_ticked):
    board = Board(f"{line}\n")
    assert people(board.text) == [("Pay", is_ticked)]
    flipped = board.rewritten(ME, "", {}, {board.people[0].id: not is_ticked})
    assert people(flipped) == [("Pay", not is_ticked)]
    assert flipped.partition("[")[0] == line.partition("[")[0]
    assert flipped.partition("]")[2] == board.text.partition("]")[2]


@pytest.mark.parametrize(
    "text",
    [
        "- Pay",
        "- [ ]   ",
        "- [x](https://example.com)",
        "[x]: https://example.com",
        "> - [ ] Pay",
        "```md\n- [ ] Pay\n```",
        "~~~\n```\n- [ ] Pay\n~~~",
        "````\n```\n- [ ] Pay\n```\n````",
        "- ```\n  - [ ] Pay\n  ```",
        "<!--\n- [ ] Pay\n-->",
        "<!-- - [ ] Pay -->",
        "```inline``` code",
    ],
)
def test_what_only_looks_like_a_task_is_none(text):
    assert people(f"{text}\n- [ ] Real\n") == [("Real", False)]


def test_a_persons_task_has_a_priority_and_what_is_indented_under_it():
    text = "- [ ] Pay (High)\n  by card,\n\tnot cash\n  - [ ] Ask\nProse\n"
    tasks = [replace(task, id="") for task in Board(text).people.values()]
    assert tasks == [Todo("", "Pay", priority="high", note="by card, not cash"), Todo("", "Ask")]


def test_what_a_person_put_under_a_todo_moves_with_it():
    a, b, c = (Todo(name, name) for name in "abc")
    text = written("", [a, b]).replace("] b\n", "] b\n  - [ ] mine\n- [ ] also mine\n")
    lines = written(text, [b, c, a]).splitlines()[2:]
    assert lines == ["- [ ] b", "  - [ ] mine", "- [ ] c", "- [ ] a", "- [ ] also mine"]


def test_a_changed_heading_priority_or_note_is_kept():
    todos = [Todo("1", "a", priority="low"), Todo("2", "b", note="n")]
    text = written("", todos).replace("Fix it", "Mine").replace("low", "high")
    text = text.replace("Note: n", "Note: n, and mine")
    assert written(text, []) == "## BOB: Mine\n- [ ] a (high priority)\n  Note: n, and mine\n"


def test_a_section_survives_a_formatter():
    text = written("", [Todo("1", "\xfc", note="n")]).replace("\n<!--", "\n\n<!--")
    text = text.replace("-->\n- [", "-->\n\n* [").replace("\xfc", "u\u0308")
    assert [task.note for task in Board(text).sections[ME].tasks.values()] == ["n"]
    assert written(text, []).strip() == ""


_PIECES = ["- [ ] ", "- [x] ", "\n", "\r", "\u2028", "## BOB", "```", "<!--", "-->", " ", "\\", "a"]
_PIECES += [f"<!-- bob:todos {OTHER} -->", " (high priority)", " (in progress)", "Note: ", "\x1b["]
TEXTS = st.lists(st.sampled_from(_PIECES) | st.text(max_size=2), max_size=5).map("".join).map(plain)
TODOS = st.lists(
    st.builds(
        Todo,
        st.just(""),
        TEXTS.filter(bool),
        st.sampled_from(["not-started", "in-progress", "completed"]),
        st.sampled_from(["", "high", "medium", "low"]),
        TEXTS,
    ),
    min_size=1,
    max_size=5,
)
_TYPED = ["# Mine", "### Sub", "", "prose ", "* [X] Mine", "  1. [] Mine", "  words", "```", "<!--"]
TYPED = st.lists(st.sampled_from(_TYPED), max_size=6)


def listed(text, owner=ME):
    return [replace(task, id="") for task in Board(text).sections[owner].tasks.values()]


@settings(max_examples=150)
@given(TYPED, TODOS, TODOS, TEXTS, st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\ufeff"]))
def test_any_list_reads_back_as_it_was_and_leaves_no_trace(typed, first, second, title, end, bom):
    original = bom + "".join(line + end for line in [*typed, "last"])
    text = written(written(original, first, title=title), second, title=title)
    assert listed(text) == second
    assert list(Board(text).sections) == [ME]
    assert people(text) == people(original)
    assert text.startswith(original)
    assert text.count(end) == text.count("\n")
    assert written(text, []) == original


@settings(max_examples=150)
@given(TODOS, TODOS, TYPED, st.data())
def test_no_line_that_a_person_types_anywhere_is_lost(first, second, typed, data):
    lines = written(written("", first), first, OTHER).split("\n")
    typed = [line for line in typed if line]
    for line in typed:
        lines.insert(data.draw(st.integers(0, len(lines))), line)
    text = written("\n".join(lines), second)
    assert listed(text) == second
    assert listed(text, OTHER) == listed("\n".join(lines), OTHER)
    assert all(text.split("\n").count(line) >= typed.count(line) for line in typed)


def test_a_persons_note_stays_though_it_reads_like_one_of_bobs():
    mine = "- [ ] Rotate certs\n  Note: Needs the VPN\n"
    text = written("", [Todo("1", "Deploy", note="Needs the VPN")]) + mine
    assert written(text, [Todo("1", "Deploy")]).endswith(mine)


def test_a_new_twin_does_not_take_the_tick_of_another():
    billing = "- [ ] Write tests\n  for billing\n"
    (taken,) = Board(billing).people.values()
    board = Board(f"- [ ] Write tests\n  for search\n{billing}")
    assert board.rewritten(ME, "", {}, {taken.id: True}).startswith("- [ ] ")


def test_a_tick_makes_no_link_of_a_task():
    board = Board("- [ ][urgent] Pay\n")
    ticked = board.rewritten(ME, "", {}, {board.people[0].id: True})
    assert people(ticked) == [("[urgent] Pay", True)]


def test_a_persons_tick_above_the_list_does_not_finish_a_new_todo():
    text = written("", [Todo("1", "Ship")]).replace("- [ ] Ship", "- [x] Pay\n- [ ] Ship")
    text = written(text, [Todo("", "Pay")])
    assert (listed(text), people(text)) == ([Todo("", "Pay")], [("Pay", True)])


def test_a_persons_line_under_a_todo_is_not_taken_for_the_note_of_another():
    text = written("", [Todo("1", "a", note="n"), Todo("2", "b")]) + "  Note: n\n"
    assert written(text, []) == "  Note: n\n"


@pytest.mark.parametrize("fence", ["~~~", "  ~~~"])
def test_a_fence_that_was_left_open_does_not_take_the_next_heading_along(fence):
    a, b = Todo("", "a"), Todo("", "b")
    text = written(written("", [a, b]), [a], OTHER).replace("] a\n", f"] a\n{fence}\n", 1)
    assert listed(text := written(text, [b, a])) == [b, a]
    assert Board(text).title_of(OTHER) == "Fix it"
