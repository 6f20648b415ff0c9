"""Which instances run. Each holds the lock of its name, and keeps a card beside it.

Every version and every host that shares the home reads the cards, so no field may change.
"""

import json
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, field, fields
from pathlib import Path
from typing import Literal, TextIO

from bob_tui.core.atomic import write_bytes
from bob_tui.core.errors import UsageError
from bob_tui.core.frozen import frozen
from bob_tui.core.instance import sockets
from bob_tui.core.settings.folders import Folders, make_private
from bob_tui.core.storage import lock
from bob_tui.core.wording import cause_of

Activity = Literal["working", "waiting", "idle"]


@frozen
class Card:
    name: str
    workspace: str = ""
    flags: list[str] = field(default_factory=list)
    """Those that it was started with."""
    ends_when_idle: bool = False
    pid: int = 0
    host: str = ""
    socket: str = ""
    version: str = ""
    activity: Activity = "idle"
    attached: int = 0
    task_id: str = ""
    title: str = ""
    is_saved: bool = False

    @property
    def is_here(self) -> bool:
        return self.host == os.uname().nodename

    @property
    def obituary(self) -> str:
        chat = f" To go on with its chat: bob --resume {self.task_id}, in {self.workspace}"
        cause = f'Instance "{self.name}" was killed, or its machine was restarted.'
        return cause + chat * (self.is_saved and bool(self.title))


class Claim:
    """The right to a name. It clears what the last owner left, and at its end its own files."""

    def __init__(self, name: str, held: TextIO) -> None:
        self.name = name
        self._held = held
        self._clear()

    def listen(self) -> socket.socket:
        return sockets.listen(_path(self.name, "sock"))

    def publish(self, card: Card) -> None:
        write_bytes(_path(self.name, "json"), json.dumps(asdict(card)).encode(), private=True)

    def withdraw(self) -> None:
        """The name stays taken, so that others wait until the session is free too."""
        with suppress(OSError):
            self._clear()

    def close(self) -> None:
        self.withdraw()
        with self._held, suppress(OSError):
            _path(self.name, "lock").unlink()

    def _clear(self) -> None:
        card = read_card(self.name)
        _path(self.name, "json").unlink(missing_ok=True)
        _path(self.name, "sock").unlink(missing_ok=True)
        if card:
            sockets.remove_spare(Path(card.socket))


def claim(name: str) -> Claim | None:
    """None if the name is taken."""
    path = _path(name, "lock")
    try:
        make_private(path.parent).chmod(0o700)
        while lock.take(held := path.open("a+", encoding="utf-8")):
            # The last owner may have removed the file between the opening and the locking.
            with suppress(FileNotFoundError):
                if os.path.samestat(os.fstat(held.fileno()), path.stat()):
                    return Claim(name, held)
            held.close()
    except OSError as error:
        raise cannot_register(error) from None
    held.close()
    return None


def cannot_register(error: OSError) -> UsageError:
    return UsageError(
        f"Cannot set an instance up in {_folder()} ({cause_of(error)}); free some space "
        "or make the folder writable."
    )


def is_taken(name: str) -> bool:
    return lock.is_taken(_path(name, "lock"))


def read_card(name: str) -> Card | None:
    """There is none while an instance starts or stops. One that was killed leaves its own."""
    try:
        values = json.loads(_path(name, "json").read_bytes())
        return Card(**{key.name: values[key.name] for key in fields(Card) if key.name in values})
    except (OSError, ValueError, TypeError):
        return None


def running(tell: Callable[[str], object] | None = None) -> Iterator[Card]:
    """With `tell`, those that were killed on this host are reported and cleared away."""
    try:
        names = sorted(path.stem for path in _folder().iterdir() if path.suffix == ".json")
    except OSError as error:
        if tell and not isinstance(error, FileNotFoundError):
            raise UsageError(
                f"Cannot look for instances in {_folder()} ({cause_of(error)}); check that folder."
            ) from None
        return
    for name in names:
        if not (card := read_card(name)):
            continue
        if is_taken(name):
            yield card
        elif tell and card.is_here and card == read_card(name) and (stale := claim(name)):
            stale.close()
            tell(card.obituary)


def _folder() -> Path:
    return Folders.locate().data / "instances"


def _path(name: str, kind: str) -> Path:
    return _folder() / f"{name}.{kind}"
