"""TOML text that is changed one statement at a time, so that all others stay as they are.

Given a whole file, tomlkit moves tables, and drops a comment along with the table above it.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import tomlkit
from tomlkit.items import Array

Address = tuple[str | int, ...]
"""Keys as they are written, and positions in lists of tables."""

_LONG_STRING = r'"{3}(?:\\.|[^\\])*?"{3,5}' + r"|'{3}.*?'{3,5}"
_STRING = r'"(?:\\.|[^"\\])*"' + r"|'[^']*'"
_TOKEN = re.compile(rf"{_LONG_STRING}|{_STRING}|#[^\n]*|[\[\]{{}}\n]", re.DOTALL)
_KEY = re.compile(rf"\s*\[*((?:{_STRING}|[^=\]])+)")


@dataclass
class _Statement:
    text: str
    table: Address = ()
    key: Address = ()
    """Empty for a table's header, a comment and a blank line."""

    @property
    def is_note(self) -> bool:
        return not (self.table or self.key)

    @property
    def address(self) -> Address:
        return (*self.table, *self.key)


class Document:
    """Takes valid TOML whose lines end in a line feed."""

    def __init__(self, text: str) -> None:
        self._statements: list[_Statement] = []
        self._read(text if text.endswith("\n") or not text else f"{text}\n")

    def set(self, address: Address, value: Any) -> None:
        """None removes what is there. Comments on lines of their own are never removed."""
        holder = self._holder(address)
        if holder and (value is not None or holder.address != address):
            tables, key = _open(holder, address)
            _put(tables[-1], key, value)
            holder.text = tomlkit.dumps(tables[0])
        else:
            self._remove(address)
            if value is not None:
                self._insert(address, value)
        self._save()

    def append(self, address: Address, entry: Mapping[str, Any]) -> None:
        """Add a table to a list of tables."""
        if holder := self._holder(address):
            tables, key = _open(holder, address)
            tables[-1].setdefault(key, tomlkit.array()).append(_item(entry))
            holder.text = tomlkit.dumps(tables[0])
        else:
            lines = "".join(_line((key,), value) for key, value in entry.items())
            self._add_table(f"[[{_dotted(address)}]]\n{lines}", address)
        self._save()

    def _holder(self, address: Address) -> _Statement | None:
        """The statement whose value is at the address, or holds it inline."""
        return next((s for s in self._statements if s.key and _starts(address, s.address)), None)

    def _remove(self, address: Address) -> None:
        kept: list[_Statement] = []
        follows_removal = False
        for statement in self._statements:
            if not statement.is_note and _starts(statement.address, address):
                follows_removal = True
                continue
            has_gap = not kept or kept[-1].text.isspace()
            if not (follows_removal and has_gap and statement.text.isspace()):
                kept.append(statement)
            follows_removal = False
        if follows_removal and kept and kept[-1].text.isspace():
            kept.pop()
        self._statements = kept

    def _insert(self, address: Address, value: Any) -> None:
        statements, table = self._statements, address[:-1]
        for index, last in reversed(list(enumerate(statements))):
            if not last.is_note and _starts(last.address, table) and _starts(table, last.table):
                indent = last.text[: -len(last.text.lstrip())]
                line = indent + _line(address[len(last.table) :], value)
                return statements.insert(index + 1, _Statement(line))
        if table:
            return self._add_table(f"[{_dotted(table)}]\n{_line(address[-1:], value)}")
        # Below the file's opening comments, and above those that belong to its first table.
        end = len(statements)
        index = next((i for i, statement in enumerate(statements) if statement.table), end)
        while 0 < index < end and not statements[index - 1].text.isspace():
            index -= 1
        statements.insert(index, _Statement(_line(address, value) + "\n" * (index < end)))
        return None

    def _add_table(self, text: str, beside: Address = ()) -> None:
        statements = self._statements
        alike = [i + 1 for i, s in enumerate(statements) if beside and _starts(s.table, beside)]
        index = max(alike, default=len(statements))
        end = index
        while end < len(statements) and statements[end].text.lstrip().startswith("#"):
            end += 1
        if end == len(statements) or statements[end].is_note:
            index = end  # these comments head no table, so they belong to the one above
        gap = "\n" if index and not statements[index - 1].text.isspace() else ""
        statements.insert(index, _Statement(gap + text))

    def _save(self) -> None:
        self._read("".join(statement.text for statement in self._statements))

    def _read(self, text: str) -> None:
        self.text, self.values = text, tomllib.loads(text)
        self._statements = list(_statements(text))


def _statements(text: str) -> Iterator[_Statement]:
    table: Address = ()
    lengths: Counter[Address] = Counter()
    for source in _split(text):
        start = source.lstrip()
        if not start or start.startswith("#"):
            yield _Statement(source)
        elif start.startswith("["):
            *parents, name = _key_of(source)
            table = ()
            for parent in parents:
                table = (*table, parent)
                table += (lengths[table] - 1,) if lengths[table] else ()
            table = (*table, name)
            if start.startswith("[["):
                lengths[table] += 1
                table = (*table, lengths[table] - 1)
            yield _Statement(source, table)
        else:
            yield _Statement(source, table, _key_of(source))


def _split(text: str) -> Iterator[str]:
    start = depth = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if token[0] == "\n" and not depth:
            yield text[start : token.end()]
            start = token.end()


def _key_of(source: str) -> Address:
    written = _KEY.match(source)
    assert written
    return _parse_key(written[1])


@lru_cache(maxsize=512)  # each change reads all statements again
def _parse_key(written: str) -> Address:
    key: Address = ()
    table = tomllib.loads(f"{written} = 0")
    while table:
        ((name, table),) = table.items()
        key = (*key, name)
    return key


def _starts(address: Address, start: Address) -> bool:
    return address[: len(start)] == start


def _open(holder: _Statement, address: Address) -> tuple[list[Any], Any]:
    """The tables from the parsed statement down to the address, and the key in the last."""
    *way, key = address[len(holder.table) :]
    tables: list[Any] = [tomlkit.parse(holder.text)]
    for step in way:
        tables.append(tables[-1][step])
    return tables, key


def _put(table: Any, key: Any, value: Any) -> None:
    if value is None:
        del table[key]
    elif isinstance(value, list) and isinstance(items := table.get(key), Array):
        # In place, so that the items which stay keep their comments.
        for index in reversed(range(len(items))):
            if items[index] not in value:
                del items[index]
        for index, item in enumerate(value):
            if index == len(items) or items[index] != item:
                items.insert(index, item)
        while len(items) > len(value):
            del items[len(items) - 1]
    else:
        table[key] = _item(value)


def _line(key: Address, value: Any) -> str:
    return f"{_dotted(key)} = {_item(value).as_string()}\n"


def _dotted(address: Address) -> str:
    return tomlkit.key([part for part in address if isinstance(part, str)]).as_string()


def _item(value: Any) -> Any:
    if isinstance(value, Mapping):
        inline = tomlkit.inline_table()
        inline.update({key: _item(inner) for key, inner in value.items()})
        return inline
    if isinstance(value, str) and "\n" in value and "\r" not in value:
        return tomlkit.string(value, multiline=True)
    return tomlkit.item(value)
