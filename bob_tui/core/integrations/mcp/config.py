"""Reads the mcp.json files, as other programs write them and as people save them."""

import hashlib
import json
import shlex
import stat
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from bob_tui.core.errors import UsageError
from bob_tui.core.frozen import frozen
from bob_tui.core.integrations.mcp.files import PROJECT_FILES
from bob_tui.core.settings.jsonc import parse_jsonc
from bob_tui.core.settings.spelling import dotted, explain, nearest
from bob_tui.core.settings.ui import fold, is_off
from bob_tui.core.wording import cause_of, home_relative

FILE_BYTES = 100_000
_LISTS = ("mcpservers", "servers")
_SYNONYMS = {"serverurl": "url", "httpurl": "url", "transport": "type"}
_OTHER_WORDS = {"arguments": "args", "environment": "env", "uri": "url"}
_SLIP_LIKENESS = 0.8  # other programs' fields, such as disabledTools, stay below it


def _kind(value: object) -> str:
    kind = fold(str(value))
    return "http" if kind == "streamablehttp" else kind


def _trimmed(value: object) -> object:
    return value.strip() if isinstance(value, str) else value


def _as_typed(value: object) -> object:
    return json.dumps(value) if isinstance(value, bool | int | float) else value


def _without_nulls(table: object) -> object:
    return {k: v for k, v in table.items() if v is not None} if isinstance(table, dict) else table


Word = Annotated[str, BeforeValidator(_as_typed)]
Words = Annotated[dict[str, Word], BeforeValidator(_without_nulls)]


class Entry(BaseModel):
    """Other programs' own fields are passed over."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    type: Annotated[Literal["", "stdio", "http", "sse"], BeforeValidator(_kind)] = ""
    command: str = ""
    args: list[Word] = []
    env: Words = {}
    env_file: str = ""
    cwd: str = ""
    url: str = ""
    headers: Words = {}
    disabled: Annotated[bool, BeforeValidator(_trimmed)] = False

    @property
    def is_remote(self) -> bool:
        return self.type != "stdio" if self.type else not self.command.strip()

    def lines(self) -> tuple[str, ...]:
        if self.is_remote:
            return (self.url, *(f"{name}: {text}" for name, text in self.headers.items()))
        places = {"in the folder": self.cwd, "with the variables of": self.env_file}
        return (
            shlex.join([self.command.strip(), *self.args]),
            *(f"{name}={text}" for name, text in self.env.items()),
            *(f"{what} {place}" for what, place in places.items() if place),
        )


_FIELDS = {fold(name): name for name in Entry.model_fields} | _SYNONYMS


@frozen
class ServerConfig:
    name: str
    source: str
    is_projects: bool
    entry: Entry
    problem: str = ""
    slips: tuple[str, ...] = ()
    """Warnings about fields that are passed over, and look like one of BOB's."""

    @property
    def key(self) -> str:
        """Stored answers are filed under it, so it counts only what the entry sets."""
        facts = [self.name, self.source, self.problem, self.entry.model_dump(exclude_defaults=True)]
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:32]


def read_configs(
    own: Path, project: Path | None, before: Sequence[ServerConfig] = ()
) -> tuple[list[ServerConfig], list[str]]:
    """The servers, those with the better right to a name first, and warnings about the files.

    A file that has become unreadable keeps those that it had `before`.
    """
    files = {project / name: name for name in PROJECT_FILES} if project else {}
    files[own] = home_relative(own)
    configs: list[ServerConfig] = []
    problems: list[str] = []
    for path, source in files.items():
        try:
            configs += (found := _configs_in(_read(path), source, path != own))
            problems += (slip for config in found for slip in config.slips)
        except UsageError as why:
            configs += (kept := [config for config in before if config.source == source])
            stay = " Its servers stay as they were." * bool(kept)
            problems.append(f"{source} is skipped: {why}.{stay}")
    return configs, problems


def _read(path: Path) -> bytes:
    try:
        facts = path.stat()
        if not stat.S_ISREG(facts.st_mode):
            raise UsageError("it is not a file; replace or remove it")
        if facts.st_size > FILE_BYTES:
            raise UsageError("it is over the limit of 100 KB; shorten it")
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return b""
    except OSError as error:
        raise UsageError(cause_of(error).lower()) from None


@lru_cache(maxsize=6)  # the files are looked at before each turn, and json5 is slow
def _configs_in(data: bytes, source: str, is_projects: bool) -> tuple[ServerConfig, ...]:
    configs: dict[str, ServerConfig] = {}
    for written, values in _entries(parse_jsonc(data)):
        name = "-".join(written.split())
        if not (name and name.isprintable()):
            raise UsageError("a server has no usable name; give it one")
        if name.casefold() in configs:
            raise UsageError(f'two servers are named "{name}"; rename one')
        entry, problem = _entry(values)
        problem = problem and f"In {source}, {problem}"
        slips = tuple(
            f'Ignored {field} of "{name}" in {source}: unknown field. Did you mean {meant}?'
            for field, meant in _slips(values)
        )
        configs[name.casefold()] = ServerConfig(name, source, is_projects, entry, problem, slips)
    return tuple(configs.values())


def _entries(document: Any) -> Iterator[tuple[str, Any]]:
    is_table = isinstance(document, dict)
    lists = [value for key, value in document.items() if fold(key) in _LISTS] if is_table else []
    if (document and not lists) or not all(isinstance(servers, dict) for servers in lists):
        raise UsageError('it should read {"mcpServers": {"NAME": {"command": …}}}')
    for servers in lists:
        yield from servers.items()


def _slips(values: Any) -> Iterator[tuple[str, str]]:
    known = _FIELDS | _OTHER_WORDS
    for written in values if isinstance(values, dict) else ():
        if fold(written) not in _FIELDS and (near := nearest(written, known, _SLIP_LIKENESS)):
            yield written, dotted((known[near],))


def _entry(values: Any) -> tuple[Entry, str]:
    if not isinstance(values, dict):
        return Entry(), "its entry should be an object with a command or a url."
    given = {_FIELDS.get(fold(k), k): v for k, v in values.items() if v is not None}
    if any(fold(key) == "enabled" and is_off(value) for key, value in values.items()):
        given["disabled"] = True
    try:
        entry = Entry.model_validate(given)
    except ValidationError as error:
        return Entry(), explain(error)
    if not (entry.url if entry.is_remote else entry.command).strip():
        needed = {"": "a command or a url", "stdio": "a command"}.get(entry.type, "a url")
        return entry, f"its entry needs {needed}."
    return entry, ""
