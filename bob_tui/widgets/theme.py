"""The colours that widgets draw with: the dark theme's.

Each also names a role. Other themes replace them on the way to the terminal (`cli/colours.py`), so
no two may be equal, and whatever is drawn can be cached across a change of theme.
"""

from rich.style import Style
from rich.terminal_theme import TerminalTheme
from textual.color import Color
from textual.theme import Theme

BACKGROUND = "#15171b"
PANEL = "#22252a"
RULE = "#444851"
FAINT = "#767b86"
MUTED = "#9a9fab"
TEXT = "#dcdee2"
BLUE = "#7aa8f7"
CYAN = "#72c8d8"
GREEN = "#8ccf7e"
YELLOW = "#e5c07b"
ORANGE = "#e8a06c"
RED = "#f7706f"
PURPLE = "#c49bf0"
SELECTION = "#2f4a78"
BRIGHT = "#ffffff"
CURSOR_ROW = "#33373f"
ADDED_LINE = "#16301f"
ADDED_WORD = "#1f7a2e"
REMOVED_LINE = "#3a1b1f"
REMOVED_WORD = "#8f2a2e"
VEIL = 0.7
"""How much of the background lies over a screen that is behind a dialog."""

base = Style(color=TEXT, bgcolor=BACKGROUND)
panel = Style(bgcolor=PANEL)
selected = Style(color=BRIGHT, bgcolor=SELECTION)
cursor_row = Style(bgcolor=CURSOR_ROW)
strong = Style(bold=True)
muted = Style(color=MUTED)
faint = Style(color=FAINT)
rule = Style(color=RULE)
accent = Style(color=BLUE)
key = Style(color=BLUE, bold=True)
asker = Style(color=PURPLE, bold=True)
good = Style(color=GREEN)
warning = Style(color=YELLOW)
bad = Style(color=RED)
inline_code = Style(color=CYAN)
badge = Style(color=BACKGROUND, bgcolor=BLUE, bold=True)
added_line = Style(bgcolor=ADDED_LINE)
added_word = Style(color=BRIGHT, bgcolor=ADDED_WORD, bold=True)
removed_line = Style(bgcolor=REMOVED_LINE)
removed_word = Style(color=BRIGHT, bgcolor=REMOVED_WORD, bold=True)

THEME = Theme(
    name="bob",
    primary=BLUE,
    accent=BLUE,
    foreground=TEXT,
    background=BACKGROUND,
    surface=BACKGROUND,
    panel=PANEL,
    success=GREEN,
    warning=YELLOW,
    error=RED,
    variables={
        "border-blurred": RULE,
        "input-selection-background": SELECTION,
        "input-selection-foreground": BRIGHT,
        "screen-selection-background": SELECTION,
        "screen-selection-foreground": BRIGHT,
        "text-muted": FAINT,
        "veil": f"{BACKGROUND} {VEIL:.0%}",
    },
)

# What the sixteen colours in a command's output become.
_HUES = (RED, GREEN, YELLOW, BLUE, PURPLE, CYAN)
OUTPUT_COLOURS = TerminalTheme(
    Color.parse(BACKGROUND).rgb,
    Color.parse(TEXT).rgb,
    [Color.parse(colour).rgb for colour in (BACKGROUND, *_HUES, TEXT)],
    [Color.parse(colour).rgb for colour in (FAINT, *_HUES, BRIGHT)],
)
