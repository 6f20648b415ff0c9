"""A program's output in bounded memory: both ends for the model, the rest on disk."""

import secrets
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from bob_tui.core.limits import MB, SAVED_OUTPUT_BYTES
from bob_tui.core.redaction import blank_out, longest_key
from bob_tui.core.settings.folders import make_private

_ROOM_FOR_NOTES = 500


class OutputCapture:
    def __init__(
        self, result_chars: int, folder: Path, disk_bytes: int = SAVED_OUTPUT_BYTES
    ) -> None:
        self.size = 0
        self._disk_bytes = disk_bytes
        self._room = max(result_chars - _ROOM_FOR_NOTES, 200)
        self._path = folder / f"{secrets.token_hex(4)}.txt"
        self._head = b""
        self._tail = b""
        self._file: BinaryIO | None = None
        self._saved = 0
        self._seam = b""

    @property
    def disk_left(self) -> int:
        return self._disk_bytes - self._saved

    def add(self, data: bytes) -> None:
        earlier, self.size = self.size, self.size + len(data)
        if (
            self.size > self._room
            and self.disk_left
            and self._saved == (earlier if self._file else 0)
        ):
            self._save(data if self._file else self._head + data, first=earlier <= self._room)
        self._head += data[: self._room - len(self._head)]
        self._tail = (self._tail + data)[-self._room :]

    def recent(self, size: int) -> str:
        return self._tail[-size:].decode(errors="replace")

    def close(self) -> None:
        if self._file:
            self._file.close()

    def finish(self) -> str:
        self.close()
        if self.size <= self._room:
            return self._head.decode(errors="replace")
        half = self._room // 2
        if self._saved == self.size:
            rest = f"all of it is in {self._path}"
        elif self._saved:
            rest = f"the first {self._saved:,} bytes are in {self._path}"
        elif not self._disk_bytes:
            rest = f"only a command's first {SAVED_OUTPUT_BYTES // MB} MB are saved"
        else:
            rest = "it could not be saved"
        marker = f"\n[{self.size - 2 * half:,} bytes of output cut here; {rest}]\n"
        return self._head[:half].decode(errors="replace") + marker + self.recent(half)

    def _save(self, data: bytes, *, first: bool) -> None:
        with suppress(OSError):  # a full disk must not fail the command
            if first:
                make_private(self._path.parent)
                self._file = self._path.open("wb", buffering=0)
            if self._file:
                # The end of the last piece is written again, as a key may lie across the two.
                piece = blank_out(self._seam + data[: self.disk_left])
                start = self._file.seek(self._saved - len(self._seam))
                self._saved = start + self._file.write(piece)
                self._seam = piece[max(len(piece) - longest_key(), 0) :]
