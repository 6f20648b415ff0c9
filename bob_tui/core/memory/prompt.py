"""The memory's part of the system prompt. Nothing here reads a file or the clock."""

from collections.abc import Iterator, Sequence

from bob_tui.core.frozen import frozen
from bob_tui.core.limits import CHARS_PER_TOKEN
from bob_tui.core.memory.names import LOGS, PURPOSES, TODAY, day_of, usual_spelling
from bob_tui.core.settings.model import MemorySettings
from bob_tui.core.wording import listed

_SHARE_OF_WINDOW = 8
_DUTIES = (
    "After real work, not for questions or small edits, memory_append new decisions and "
    "conventions{log}. If you change the structure, update ARCHITECTURE.md."
)
_LOG_DUTY = f', and a line to the log (file "{TODAY}")'


@frozen
class Recalled:
    """What was read when the session started."""

    settings: MemorySettings
    texts: dict[str, str]
    """By name, in their usual order. Of a long one: a note's start, or a log's end."""
    unread: Sequence[str] = ()


def render(recalled: Recalled, window: int, *, has_duties: bool) -> str:
    settings, texts = recalled.settings, recalled.texts
    if not (texts or recalled.unread or has_duties):
        return ""
    guide = _guide(recalled, has_duties=has_duties)
    most_bytes = window // _SHARE_OF_WINDOW * CHARS_PER_TOKEN
    room = min(settings.max_total_chars, most_bytes, sum(map(len, texts.values())))
    while True:
        prompt = "\n\n".join((guide, *_sections(recalled, room)))
        if (size := len(prompt.encode())) <= most_bytes or not room:
            return prompt
        room = room * most_bytes // size  # headings count too, and so do wide characters


def _guide(recalled: Recalled, *, has_duties: bool) -> str:
    settings = recalled.settings
    purposes = PURPOSES | ({f"{LOGS}/DATE.md": "daily logs"} if settings.daily_logs else {})
    files = ", ".join(f"{name} ({purpose})" for name, purpose in purposes.items())
    lines = [f"Your memory of this project is in {settings.folder_name}/: {files}."]
    if not settings.auto_inject:
        lines.append("Read it when you need it.")
    elif recalled.texts:
        lines.append("Below is what it held when this chat began.")
    elif not recalled.unread:
        lines.append("It was empty when this chat began.")
    if {"SOUL.md", "IDENTITY.md"} & set(map(usual_spelling, recalled.texts)):
        lines.append("Be and behave as SOUL.md and IDENTITY.md say.")
    if has_duties:
        lines.append(_DUTIES.format(log=_LOG_DUTY * settings.daily_logs))
    return " ".join(lines)


def _sections(recalled: Recalled, room: int) -> Iterator[str]:
    shares = _shares(recalled, room)
    for name, text in recalled.texts.items():
        if shares[name]:
            shown = _cut(text, shares[name], keep_end=bool(day_of(name))).strip("\n")
            yield f'<memory file="{name}">\n{shown}\n</memory>'
    if left_out := [*(name for name in recalled.texts if not shares[name]), *recalled.unread]:
        yield f"[Cut to save room, and left out: {listed(left_out, 3)}.]"


def _shares(recalled: Recalled, room: int) -> dict[str, int]:
    """The usual files share the room evenly. Other notes get the rest, then each log in turn."""
    most = recalled.settings.max_chars_per_file
    wants = {name: min(len(text), most) for name, text in recalled.texts.items()}
    usual = [name for name in wants if usual_spelling(name) in PURPOSES]
    others = [name for name in wants if name not in usual and not day_of(name)]
    shares = {}
    for rank in (usual, others, *([name] for name in filter(day_of, wants))):
        for at, name in enumerate(sorted(rank, key=wants.__getitem__)):
            shares[name] = min(wants[name], room // (len(rank) - at))
            room -= shares[name]
    return shares


def _cut(text: str, chars: int, *, keep_end: bool) -> str:
    """Between lines, unless that would give up half of the room."""
    if len(text) <= chars:
        return text
    if keep_end:
        part = text[-chars:]
        return "[Cut: the file has earlier lines.]\n" + part[part.find("\n", 0, chars // 2) + 1 :]
    end = text.rfind("\n", chars // 2, chars + 1)
    return text[: end if end > 0 else chars] + "\n[Cut: the file has more.]"
