"""`bob chat`: settles where the session runs. That may fork, so it comes before Textual."""

import sys
from dataclasses import replace

from bob_tui.cli.waiter import Waiter
from bob_tui.core.errors import UsageError
from bob_tui.core.options import SessionOptions


def has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())


def chat(options: SessionOptions, flags: list[str], waiter: Waiter | None = None) -> int:
    """`flags` are those of the command line that count only when a session starts."""
    if not has_terminal():
        raise UsageError('The chat needs a terminal; in a script or a pipe, use bob run "…".')
    options = replace(options, can_ask=True)
    if options.instance or options.resume:
        from bob_tui.cli.attaching import attach

        if (code := attach(options, flags)) is not None:
            return code
    waiter = waiter or Waiter()
    from bob_tui.cli.own_chat import own_chat

    return own_chat(options, flags, waiter)
