"""What the environment says about the terminal."""

import codecs
import locale
import os
import sys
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


def terminal_encoding() -> str:
    """By the locale's name, as one that ssh has passed on is often not installed here."""
    names = {name: os.environ.get(name, "") for name in ("LC_ALL", "LC_CTYPE", "LANG")}
    if sys.flags.utf8_mode and names["LC_CTYPE"] in ("C.UTF-8", "C.utf8", "UTF-8"):
        del names["LC_CTYPE"]  # Python has set it in place of the C locale
    name = next(filter(None, names.values()), "C.UTF-8").partition("@")[0]
    if name in ("C", "POSIX"):
        return "ascii"
    try:
        return codecs.lookup(name.partition(".")[2] or locale.getencoding()).name
    except LookupError:
        return "ascii"


def background_is_light() -> bool | None:
    """Some terminals set COLORFGBG, which ends with the number of the background's colour."""
    number = os.environ.get("COLORFGBG", "").rpartition(";")[2]
    return number in ("7", "15") if number.isdecimal() else None
