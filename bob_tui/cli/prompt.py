"""The prompt of `bob run`: its arguments, then whatever is piped in."""

import select
import sys

from bob_tui.cli.console import say
from bob_tui.core.commands import SubmitPrompt
from bob_tui.core.errors import UsageError
from bob_tui.core.limits import PROMPT_BYTES, PROMPT_TOO_LARGE, prompt_fits
from bob_tui.core.sanitise import well_formed

SILENCE_SECONDS = 3


def gather_prompt(words: list[str]) -> SubmitPrompt:
    text, piped = well_formed(" ".join(words)), _read_piped()
    prompt = "\n\n".join(part for part in (text, piped) if part.strip())
    if not prompt:
        raise UsageError('There is no prompt; give one, as in: bob run "explain main.py"')
    if not prompt_fits(prompt):
        raise UsageError(PROMPT_TOO_LARGE)
    return SubmitPrompt(text, piped=piped)


def _read_piped() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    data, warned = bytearray(), False
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as stdin:
        while len(data) <= PROMPT_BYTES:
            if not warned and not select.select([stdin], [], [], SILENCE_SECONDS)[0]:
                say("BOB is waiting for piped input; close the pipe, or run with </dev/null.")
                warned = True
            if not (chunk := stdin.read(1 << 16)):
                return data.decode("utf-8-sig", "replace")
            data += chunk
    raise UsageError(PROMPT_TOO_LARGE)
