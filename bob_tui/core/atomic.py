"""Writing a whole file so that a crash leaves the old content or the new, and no mix."""

import errno
import os
import secrets
import shutil
import stat
import tempfile
from contextlib import suppress
from io import FileIO
from itertools import takewhile
from pathlib import Path

from bob_tui.core.disk_faults import NO_ROOM, WriteFailed, explained
from bob_tui.core.errors import ToolError

# After one of these, writing in place would only put the old content at risk.
_DISK_FAULTS = (*NO_ROOM, errno.EIO)


def write_bytes(path: Path, data: bytes, *, private: bool = False) -> None:
    """Replace the file by a rename, or in place where that fails or loses a link or the owner.

    `path` is resolved already. With `private`, a new file is for this user alone.
    """
    if not path.exists():
        _create(path, data, 0o600 if private else 0o666)
        return
    original = path.stat()
    if not stat.S_ISREG(original.st_mode):
        raise ToolError(f"{path} is a folder, a pipe or a device, so nothing was written.")
    if original.st_nlink == 1:
        try:
            _write_by_rename(path, data, original)
            return
        except OSError as error:
            if error.errno in _DISK_FAULTS:
                raise
    _write_in_place(path, data, stat.S_IMODE(original.st_mode))


def replace_link(path: Path, data: bytes) -> None:
    """Put a private file in the link's place."""
    _write_by_rename(path, data, None)


def write_link(path: Path, target: str) -> None:
    """It replaces the file or link that is there."""
    path.parent.mkdir(parents=True, exist_ok=True)
    spare = _spare_in(path.parent)
    spare.symlink_to(target)
    try:
        spare.replace(path)
    finally:
        spare.unlink(missing_ok=True)


def missing_folders(path: Path) -> int:
    """How many a write to it would create."""
    return len(list(takewhile(lambda folder: not folder.exists(), path.parents)))


def remove_new_folders(path: Path, number: int) -> None:
    for folder in path.parents[:number]:
        with suppress(OSError):  # it holds something else by now
            folder.rmdir()


def _create(path: Path, data: bytes, mode: int) -> None:
    new_folders = missing_folders(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _write_by_rename(path, data, None, mode)
    except OSError:
        remove_new_folders(path, new_folders)
        raise


def _write_by_rename(
    path: Path, data: bytes, original: os.stat_result | None, mode: int = 0o600
) -> None:
    spare = _create_spare(path.parent, data, mode)
    try:
        if original:
            os.chown(spare, original.st_uid, original.st_gid)
            shutil.copystat(path, spare)  # the mode, and ACLs with the extended attributes
            os.utime(spare)
        spare.replace(path)
    finally:
        spare.unlink(missing_ok=True)


def _write_in_place(path: Path, data: bytes, mode: int) -> None:
    with FileIO(path, "r+") as file:
        old = file.readall()
        try:
            backup = _create_spare(path.parent, old, 0o600)
        except OSError:
            backup = _create_spare(Path(tempfile.gettempdir()), old, 0o600)
        try:
            _overwrite(file, data, mode)
        except OSError as error:
            failure = f"Writing {path} failed {explained(error)}."
            try:
                _overwrite(file, old, mode)
            except OSError:
                raise WriteFailed(f"{failure} Its old content is in {backup}.") from None
            backup.unlink()
            raise WriteFailed(f"{failure} It has its old content again.") from None
    backup.unlink()


def _overwrite(file: FileIO, data: bytes, mode: int) -> None:
    file.seek(0)
    while (written := file.tell()) < len(data):
        file.write(data[written:])
    file.truncate()
    os.fsync(file.fileno())
    if mode & (stat.S_ISUID | stat.S_ISGID):
        with suppress(PermissionError):  # a write clears these, and only the owner may set them
            os.fchmod(file.fileno(), mode)


def _spare_in(folder: Path) -> Path:
    return folder / f".bob-{secrets.token_hex(6)}.tmp"


def _create_spare(folder: Path, data: bytes, mode: int) -> Path:
    path = _spare_in(folder)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        with FileIO(descriptor, "w") as file:
            _overwrite(file, data, mode)
    except OSError:
        path.unlink()
        raise
    return path
