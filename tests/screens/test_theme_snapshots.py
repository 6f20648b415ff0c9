"""The main screens in the other themes, as the terminal gets them. The rest show the dark one."""

import io
from types import SimpleNamespace

import pytest
from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from bob_tui.app import BobApp
from bob_tui.widgets import activity
from bob_tui.widgets.pager import Pager
from bob_tui.widgets.render import sub_agents
from tests.screens.test_pane_snapshots import NOW, WORKING, LongWork
from tests.screens.test_snapshots import EDITING, Recording
from tests.support.colours import as_shown
from tests.support.inbox import Desk, press
from tests.support.waiting import until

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


@pytest.mark.parametrize("size", [(80, 24), (140, 40)], ids=["80x24", "140x40"])
@pytest.mark.parametrize("name", ["light", "high-contrast", "terminal"])
@pytest.mark.parametrize("scene", CLIENTS)
def test_screen(snap_compare, monkeypatch, scene, name, size):
    monkeypatch.setattr(activity, "time", SimpleNamespace(monotonic=lambda: 0))
    monkeypatch.setattr(sub_agents, "now_ms", lambda: NOW)
    client = CLIENTS[scene]()
    app = BobApp(client)
    app.export_screenshot = lambda **_: screenshot(app, name)

    def at_rest():
        is_armed = not app.chat.panel or app.chat.panel.grace.is_over
        return client.played and is_armed and all(p.settled for p in app.screen.query(Pager))

    async def play(pilot):
        if scene == "cards":
            await press(pilot, client, "f5", "end", "up")
            return
        for _ in range(2):
            await pilot.pause()
            await until(at_rest)

    assert snap_compare(app, terminal_size=size, run_before=play)
