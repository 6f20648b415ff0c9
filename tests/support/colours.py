"""Styled text as a theme sends it to the terminal."""

from rich.text import Text

from bob_tui.cli.colours import pen_for


def as_shown(text, style, name, depth):
    codes = ";".join(filter(None, pen_for(style, name, depth)))
    return Text.from_ansi(f"\x1b[{codes}m{text}" if codes else text)
