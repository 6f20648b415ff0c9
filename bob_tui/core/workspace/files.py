"""Reading whole files without losing a byte."""

from bob_tui.core.errors import ToolError
from bob_tui.core.limits import EDITED_FILE_BYTES
from bob_tui.core.workspace.paths import Place


def require_regular_file(place: Place) -> int:
    """Return its size. Opening a pipe or a device could block for ever."""
    if not place.path.exists():
        raise ToolError(f"{place.shown} does not exist. Find it with list_directory.")
    if place.path.is_dir():
        raise ToolError(f"{place.shown} is a folder. Use list_directory.")
    if not place.path.is_file():
        raise ToolError(f"{place.shown} is a pipe or a device, not a file.")
    return place.path.stat().st_size


def require_text(place: Place, data: bytes) -> None:
    if b"\0" in data:
        raise ToolError(
            f"{place.shown} is a binary file. It has NUL bytes, as UTF-16 text also does. "
            "If it is text, it must be saved as UTF-8."
        )


def require_editable_size(place: Place, size: int) -> None:
    if size > EDITED_FILE_BYTES:
        raise ToolError(
            f"{place.shown} is over this tool's limit of 10 MB. Use read_file with a line range "
            "to read it, or run_command to change it."
        )


def read_bytes(place: Place) -> bytes:
    require_editable_size(place, require_regular_file(place))
    return place.path.read_bytes()


def read_text(place: Place) -> str:
    """The text, with its BOM and endings. `to_bytes` gives the same bytes back."""
    data = read_bytes(place)
    require_text(place, data)
    return data.decode(errors="surrogateescape")


def to_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
