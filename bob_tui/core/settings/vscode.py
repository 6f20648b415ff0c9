"""Finds and reads the settings.json in which VS Code keeps its BOB extension's settings."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs

from bob_tui.core.errors import UsageError
from bob_tui.core.settings.jsonc import parse_jsonc
from bob_tui.core.wording import cause_of, home_relative

MAX_BYTES = 1_000_000

_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Code - OSS")
_FLATPAKS = ("com.visualstudio.code/config/Code", "com.vscodium.codium/config/VSCodium")
_SERVERS = (".vscode-server", ".vscode-server-insiders", ".vscodium-server")


def find_settings_files() -> list[Path]:
    """Those with settings of BOB's. Never a workspace's, which may be a stranger's."""
    return [path for path in _usual_places() if _mentions_bob(path)]


def read_settings_file(path: Path) -> dict[str, Any]:
    try:
        document = parse_jsonc(_read(path), allow_duplicates=True)
    except OSError as error:
        shown = home_relative(path)
        raise UsageError(f"Cannot read {shown} ({cause_of(error)}); check the path.") from None
    except UsageError as why:
        raise UsageError(f"Cannot import {home_relative(path)}: {why}.") from None
    match document:
        case {"folders": list(), "settings": dict(settings)}:  # a .code-workspace file
            return settings
        case dict():
            return document
    raise UsageError(f"{home_relative(path)} holds no settings; name a settings.json.")


def _usual_places() -> Iterator[Path]:
    home = Path.home()
    # On macOS, VS Code pays no heed to XDG_CONFIG_HOME.
    for folder in dict.fromkeys(
        (platformdirs.user_config_path(), home / "Library/Application Support")
    ):
        yield from (folder / editor / "User/settings.json" for editor in _EDITORS)
    yield from (home / ".var/app" / flatpak / "User/settings.json" for flatpak in _FLATPAKS)
    yield from (home / server / "data/Machine/settings.json" for server in _SERVERS)


def _mentions_bob(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return bool(re.search(rb'(?i)"bob[."]', file.read(MAX_BYTES)))
    return False


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise UsageError("it is over the limit of 1 MB; copy its bob.* settings to a new file")
    return data
