"""Unix sockets that only this user can be at either end of."""

import errno
import os
import socket
import struct
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

# Not TMPDIR or XDG_RUNTIME_DIR, which may be long, or go with the login.
_SPARE_PARENT, _SPARE_PREFIX, _SPARE_NAME = "/tmp", "bob-instance-", "socket"
_CONNECT_SECONDS = 10


def listen(path: Path) -> socket.socket:
    """At the path, or in a spare folder if the path is too long or its disk takes no sockets."""
    listener = socket.socket(socket.AF_UNIX)
    try:
        try:
            listener.bind(str(path))
        except OSError:
            path = Path(tempfile.mkdtemp(prefix=_SPARE_PREFIX, dir=_SPARE_PARENT), _SPARE_NAME)
            listener.bind(str(path))
        path.chmod(0o600)
        listener.listen()
    except OSError:
        listener.close()
        remove_spare(path)
        raise
    return listener


def remove_spare(path: Path) -> None:
    if path.match(f"{_SPARE_PARENT}/{_SPARE_PREFIX}*/{_SPARE_NAME}"):
        with suppress(OSError):
            path.unlink(missing_ok=True)
            path.parent.rmdir()


def connect(path: str) -> socket.socket:
    link = socket.socket(socket.AF_UNIX)
    try:
        link.settimeout(_CONNECT_SECONDS)
        link.connect(path)
        if not is_own(link):
            raise PermissionError(errno.EACCES, "it belongs to another user")
    except OSError:
        link.close()
        raise
    return link


def is_own(link: socket.socket) -> bool:
    """Whether the other end is this user's. Both answers have the user id as their second word."""
    if sys.platform == "linux":
        answer = link.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)  # struct ucred
    elif sys.platform == "darwin":
        answer = link.getsockopt(0, socket.LOCAL_PEERCRED, 76)  # SOL_LOCAL, struct xucred
    else:
        return True  # the folder's mode has to do
    return bool(struct.unpack_from("II", answer)[1] == os.geteuid())
