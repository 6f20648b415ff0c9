"""Small phrases that the core and the front ends must spell alike."""

import difflib
import os
import re
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

GROUP_NOUNS = {
    "read": "reads",
    "edit": "edits",
    "execute": "commands",
    "memory": "memory writes",
    "web": "public hosts",
    "backlog": "backlog writes",
}


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def meant_command(name: str, names: Iterable[str]) -> str:
    """The one that `name` may be a slip for. Empty if none is near."""
    return next(iter(difflib.get_close_matches(name, names, n=1, cutoff=0.65)), "")


def listed(names: Sequence[str], most: int = 5) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def abridged(text: str, chars: int) -> str:
    """Its first words, on one line."""
    line = " ".join(text.split(maxsplit=chars)[:chars])
    return line if len(line) <= chars else f"{line[: chars - 1]}…"


def duration(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}m {rest:02}s" if minutes else f"{rest or '<1'}s"


def line_changes(added: int, removed: int) -> str:
    return f"+{added} −{removed}"


def home_relative(path: Path) -> str:
    home = Path(os.path.expanduser("~"))  # noqa: PTH111, as Path.home() raises where there is none
    return str("~" / path.relative_to(home) if path.is_relative_to(home) else path)


def token_figure(number: int) -> str:
    if number >= 999_500:
        return f"{number / 1e6:.1f}".removesuffix(".0") + "M"
    if number >= 1000:
        return f"{number / 1000:.{int(number < 9950)}f}".removesuffix(".0") + "k"
    return str(number)


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def cause_of(error: Exception) -> str:
    """Without the number and path that an `OSError` adds."""
    return getattr(error, "strerror", None) or str(error)


def backticks(text: str, least: int) -> str:
    """Enough of them to enclose this text as code in Markdown."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
