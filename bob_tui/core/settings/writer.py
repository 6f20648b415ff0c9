"""Changes config.toml and nothing else in it: comments, order and spelling stay.

Each change reads the file anew, and is checked as a whole before it replaces the file.
"""

import codecs
import errno
import os
import stat
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic.alias_generators import to_camel
from tomlkit.exceptions import TOMLKitError

from bob_tui.core.atomic import write_bytes
from bob_tui.core.disk_faults import NO_ROOM
from bob_tui.core.errors import ToolError, UsageError
from bob_tui.core.locks import sole_writer
from bob_tui.core.settings.document import Address, Document
from bob_tui.core.settings.folders import make_private
from bob_tui.core.settings.loader import check_values, read_values
from bob_tui.core.settings.spelling import Location
from bob_tui.core.settings.ui import fold
from bob_tui.core.wording import home_relative


class ConfigEdit:
    """Names are the settings model's own. A value of None removes its setting."""

    def __init__(self, document: Document) -> None:
        self._document = document

    def get(self, location: Location) -> Any:
        return self._find(location)[1]

    def set(self, location: Location, value: Any) -> None:
        address, before = self._find(location)
        if before != value:
            self._document.set(address, value)

    def locate(self, location: Sequence[str], name: str) -> Location | None:
        """Where the table of that name is in a list such as `models`, if the file has it."""
        for index in range(len(self.get(location) or ())):
            if self.get((*location, index, "name")).strip().casefold() == name.casefold():
                return (*location, index)
        return None

    def put_entry(self, location: Sequence[str], name: str, values: Mapping[str, Any]) -> None:
        """Change the given values of the named entry, which is added if it is missing."""
        if entry := self.locate(location, name):
            for field, value in values.items():
                self.set((*entry, field), value)
            return
        address, entries = self._find(location)
        if entries == []:  # makes way for [[tables]]
            self.set(location, None)
        given = {to_camel(field): value for field, value in values.items() if value is not None}
        self._document.append(address, {"name": name, **given})

    def remove_entry(self, location: Sequence[str], name: str) -> None:
        if entry := self.locate(location, name):
            self.set(entry, None)

    def _find(self, location: Location) -> tuple[Address, Any]:
        address: Address = ()
        value: Any = self._document.values
        for step in location:
            if isinstance(step, int):
                value = value[step]
            else:
                step = next((key for key in value or () if fold(key) == fold(step)), to_camel(step))
                value = (value or {}).get(step)
            address = (*address, step)
        return address, value


@contextmanager
def edit_config(path: Path) -> Iterator[ConfigEdit]:
    """Raises `UsageError`, and writes nothing, when the result would not load."""
    shown = home_relative(path)
    try:
        # The lock is on the folder: the file gets replaced, and people keep that folder in git.
        with sole_writer(make_private(path.parent), shown):
            check_values(read_values(path), path)
            before = _read_writable(path)
            document = Document(
                before.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
            )
            unchanged = document.text
            yield ConfigEdit(document)
            check_values(document.values, path)
            if document.text != unchanged:
                write_bytes(path.resolve(), _encode_like(before, document.text), private=True)
    except OSError as error:
        fix = "make it writable, or set BOB_HOME to a folder that you can write"
        if error.errno in NO_ROOM:
            fix = "it is as it was, so free some space and try again"
        raise UsageError(f"Cannot write {shown} ({error.strerror}); {fix}.") from None
    except (TOMLKitError, tomllib.TOMLDecodeError):
        raise UsageError(f"BOB cannot make this change in {shown}; make it by hand.") from None
    except ToolError as error:
        raise UsageError(str(error)) from None


def _read_writable(path: Path) -> bytes:
    if not path.exists():
        return b""
    # The rename that saves the file would pay no heed to its mode.
    if not (os.access(path, os.W_OK) and path.stat().st_mode & stat.S_IWUSR):
        raise PermissionError(errno.EACCES, "it is read-only")
    return path.read_bytes()


def _encode_like(before: bytes, text: str) -> bytes:
    mark = codecs.BOM_UTF8 if before.startswith(codecs.BOM_UTF8) else b""
    return mark + (text.replace("\n", "\r\n") if b"\r\n" in before else text).encode()
