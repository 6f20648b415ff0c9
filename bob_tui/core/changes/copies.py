"""Copies of the files that git could not give back, in one file that has no name."""

import hashlib
import os
import stat
import tempfile
import time
from dataclasses import dataclass, replace

from bob_tui.core.changes.content import Content, Unreadable, read_content
from bob_tui.core.changes.listing import Scope, Signature, signature
from bob_tui.core.limits import EDITED_FILE_BYTES, MB
from bob_tui.core.workspace.paths import is_secret

MOST_BYTES = 200 * MB
SECRET = "may hold secrets, so it is never copied"

# Within one tick of a file system's clock, a second write can leave the signature as it was.
_SETTLING_NS = 2_000_000_000


@dataclass(frozen=True, slots=True)
class Copy:
    signature: Signature
    settled: bool = True
    digest: bytes = b""
    offset: int = 0
    size: int = 0
    mode: int = 0
    is_link: bool = False
    lacking: str = ""
    """Why the bytes were not kept. It completes "<path> …"."""

    def matches(self, content: Content) -> bool:
        ours = (self.digest, self.mode, self.is_link)
        return ours == (_digest(content.data), content.mode, content.is_link)


class Copies:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115  open until close()
        self._end = 0
        self._used = 0
        self._earlier: dict[str, Copy] = {}
        self._current: dict[str, Copy] = {}

    def begin(self) -> None:
        """Start a round, which reuses the last round's copies of files that are the same."""
        self._earlier, self._current = self._current, {}
        if self._end - self._used > MOST_BYTES:
            self._file.truncate(0)
            self._earlier, self._end = {}, 0
        self._used = 0

    def keep(self, scope: Scope, path: str) -> Copy | None:
        """None if no file is there."""
        try:
            found = scope.lstat(path)
        except OSError as error:
            return Copy((), lacking=f"could not be read ({error.strerror})")
        if found is None or stat.S_ISDIR(found.st_mode):
            return None
        copy = self._earlier.get(path)
        try:
            if copy is None or not copy.settled or copy.signature != signature(found):
                copy = self._copy(scope, path, found, copy)
            elif self._used + copy.size > MOST_BYTES:
                raise _no_room()
        except Unreadable as reason:
            return Copy(signature(found), lacking=str(reason))
        except OSError as error:
            return Copy(signature(found), lacking=f"could not be copied ({error.strerror})")
        self._used += copy.size
        self._current[path] = copy
        return copy

    def read(self, copy: Copy) -> Content:
        if copy.lacking:
            raise Unreadable(copy.lacking)
        data = os.pread(self._file.fileno(), copy.size, copy.offset)
        if _digest(data) != copy.digest:
            raise Unreadable("could not be copied in full")
        return Content(data, copy.mode, copy.is_link)

    def clock(self) -> int:
        """The time that a file written now would bear, which lags behind the system's."""
        os.utime(self._file.fileno())
        return os.fstat(self._file.fileno()).st_mtime_ns

    def close(self) -> None:
        self._file.close()

    def _copy(self, scope: Scope, path: str, found: os.stat_result, old: Copy | None) -> Copy:
        if found.st_size <= EDITED_FILE_BYTES and self._used + found.st_size > MOST_BYTES:
            raise _no_room()
        settled = time.time_ns() - max(found.st_mtime_ns, found.st_ctime_ns) > _SETTLING_NS
        content = read_content(scope.root / path)
        if content is None or signature(os.lstat(f"{scope.root}/{path}")) != signature(found):
            raise Unreadable("was being written when the command began")
        digest, size = _digest(content.data), len(content.data)
        copy = Copy(
            signature(found), settled, digest, self._end, size, content.mode, content.is_link
        )
        if is_secret(path):
            return replace(copy, lacking=SECRET)
        if old and old.digest == digest:
            return replace(copy, offset=old.offset)
        self._end += os.pwrite(self._file.fileno(), content.data, self._end)
        return copy


def _no_room() -> Unreadable:
    return Unreadable("was not copied: the files that git does not hold pass the limit of 200 MB")


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()
