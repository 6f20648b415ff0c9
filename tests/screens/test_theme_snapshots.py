"""The main screens in the other themes, as the terminal gets them. The rest show the dark one."""

import io

import pytest
from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from tests.screens.test_pane_snapshots import WORKING, LongWork
from tests.screens.test_snapshots import EDITING, Recording
from tests.support.colours import as_shown
from tests.support.headless import at_both_sizes, looks_as_before, new_app
from tests.support.inbox import Desk

# Stands for the user's own colours: GNOME's Tango, on its dark grey.
TANGO = TerminalTheme(
    (46, 52, 54),
    (211, 215, 207),
    [
        tuple(bytes.fromhex(c))
        for c in ["2e3436", "cc0000", "4e9a06", "c4a000", "3465a4", "75507b", "06989a", "d3d7cf"]
    ],
    [
        tuple(bytes.fromhex(c))
        for c in ["555753", "ef2929", "8ae234", "fce94f", "729fcf", "ad7fa8", "34e2e2", "eeeeec"]
    ],
)
CLIENTS = {
    "panes": lambda: LongWork([WORKING]),
    "edit": lambda: Recording([EDITING]),
    "cards": Desk,
}


def screenshot(app, name):
    console = Console(file=io.StringIO(), width=app.size.width, record=True)
    for strip in app.screen._compositor.render_strips():
        console.print(Text().join(as_shown(text, style, name, "true") for text, style, _ in strip))
    return console.export_svg(title=f"BOB, {name}", theme=TANGO)


@at_both_sizes
@pytest.mark.parametrize("name", ["light", "high-contrast", "terminal"])
@pytest.mark.parametrize("scene", CLIENTS)
def test_screen(snap_compare, scene, name, size):
    app = new_app(CLIENTS[scene]())
    app.export_screenshot = lambda **_: screenshot(app, name)
    assert looks_as_before(snap_compare, app, ["f5", "end", "up"] * (scene == "cards"), size)
