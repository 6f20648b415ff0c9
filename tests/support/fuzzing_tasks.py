"""Random edits by hand to a TASKS.md that BOB has written, and what must hold after any of them."""

import io
from collections import Counter
from dataclasses import replace

from bob_tui.core.progress import Todo
from bob_tui.core.todos.board import FINDINGS, Board
from bob_tui.core.todos.checklist import is_done, plain

ME, OTHER, STAMP = (letter * 36 for letter in "abc")
BITS = [
    *"\n\n\n\r\t  \\#[]x>`.ü\x0b\x1b\x85\xa0\u2028\ufeff",
    *("\r\n", "- [ ] ", "\n- [ ] ", "\n* [X] ", "\n  1. [] ", "\n  Note: ", "\n## ", "\n### "),
    *("\n```", "\n~~~", "<!--", "-->", " (high)", " (in progress)", "Pay", "Pay", "pay.", "Ship"),
]


def words(random, most):
    return "".join(random.choices(BITS, k=random.randint(0, most)))


def todos(random):
    return [
        Todo(
            "",
            plain(words(random, 3)) or "Pay",
            random.choice(["not-started", "in-progress", "completed"]),
            random.choice(["", "", "high", "low"]),
            plain(words(random, 2)),
        )
        for _ in range(random.randint(1, 4))
    ]


def lines_of(text):
    return io.StringIO(text.removeprefix("\ufeff"), newline="").readlines()


def edited(random):
    text = words(random, 8)
    for owner in random.sample([ME, OTHER], random.randint(0, 2)):
        text = Board(text).rewritten(owner, words(random, 2), {owner: todos(random)}, {})
    if random.random() < 0.3:
        text = Board(text).with_findings(STAMP, [Todo("finding-0123abcd", "Pay", priority="high")])
    for _ in range(random.randrange(5)):
        parts = lines_of(text) if random.random() < 0.7 else list(text)
        start = random.randint(0, len(parts))
        end = start + random.choice([0, 0, 1, 2])
        parts[start:end] = random.choice([[], [words(random, 4)], random.choices(parts or [""])])
        text = "".join(parts)
    return text


def reading(board):
    sections = {owner: [*each.tasks.values()] for owner, each in board.sections.items()}
    return [*board.people.values()], sections


def tasks_file(random, _):
    board = Board(text := edited(random))
    people, sections = reading(board)
    lines = [line.rstrip("\r\n") for line in lines_of(text)]
    assert reading(Board("\ufeff" + " \r\n".join(lines))) == (people, sections), text

    if people:
        task = random.choice(people)
        ticked = Board(board.rewritten(ME, "", {}, {task.id: not is_done(task)}))
        now = [(each.id, is_done(each)) for each in ticked.people.values()]
        assert now == [(each.id, is_done(each) != (each is task)) for each in people], text

    after = Board(board.rewritten(ME, "Title", {ME: (wanted := todos(random))}, {}))
    _, written = reading(after)
    assert [replace(todo, id="") for todo in written[ME]] == wanted, text
    assert all(written.get(owner) == sections.get(owner) for owner in (OTHER, FINDINGS)), text
    own = board.sections.get(ME)
    bobs = {own.start, own.marker, *own.tasks, *own.notes} if own else ()
    typed = Counter(line for at, line in enumerate(lines) if at not in bobs and line.strip())
    assert not typed - Counter(line.rstrip("\r\n") for line in lines_of(after.text)), text
    return people or sections
