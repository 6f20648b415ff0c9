"""Reading and writing whole files without losing a byte or an attribute."""

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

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
        raise ToolError(f"{place.shown} is a binary file.")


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


def write_bytes(path: Path, data: bytes) -> None:
    """Replace the file by a rename, or in place where a rename would lose a link or the owner."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        _write_by_rename(path, data, None)
        return
    original = path.stat()
    if original.st_nlink > 1 or not _write_by_rename(path, data, original):
        _write_in_place(path, data)


def _write_by_rename(path: Path, data: bytes, original: os.stat_result | None) -> bool:
    spare = _spare_name(path)
    try:
        _create(spare, data, 0o600 if original else 0o666)
        if original:
            try:
                os.chown(spare, original.st_uid, original.st_gid)
            except OSError:
                return False
            shutil.copystat(path, spare)  # the mode, and ACLs with the extended attributes
            os.utime(spare)
        spare.replace(path)
    finally:
        spare.unlink(missing_ok=True)
    return True


def _write_in_place(path: Path, data: bytes) -> None:
    backup = _spare_name(path)
    with path.open("r+b") as file:
        _create(backup, file.read(), 0o600)
        try:
            file.seek(0)
            file.write(data)
            file.truncate()
            os.fsync(file.fileno())
        except OSError as error:
            with suppress(OSError):
                file.close()
            raise ToolError(
                f"Writing {path} failed ({error.strerror}). Its old content is in {backup}."
            ) from None
    backup.unlink()


def _spare_name(path: Path) -> Path:
    return path.with_name(f".bob-{secrets.token_hex(6)}.tmp")


def _create(path: Path, data: bytes, mode: int) -> None:
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
