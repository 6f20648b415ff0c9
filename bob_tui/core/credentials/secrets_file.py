"""secrets.json: where each key is, and the keys that are not in the keyring.

Writers take turns. Readers need no lock, since the file is replaced whole.
"""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from bob_tui.core import atomic, redaction
from bob_tui.core.credentials.keys import fold
from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.frozen import frozen
from bob_tui.core.locks import sole_writer
from bob_tui.core.settings.folders import make_private

Place = Literal["keyring", "encrypted", "plain", "memory"]

VERSION = 1

_STORED: tuple[Place, ...] = ("keyring", "encrypted", "plain")
_writing = threading.Lock()  # on NFS a file lock does not keep a process's own threads apart


@frozen
class Entry:
    """The value is the key, its ciphertext or, for the keyring, a mark that changes with it."""

    name: str
    place: Place
    value: str = field(repr=False)


@frozen
class Seal:
    """The check is a known text, encrypted, which tells a wrong passphrase from damage."""

    salt: str
    check: str


@dataclass
class Contents:
    entries: dict[str, Entry] = field(default_factory=dict)  # by folded name
    seal: Seal | None = None


class SecretsFile:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "secrets.json"

    def read(self) -> Contents:
        try:
            return self._parse(json.loads(self.path.read_bytes()))
        except FileNotFoundError:
            return Contents()
        except OSError as error:
            raise UsageError(
                f"{self.path} cannot be read ({error.strerror}); check its owner and permissions."
            ) from None
        except (ValueError, RecursionError):
            raise UsageError(
                f"{self.path} is damaged, and BOB has left it as it is. "
                "Restore it, or move it away and store your keys again."
            ) from None

    @contextmanager
    def editing(self) -> Iterator[Contents]:
        """The newest contents, which nobody else changes until the block ends."""
        try:
            lock = make_private(self.path.parent) / "secrets.lock"
            with _writing, sole_writer(lock, self.path):
                yield self.read()
        except OSError as error:
            raise BobError(
                f"{self.path} cannot be written ({error.strerror}); "
                "check its folder's permissions and free space."
            ) from None

    def save(self, contents: Contents) -> None:
        """Call this while editing."""
        entries = contents.entries.values()
        document: dict[str, object] = {"version": VERSION, "keys": list(map(asdict, entries))}
        # The passphrase goes with its last key, which is the way out of a forgotten one.
        if contents.seal and any(entry.place == "encrypted" for entry in entries):
            document["passphrase"] = asdict(contents.seal)
        with suppress(FileNotFoundError):
            self.path.chmod(0o600)  # a restored copy may be open to others
        data = f"{json.dumps(document, indent=2)}\n".encode()
        atomic.write_bytes(self.path.resolve(), data, private=True)

    def _parse(self, document: object) -> Contents:
        match document:
            case {"version": int(version)} if version > VERSION:
                raise UsageError(f"{self.path} was written by a newer BOB; upgrade BOB to use it.")
            case {"version": 1, "keys": list(rows), **rest}:
                entries = {fold(entry.name): entry for entry in map(_entry, rows)}
                if any(entry.place == "encrypted" for entry in entries.values()):
                    return Contents(entries, _seal(rest.get("passphrase")))
                return Contents(entries)
        raise ValueError


def _entry(row: object) -> Entry:
    match row:
        case {"name": str(name), "place": place, "value": str(value)} if place in _STORED:
            if place == "plain":
                redaction.remember(value)
            return Entry(name, place, value)
    raise ValueError


def _seal(row: object) -> Seal:
    match row:
        case {"salt": str(salt), "check": str(check)} if bytes.fromhex(salt):
            return Seal(salt, check)
    raise ValueError
