"""Turns an entry into what is really run or called, with its variables filled in. It blocks."""

import os
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from dotenv import dotenv_values
from pydantic import TypeAdapter, ValidationError

from bob_tui.core import redaction
from bob_tui.core.errors import UsageError
from bob_tui.core.frozen import frozen
from bob_tui.core.integrations.access import Access
from bob_tui.core.integrations.mcp.config import Entry
from bob_tui.core.settings.values import Endpoint
from bob_tui.core.wording import cause_of

_VARIABLE = re.compile(r"\$\{(?:(env|input):)?([^${}:]+)(?::-([^}]*))?\}")
_SECRET_NAME = re.compile(r"key|token|secret|passw|auth", re.IGNORECASE)
# A server gets none of the user's keys unless its entry names them.
_INHERITED = re.compile(
    r"HOME|LOGNAME|PATH|SHELL|TERM|USER|LANG|LC_\w+|TZ|TMPDIR|XDG_\w+|DISPLAY|BOB_HOME"
    r"|(?i:(https?|no)_proxy)|SSL_CERT_(FILE|DIR)|\w+_CA_BUNDLE|NODE_EXTRA_CA_CERTS"
)


@frozen
class Program:
    argv: list[str]
    cwd: Path
    env: dict[str, str] = field(repr=False)


@dataclass(frozen=True, repr=False)
class Remote:
    url: str
    headers: dict[str, str]
    is_sse: bool


@frozen
class Launcher:
    access: Access
    root: Path

    def resolve(self, entry: Entry) -> Program | Remote:
        return self._remote(entry) if entry.is_remote else self._program(entry)

    def _remote(self, entry: Entry) -> Remote:
        try:
            url: str = TypeAdapter(Endpoint).validate_python(self._fill(entry.url).strip())
        except ValidationError:
            raise UsageError("Its url should be one such as https://example.org/mcp.") from None
        headers = {name: text.strip() for name, text in self._table(entry.headers).items()}
        for name, text in headers.items():
            if not (f"{name}{text}".isascii() and f"{name}{text}".isprintable()):
                raise UsageError(f"Its header {name} should hold only printable ASCII.")
        return Remote(url, headers, entry.type == "sse")

    def _program(self, entry: Entry) -> Program:
        outer = self.access.network.subprocess_environment()
        env = {name: text for name, text in outer.items() if _INHERITED.fullmatch(name)}
        if entry.env_file.strip():
            env |= self._from_file(self._path(entry.env_file))
        cwd = self._path(entry.cwd)
        if not cwd.is_dir():
            raise UsageError(f"Its folder {cwd} does not exist; correct cwd.")
        command = os.path.expanduser(self._fill(entry.command).strip())  # noqa: PTH111  pathlib's raises on ~typo
        return Program([command, *map(self._fill, entry.args)], cwd, env | self._table(entry.env))

    def _path(self, written: str) -> Path:
        return self.root / os.path.expanduser(self._fill(written).strip())  # noqa: PTH111

    def _from_file(self, path: Path) -> dict[str, str]:
        try:
            with path.open(encoding="utf-8-sig") as file:
                values = dotenv_values(stream=file, interpolate=False)
        except (OSError, ValueError) as error:
            raise UsageError(f"Cannot read its envFile {path} ({cause_of(error)}).") from None
        return {name: _noted(name, text) for name, text in values.items() if text is not None}

    def _table(self, table: dict[str, str]) -> dict[str, str]:
        return {name.strip(): _noted(name, self._fill(text)) for name, text in table.items()}

    def _fill(self, text: str) -> str:
        return _VARIABLE.sub(self._value, text)

    def _value(self, found: re.Match[str]) -> str:
        kind, name, default = found[1], found[2].strip(), found[3]
        folders = {"workspaceFolder": self.root, "userHome": Path.home()}
        if name in folders and not kind:
            return str(folders[name])
        if value := os.environ.get(name, ""):
            return _noted(name, value)
        if default is not None:
            return default
        if kind != "env" and (value := self.access.secrets.get(name)):
            return value
        if name in os.environ:
            return ""
        storing = f", or store it with `bob secret set {shlex.quote(name)}`" * (kind != "env")
        raise UsageError(f"{found[0]} has no value; set the variable {name}{storing}.")


def _noted(name: str, value: str) -> str:
    """Servers print their settings, and their errors quote headers."""
    if _SECRET_NAME.search(name) and not value.startswith(("/", "http")):
        redaction.remember(value.strip().rpartition(" ")[2])
    return value
