"""What each theme puts in place of the colours of `theme.py`."""

from collections.abc import Mapping

from bob_tui.core.frozen import frozen
from bob_tui.widgets import theme

# Light, then high contrast. The shades stay apart when reduced to the 256 that ssh usually gets.
_OTHERS = {
    theme.BACKGROUND: ("#ffffff", "#000000"),
    theme.PANEL: ("#eeeeee", "#1c1c1c"),
    theme.CURSOR_ROW: ("#dadada", "#3a3a3a"),
    theme.SELECTION: ("#afd7ff", "#0000d7"),
    theme.ADDED_LINE: ("#dcfbdc", "#003200"),
    theme.ADDED_WORD: ("#87d787", "#87ff87"),
    theme.REMOVED_LINE: ("#ffe2e2", "#460000"),
    theme.REMOVED_WORD: ("#ffa5a5", "#ffafaf"),
    theme.RULE: ("#b2b2b2", "#bcbcbc"),
    theme.FAINT: ("#6c6f76", "#c6c6c6"),
    theme.MUTED: ("#53565d", "#dadada"),
    theme.TEXT: ("#202226", "#ffffff"),
    theme.BRIGHT: ("#000000", "#ffffff"),
    theme.BLUE: ("#0a55c4", "#87d7ff"),
    theme.CYAN: ("#00687f", "#5fffff"),
    theme.GREEN: ("#156c25", "#87ff87"),
    theme.YELLOW: ("#835c00", "#ffff5f"),
    theme.ORANGE: ("#a84300", "#ffd787"),
    theme.RED: ("#bd1a22", "#ff9c9c"),
    theme.PURPLE: ("#7a2fbd", "#ffafff"),
}


@frozen
class Palette:
    colours: Mapping[str, str]
    least_contrast: float = 4.5
    """Of text against what lies beneath it, as WCAG measures it."""


PALETTES = {
    "dark": Palette({role: role for role in _OTHERS}),
    "light": Palette({role: light for role, (light, _) in _OTHERS.items()}),
    "high-contrast": Palette({role: high for role, (_, high) in _OTHERS.items()}, 7),
}
