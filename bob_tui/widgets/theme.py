"""Every colour. Each is chosen to stay itself when reduced to the 256 that ssh usually gets."""

from rich.style import Style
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

base = Style(color=TEXT, bgcolor=BACKGROUND)
panel = Style(bgcolor=PANEL)
selected = Style(color="#ffffff", bgcolor=SELECTION)
cursor_row = Style(bgcolor="#33373f")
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
added_line = Style(bgcolor="#16301f")
added_word = Style(color="#ffffff", bgcolor="#1f7a2e", bold=True)
removed_line = Style(bgcolor="#3a1b1f")
removed_word = Style(color="#ffffff", bgcolor="#8f2a2e", bold=True)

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
        "text-muted": FAINT,
    },
)
