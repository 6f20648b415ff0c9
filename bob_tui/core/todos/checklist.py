"""The lines of a Markdown checklist, as BOB writes them and as people type them."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from bob_tui.core.progress import FINDING_ID, Priority, Todo, TodoStatus
from bob_tui.core.redaction import redact
from bob_tui.core.sanitise import clean

MOST_TODOS = 100

_PRIORITIES: dict[str, Priority] = {"high": "high", "medium": "medium", "low": "low"}
_BOX = re.compile(
    r"\s*+(?:(?:[-*+•]|\d{1,9}[.)])\s*+)?"
    r"\[(?P<box>\s*+(?P<tick>[xX✓✔](?!\][(\[:]))?\s*+)\]"  # [x](…) is a link
)
_TAGS = re.compile(
    r" \((?:(?P<priority>high|medium|low)(?: priority)?(?:, in progress)?|in progress)\)$",
    re.IGNORECASE | re.ASCII,
)
# A title must neither open a comment nor seem to end in tags.
_SPECIAL = r"(?=<!--|\((?i:high|medium|low|in progress))"
_NOTE = "Note: "


def plain(text: str) -> str:
    """One line, without controls or keys."""
    return " ".join(redact(clean(text)).split())


def key_of(text: str, earlier: int = 0) -> str:
    """Names a text, whatever its case and spacing. `earlier` counts its twins before it."""
    same = unicodedata.normalize("NFC", plain(text)).rstrip(". ").casefold()
    return hashlib.sha256(f"{earlier} {same}".encode()).hexdigest()[:6]


def keys_of(titles: Iterable[str]) -> list[str]:
    seen: Counter[str] = Counter()
    keys = []
    for title in titles:
        keys.append(key_of(title, seen[first := key_of(title)]))
        seen[first] += 1
    return keys


def read_task(line: str) -> Todo | None:
    """It has no id yet."""
    box = _BOX.match(line)
    if not box or not (title := plain(line[box.end() :])):
        return None
    status: TodoStatus = "not-started"
    priority: Priority = ""
    if tags := _TAGS.search(title):
        title = title[: tags.start()]
        priority = _PRIORITIES.get((tags["priority"] or "").lower(), "")
        status = "in-progress" if "progress" in tags[0].lower() else status
    return Todo("", _unescaped(title), "completed" if box["tick"] else status, priority)


def read_note(lines: Iterable[str]) -> str:
    return _unescaped(plain(" ".join(lines))).removeprefix(_NOTE)


def with_tick(line: str, is_ticked: bool) -> str:
    box = _BOX.match(line)
    if not box or bool(box["tick"]) == is_ticked:
        return line
    rest = line[box.end() :]
    gap = " " * rest.startswith(("(", "[", ":"))  # or the tick would make a link of it
    return f"{line[: box.start('box')]}{'x' if is_ticked else ' '}]{gap}{rest}"


def task_line(todo: Todo) -> str:
    return f"- [{'x' if is_done(todo) else ' '}] {escaped(todo.title)}{_tags(todo)}"


def note_line(todo: Todo) -> str:
    return f"  {_NOTE}{escaped(todo.note)}"


def with_ids(todos: Iterable[Todo]) -> str:
    """For the model, and for the transcript."""
    return "\n".join(
        f"- [{'x' if is_done(todo) else ' '}] {todo.id}: {todo.title}{_tags(todo)}"
        + (f"\n  {_NOTE}{todo.note}" if todo.note else "")
        for todo in todos
    )


def is_done(todo: Todo) -> bool:
    return todo.status == "completed"


def is_finding(todo: Todo) -> bool:
    return bool(re.fullmatch(f"{FINDING_ID}[0-9a-f]{{8}}", todo.id))


def still_open(todos: Iterable[Todo]) -> list[Todo]:
    return [todo for todo in todos if not is_done(todo)]


def escaped(text: str) -> str:
    return re.sub(_SPECIAL, r"\\", text)


def _unescaped(text: str) -> str:
    return re.sub(rf"\\{_SPECIAL}", "", text)


def _tags(todo: Todo) -> str:
    tags = [f"{todo.priority} priority"] * bool(todo.priority)
    tags += ["in progress"] * (todo.status == "in-progress")
    return f" ({', '.join(tags)})" if tags else ""
