"""Reading a memory file as text, and adding to its end."""

import os
from codecs import BOM_UTF8
from pathlib import Path

from bob_tui.core.errors import ToolError
from bob_tui.core.workspace import files
from bob_tui.core.workspace.edits import BOM
from bob_tui.core.workspace.endings import flatten, usual_ending
from bob_tui.core.workspace.paths import Place

_MOST_BYTES_A_CHAR = 4


def appended(data: bytes, addition: str) -> bytes:
    """The addition starts on a new line, and its lines end as the file's do."""
    ending = usual_ending(data.decode(errors="replace"))
    is_open = data.removeprefix(BOM_UTF8) and not data.endswith(b"\n")
    lines = "\n" * bool(is_open) + plain(addition).removesuffix("\n") + "\n"
    return data + files.to_bytes(lines.replace("\n", ending))


def plain(text: str) -> str:
    return flatten(text.removeprefix(BOM))


def read_if_there(place: Place) -> str | None:
    return files.read_text(place) if place.path.exists() else None


def read_part(place: Place, chars: int, *, from_end: bool) -> str:
    """More than `chars` characters if the file has more, though not all of a huge one."""
    most = min((chars + 2) * _MOST_BYTES_A_CHAR, size := place.path.stat().st_size)
    with place.path.open("rb") as file:
        file.seek(size - most if from_end else 0)
        data = file.read(most)
    files.require_text(place, data)
    return plain(data.decode(errors="replace"))


def require_writable(path: Path, shown: str) -> None:
    """A rename would replace a read-only file without complaint, and root may write to any."""
    if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise ToolError(f"{shown} is read-only.")
