"""Changes config.toml and nothing else in it: comments, order and spelling stay.

Each change reads the file anew, and is checked as a whole before it replaces the file.
"""

import codecs
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit
from pydantic.alias_generators import to_camel
from tomlkit.items import AoT, Array, Item

from bob_tui.core.atomic import write_bytes
from bob_tui.core.errors import ToolError, UsageError
from bob_tui.core.settings.folders import make_private
from bob_tui.core.settings.loader import check_values, fold, read_values
from bob_tui.core.wording import home_relative


class ConfigEdit:
    """Names are the settings model's own. A value of None removes its setting."""

    def __init__(self, document: tomlkit.TOMLDocument) -> None:
        self._document = document

    def get(self, location: Sequence[str]) -> Any:
        value: Any = self._document
        for name in location:
            value = value.get(_as_written(value, name)) if value is not None else None
        return value

    def set(self, location: Sequence[str], value: Any) -> None:
        if value is None and self.get(location) is None:
            return
        table: Any = self._document
        for name in location[:-1]:
            name = _as_written(table, name)
            if name not in table:
                table[name] = tomlkit.table()
            table = table[name]
        _assign(table, location[-1], value)

    def entry(self, location: Sequence[str], name: str) -> Any:
        """The table of that name in a list such as `models`, if the file has it."""
        entries, wanted = self.get(location) or (), name.casefold()
        return next((e for e in entries if _name_of(e) == wanted), None)

    def put_entry(self, location: Sequence[str], name: str, values: Mapping[str, Any]) -> None:
        """Change the given values of the named entry, which is added if it is missing."""
        entry = self.entry(location, name)
        if is_new := entry is None:
            if not self.get(location):
                self.set(location, None)
            is_inline = isinstance(self.get(location), Array)
            entry = tomlkit.inline_table() if is_inline else tomlkit.table()
            entry["name"] = name
        for field, value in values.items():
            _assign(entry, field, value)
        if is_new and self.get(location):
            if isinstance(self.get(location), AoT):
                entry.trivia.indent = "\n"
            self.get(location).append(entry)
        elif is_new:
            self.set(location, AoT([entry]))

    def remove_entry(self, location: Sequence[str], name: str) -> None:
        entries = self.get(location) or []
        for index in reversed(range(len(entries))):
            if _name_of(entries[index]) == name.casefold():
                del entries[index]


@contextmanager
def edit_config(path: Path) -> Iterator[ConfigEdit]:
    """Raises `UsageError`, and writes nothing, when the result would not load."""
    check_values(read_values(path), path)
    shown = home_relative(path)
    try:
        before = path.read_bytes() if path.exists() else b""
        document = tomlkit.parse(before.decode("utf-8-sig").replace("\r\n", "\n"))
        yield ConfigEdit(document)
        text = tomlkit.dumps(document)
        check_values(tomllib.loads(text), path)
        if b"\r\n" in before:
            text = text.replace("\n", "\r\n")
        mark = codecs.BOM_UTF8 if before.startswith(codecs.BOM_UTF8) else b""
        make_private(path.parent)
        write_bytes(path.resolve(), mark + text.encode(errors="replace"), private=True)
    except OSError as error:
        raise UsageError(
            f"Cannot write {shown} ({error.strerror}); make it writable, or set BOB_HOME to a "
            "folder that you can write."
        ) from None
    except ToolError as error:
        raise UsageError(str(error)) from None


def _as_written(table: Mapping[str, Any], name: str) -> str:
    return next((key for key in table if fold(key) == fold(name)), to_camel(name))


def _name_of(entry: Mapping[str, Any]) -> str:
    return str(entry.get(_as_written(entry, "name"), "")).strip().casefold()


def _assign(table: Any, name: str, value: Any) -> None:
    key = _as_written(table, name)
    if value is None:
        table.pop(key, None)
    elif table.get(key) != value:
        table[key] = _item(value)


def _item(value: Any) -> Any:
    if isinstance(value, Item):
        return value
    if isinstance(value, dict):
        inline = tomlkit.inline_table()
        inline.update(value)
        return inline
    if isinstance(value, str) and "\n" in value:
        return tomlkit.string(value, multiline=True)
    return value
