"""The names of the memory files, relative to the memory folder, and what each is for."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date
from pathlib import Path, PurePath

from bob_tui.core.errors import ToolError

LOGS = "memory"
TASKS = "TASKS.md"
TODAY = "today"
PURPOSES = {
    "MEMORY.md": "decisions and lasting facts",
    "CONVENTIONS.md": "coding standards",
    "ARCHITECTURE.md": "the project's structure",
    "TOOLS.md": "how to build, test and run",
    "SOUL.md": "personality and behaviour",
    "IDENTITY.md": "name and role",
}

_LOG = re.compile(rf"{LOGS}/(\d{{4}}-\d\d-\d\d)\.md")


def today() -> date:
    return date.today()


def log_name(day: date) -> str:
    return f"{LOGS}/{day}.md"


def day_of(name: str) -> date | None:
    """None unless it is a daily log."""
    with suppress(ValueError):
        if found := _LOG.fullmatch(name):
            return date.fromisoformat(found[1])
    return None


def usual_spelling(name: str) -> str:
    return _spelled(name, PURPOSES) or name


def purpose_of(name: str) -> str:
    if day := day_of(name):
        return "today's log" if day == today() else "a day's log"
    return PURPOSES.get(usual_spelling(name), "other notes")


def is_tasks(name: str) -> bool:
    return name.lower() == TASKS.lower()


def is_memory(name: str) -> bool:
    *folders, file = name.split("/")
    is_markdown = PurePath(file).suffix.lower() == ".md" and file.isprintable() and "\\" not in file
    return is_markdown and folders in ([], [LOGS]) and not is_tasks(name)


def in_order(names: Collection[str]) -> list[str]:
    """The usual files, other notes, then the logs from the newest."""
    places = {name: at for at, name in enumerate(PURPOSES)}
    notes = sorted(name for name in names if not day_of(name))
    notes.sort(key=lambda name: places.get(usual_spelling(name), len(places)))
    return notes + sorted(filter(day_of, names), reverse=True)


def meant_by(written: str, folder: Path, existing: Collection[str]) -> str:
    """The name of the file that a model or a user means. It need not exist."""
    text = written.strip()
    parts = PurePath(text.removeprefix(f"{folder}/")).parts
    if len(parts) > 1 + (folder.name == LOGS) and parts[0] == folder.name:
        parts = parts[1:]
    if len(parts) == 2 and parts[0].lower() == LOGS:
        parts = (LOGS, parts[1])
    name = "/".join(parts)
    if parts and "." not in parts[-1] and not text.endswith("/"):
        name += ".md"
    if is_tasks(name):
        raise ToolError(f"{TASKS} is the todo list, which manage_todo_list and /todos keep.")
    if not is_memory(name):
        raise ToolError(
            f'"{text[:80]}" is not a memory file. Name a Markdown file directly in {folder.name}/ '
            f"or in {folder.name}/{LOGS}/, such as MEMORY.md."
        )
    if name not in existing:
        log = f"{LOGS}/{name.lower().removeprefix(f'{LOGS}/')}"
        if PurePath(log).stem in (TODAY, "date", "yyyy-mm-dd"):  # some copy the placeholder
            return log_name(today())
        name = log if day_of(log) else _spelled(name, existing) or usual_spelling(name)
    return name


def _spelled(name: str, known: Collection[str]) -> str:
    """The one that differs only in letter case, if any."""
    alike = sorted(other for other in known if other.casefold() == name.casefold())
    if len(alike) > 1:
        raise ToolError(f"{name} could be {' or '.join(alike)}. Name it exactly.")
    return alike[0] if alike else ""
