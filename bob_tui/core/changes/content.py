"""What is at a path, exactly. None stands for nothing being there."""

import os
import stat
from dataclasses import field
from pathlib import Path

from bob_tui.core.frozen import frozen
from bob_tui.core.limits import EDITED_FILE_BYTES


@frozen
class Content:
    data: bytes
    """For a link, its target."""
    mode: int = 0
    """Permission bits; 0 for a link."""
    is_link: bool = False
    owner: tuple[int, ...] = field(default=(), compare=False)
    """The user and the group, where they are known."""


class Unreadable(Exception):
    """The message completes "<path> …"."""


def read_content(path: Path) -> Content | None:
    try:
        found = path.lstat()
        if stat.S_ISLNK(found.st_mode):
            target = os.readlink(bytes(path))  # noqa: PTH115  pathlib would tidy it
            return Content(target, is_link=True)
        if not stat.S_ISREG(found.st_mode):
            raise Unreadable("is a folder, a pipe or a device")
        if found.st_size > EDITED_FILE_BYTES:
            raise Unreadable("is over the limit of 10 MB")
        return Content(
            path.read_bytes(), stat.S_IMODE(found.st_mode), owner=(found.st_uid, found.st_gid)
        )
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Unreadable(f"cannot be read ({error.strerror})") from None
