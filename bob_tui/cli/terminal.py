"""What must be known of the terminal before the first paint, so it imports next to nothing."""

import codecs
import locale
import os
import sys
from contextlib import suppress

SCREEN = 1
"""A chat draws on stdout, so that stderr may go to a file."""


def has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())


def has_screen() -> bool:
    return has_terminal() and os.environ.get("TERM", "").lower() not in ("dumb", "unknown")


def await_foreground() -> None:
    """A job that was started with & stops here until fg, before it has touched anything."""
    import termios  # which Windows lacks

    with suppress(termios.error):
        termios.tcdrain(0)


def is_in_foreground() -> bool:
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:  # it is not the controlling one, so no other job can have it
        return True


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
