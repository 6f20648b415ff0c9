"""Writing a whole file so that a crash leaves the old content or the new, and no mix."""

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from bob_tui.core.errors import ToolError


def write_bytes(path: Path, data: bytes, *, private: bool = False) -> None:
    """Replace the file by a rename, or in place where a rename would lose a link or the owner.

    With `private`, a new file is for this user alone.
    """
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        _write_by_rename(path, data, None, 0o600 if private else 0o666)
        return
    original = path.stat()
    if original.st_nlink > 1 or not _write_by_rename(path, data, original):
        _write_in_place(path, data)


def _write_by_rename(
    path: Path, data: bytes, original: os.stat_result | None, mode: int = 0o600
) -> bool:
    spare = _spare_name(path)
    try:
        _create(spare, data, mode)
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
