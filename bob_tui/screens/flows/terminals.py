"""The model's terminals: what runs in them, and stopping it."""

from functools import partial

from bob_tui.core import queries
from bob_tui.core.state import TerminalInfo
from bob_tui.screens.dialog import Dialog
from bob_tui.screens.reader import OutputViewer
from bob_tui.widgets.question import Option, Question

_KEYS = {"enter": "output", "tab": "stop", "delete": "close"}


async def show_terminals(dialog: Dialog) -> None:
    name = ""
    while terminals := await dialog.client.query(queries.ListTerminals()):
        options = [
            Option(t.name, t.name, t.command, f"In {t.folder}", _state(t)) for t in terminals
        ]
        name, key = await dialog.browse(Question("Terminals", options=options, start=name), _KEYS)
        if key == "enter":
            fetch = partial(dialog.client.query, queries.GetTerminalOutput(name))
            dialog.next_screen = OutputViewer(name, fetch)
            return
        await dialog.client.query(queries.StopTerminal(name, close=key == "delete"))


def _state(terminal: TerminalInfo) -> str:
    if terminal.running:
        return "● running"
    if terminal.exit_code is None:
        return "idle"
    return "stopped" if terminal.exit_code < 0 else f"exit {terminal.exit_code}"
