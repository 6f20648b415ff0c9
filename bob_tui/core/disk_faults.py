"""What to tell the user when a file cannot be written, whichever file it is."""

import errno
import sqlite3
from pathlib import Path

from bob_tui.core.errors import NeedsUser
from bob_tui.core.wording import cause_of

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NO_RIGHT = (errno.EACCES, errno.EPERM, errno.EROFS)


class WriteFailed(NeedsUser):
    """Its message names the file and the way out."""


def way_out(error: Exception) -> str:
    number, code = getattr(error, "errno", None), sqlite_code(error)
    if number in NO_ROOM or code == sqlite3.SQLITE_FULL:
        return "Free some space on that disk"
    if number in _NO_RIGHT or code == sqlite3.SQLITE_READONLY:
        return "Make it and its folder writable"
    if code == sqlite3.SQLITE_BUSY:
        return "Close the other program that uses it"
    return "Check it, its folder and the room on the disk"


def explained(error: Exception) -> str:
    """Goes after the words on what failed."""
    return f"({cause_of(error)}). {way_out(error)}"


def not_written(shown: str, error: OSError, verb: str = "write") -> WriteFailed:
    """The error itself may name a temporary file."""
    return WriteFailed(f"Cannot {verb} {shown} {explained(error)}, and try again.")


def sqlite_code(error: Exception) -> int:
    """The primary result code, or 0 for an error that did not come from SQLite itself."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def require_workspace(root: Path) -> None:
    """Call before a write, which would create the missing folders on its way."""
    if not root.is_dir():
        raise WriteFailed(
            f"The workspace {root} no longer exists. Move it back or create it again, or start "
            "BOB in another folder."
        )
