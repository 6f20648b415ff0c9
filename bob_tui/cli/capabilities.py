"""What the environment says about the terminal."""

import os
from typing import Literal

Depth = Literal["none", "16", "256", "true"]

# ssh passes TERM on, but not COLORTERM.
_TRUE_COLOUR_TERMS = ("-direct", "kitty", "ghostty", "alacritty", "wezterm", "foot", "contour")


def colour_depth() -> Depth:
    name = os.environ.get("TERM", "").strip().lower()
    if os.environ.get("NO_COLOR"):
        return "none"
    is_said = os.environ.get("COLORTERM", "").strip().lower() in ("truecolor", "24bit")
    if is_said or name.endswith(_TRUE_COLOUR_TERMS):
        return "true"
    return "256" if "256color" in name else "16"


def erases_in_colour() -> bool:
    """GNU screen does not unless it is told to, and the oldest terminals cannot."""
    name = os.environ.get("TERM", "").strip().lower()
    is_screen = "STY" in os.environ or (name.startswith("screen") and "TMUX" not in os.environ)
    return "-bce" in name or not (is_screen or name.startswith("vt"))


def background_is_light() -> bool | None:
    """Some terminals set COLORFGBG, which ends with the number of the background's colour."""
    number = os.environ.get("COLORFGBG", "").rpartition(";")[2]
    return number in ("7", "15") if number.isdecimal() else None
