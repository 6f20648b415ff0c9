"""A program's output in bounded memory: both ends for the model, the rest on disk."""

import secrets
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from bob_tui.core.limits import MB, SAVED_OUTPUT_BYTES
from bob_tui.core.redaction import blank_out, longest_key
from bob_tui.core.settings.folders import make_private
from bob_tui.core.wording import cause_of

_ROOM_FOR_NOTES = 500


def both_ends(text: str, result_chars: int, folder: Path) -> str:
    """A text that is too long for one result, as a command's output would be given. It blocks."""
    output = OutputCapture(result_chars, folder)
    output.add(text.encode(errors="replace"))
    return output.finish()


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
        self._fault = ""

    @property
    def disk_left(self) -> int:
        return self._disk_bytes - self._saved

    def add(self, data: bytes) -> None:
        self.size += len(data)
        if data and self.size > self._room and self.disk_left and not self._fault:
            try:
                self._save(data if self._file else self._head + data)
            except OSError as error:  # a full disk must not fail the command
                self._give_up(error)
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
        marker = f"\n[{self.size - 2 * half:,} bytes of output cut here; {self._whereabouts()}]\n"
        return self._head[:half].decode(errors="replace") + marker + self.recent(half)

    def _whereabouts(self) -> str:
        if self._fault:
            return f"it could not be saved ({self._fault}), so ask for less at a time"
        if self._saved == self.size:
            return f"all of it is in {self._path}"
        limit = f"only a command's first {SAVED_OUTPUT_BYTES // MB} MB are saved"
        where = f"; the first {self._saved:,} bytes are in {self._path}" * bool(self._saved)
        return f"{limit}, so redirect it to a file for more{where}"

    def _save(self, data: bytes) -> None:
        if not self._file:
            make_private(self._path.parent)
            self._file = self._path.open("wb")
        # The end of the last piece is written again, as a key may lie across the two.
        piece = blank_out(self._seam + data[: self.disk_left])
        self._saved = self._file.seek(self._saved - len(self._seam)) + self._file.write(piece)
        self._file.flush()
        self._seam = piece[max(len(piece) - longest_key(), 0) :]

    def _give_up(self, error: OSError) -> None:
        """The file goes, as the chat needs what room the disk has."""
        self._fault = cause_of(error)
        with suppress(OSError):
            self.close()
        with suppress(OSError):
            self._path.unlink()
