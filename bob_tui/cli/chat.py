"""`bob chat`: settles where the session runs. That may fork, so it comes before Textual."""

from contextlib import closing
from dataclasses import replace

from bob_tui.cli import console
from bob_tui.cli.early_draft import EarlyDraft
from bob_tui.cli.terminal import has_screen, has_terminal
from bob_tui.cli.waiter import Waiter
from bob_tui.core.errors import UsageError
from bob_tui.core.options import SessionOptions


def chat(
    options: SessionOptions,
    flags: list[str],
    waiter: Waiter | None = None,
    *,
    is_plain: bool = False,
    early: EarlyDraft | None = None,
) -> int:
    """`flags` are those of the command line that count only when a session starts."""
    if not (is_plain or has_terminal()):
        raise UsageError(
            "The chat needs a terminal; in a script or a pipe, use bob run or bob --plain."
        )
    if is_plain or not has_screen():
        from bob_tui.cli.lines.start import line_chat

        if not is_plain:
            console.say("This terminal cannot draw a screen, so BOB goes line by line (--plain).")
        return line_chat(options, flags, waiter)
    options = replace(options, can_ask=True)
    if options.instance or options.resume:
        from bob_tui.cli.attaching import attach

        if (code := attach(options, flags)) is not None:
            return code
    waiter = waiter or Waiter()
    with closing(early or EarlyDraft()) as early:
        from bob_tui.cli.own_chat import own_chat

        return own_chat(options, flags, waiter, early)
