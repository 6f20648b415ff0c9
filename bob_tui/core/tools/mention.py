"""Reads what the user has mentioned. No model can call it; as a tool it obeys the read rules."""

import threading

from bob_tui.core.limits import MENTIONED_ENTRIES
from bob_tui.core.tools.base import Arguments, Context, Outcome, Tool, acts
from bob_tui.core.tools.read import ReadFile, excerpt, is_cut, names_in
from bob_tui.core.wording import count
from bob_tui.core.workspace.files import require_regular_file


class Attach(Arguments):
    path: str
    first: int
    last: int | None
    room: int
    """In bytes."""


def attach(arguments: Attach, context: Context, stop: threading.Event) -> Outcome:
    place = context.place
    if place.path.is_dir():
        return _listing(sorted(names_in(context, stop), key=str.casefold))
    require_regular_file(place)
    wanted = ReadFile(path=arguments.path, start_line=arguments.first, end_line=arguments.last)
    with place.path.open("rb") as file:
        read = excerpt(file, place.shown, wanted, context, stop, arguments.room)
    cut = f", cut at {arguments.room // 1024} KB" * is_cut(read)
    return Outcome(read.text, read.summary + cut, read.status)


def _listing(names: list[str]) -> Outcome:
    text, entries = "\n".join(names[:MENTIONED_ENTRIES]), count(len(names), "entry", "entries")
    if len(names) <= MENTIONED_ENTRIES:
        return Outcome(text or "[The folder is empty.]", entries)
    note = f"[Cut at {MENTIONED_ENTRIES} of {entries}. list_directory shows the rest.]"
    return Outcome(f"{text}\n{note}", f"cut at {MENTIONED_ENTRIES} of {entries}")


ATTACH = Tool("@", "Attach", "read", "", Attach, acts(attach))
