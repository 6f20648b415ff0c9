"""A quick look at `ui.*` for the first paint, which cannot wait for the settings model.

Whatever is wrong in the file counts as not set here. The loader reports it a moment later.
"""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, get_args

from bob_tui.core.state import Ui

ThemeName = Literal["auto", "dark", "light", "high-contrast", "terminal"]
THEMES: tuple[ThemeName, ...] = get_args(ThemeName)
_OFF = ("0", "off", "f", "false", "n", "no")  # as pydantic reads them


def fold(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()


def is_off(value: object) -> bool:
    return str(value).strip().lower() in _OFF


def find_theme(name: str) -> ThemeName | None:
    return next((theme for theme in THEMES if fold(theme) == fold(name)), None)


def peek_ui(path: Path) -> Ui:
    """Only the theme and the mouse: nothing else shows before the session is there."""
    values: dict[str, Any] = {}
    with suppress(OSError, ValueError, RecursionError):
        text = path.read_text(encoding="utf-8-sig")
        if "theme" in text.lower() or "mouse" in text.lower():
            import tomllib

            values = _folded(_folded(tomllib.loads(text)).get("ui"))
    for variable, value in os.environ.items():
        if value and variable.upper().startswith("BOB_UI__"):
            values[fold(variable.partition("__")[2])] = value
    theme = find_theme(str(values.get("theme"))) or "auto"
    return Ui(theme, mouse=not is_off(values.get("mouse")))


def _folded(table: object) -> dict[str, Any]:
    return {fold(name): value for name, value in table.items()} if isinstance(table, dict) else {}
