"""The entry point. It imports as little as it can before a chat's draft box is on screen."""

import atexit
import gc
import sys
from contextlib import ExitStack

from bob_tui.cli.terminal import has_screen

# With these alone a chat is sure to open, so its box need not wait for the parser.
_CHAT_SWITCHES = ("--trust", "--auto-approve")
# Nearly all that a start makes is there to stay. Yet no scan may hold a key up.
_GC_THRESHOLDS = (10_000, 1, 50)
_SWITCH_SECONDS = 0.001


def main(argv: list[str] | None = None) -> int:
    if sys.platform == "win32":
        from bob_tui.cli import console

        console.say("BOB does not run on Windows itself; use it inside WSL.")
        return console.USAGE
    from bob_tui.cli import signals, streams  # which need what Windows lacks

    streams.prepare()
    _tune_python()
    try:
        with signals.interrupting(), ExitStack() as cleanup:
            cleanup.callback(streams.finish)  # also after --help, which exits
            return _run(sys.argv[1:] if argv is None else argv, cleanup)
    except (Exception, KeyboardInterrupt) as error:
        from bob_tui.cli.dispatch import report

        return report(error)


def _tune_python() -> None:
    gc.set_threshold(*_GC_THRESHOLDS)
    atexit.register(gc.freeze)  # or the end would scan every module
    # httpx would load Rich, Click and Pygments for a command line of its own.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    sys.setswitchinterval(_SWITCH_SECONDS)  # a key passes three threads, and waits at each


def _run(words: list[str], cleanup: ExitStack) -> int:
    waiter = early = None
    flags = words[1:] if words[:1] == ["chat"] else words
    if all(flag in _CHAT_SWITCHES for flag in flags) and has_screen():
        from bob_tui.cli.early_draft import EarlyDraft
        from bob_tui.cli.waiter import Waiter

        waiter, early = Waiter(), EarlyDraft()
        cleanup.callback(early.close)
    from bob_tui.cli.arguments import parse

    arguments = parse(words)
    from bob_tui.cli.dispatch import dispatch

    return dispatch(arguments, waiter, early)
