"""Each kind of screen comes back from any size as it was, and stays usable when small."""

from types import SimpleNamespace

import pytest

from bob_tui.app import BobApp
from bob_tui.widgets import activity
from bob_tui.widgets.render import sub_agents
from tests.screens import test_pane_snapshots as panes
from tests.screens import test_snapshots as main
from tests.support import inbox
from tests.support.scenes import CHAT, SCENES, Replies, play, rest

SIZES = [(40, 10), (12, 4), (1, 1), (200, 3), (3, 60)]
KINDS = {
    **{name: SCENES[name] for name in ("focus-long-pane", "palette-own", "context", "profile")},
    **{name: SCENES[name] for name in ("search-in-output", "setting-lines", "terminal-output")},
    "help": (CHAT, ["f1"]),
    "details": (CHAT, ["ctrl+o"]),
    "undo": (main.CHANGED, ["/undo"]),
    "changes": (main.CHANGED, ["f2", "down"]),
    "approval": (main.asking(main.DISPUTED), []),
    "todos": (panes.WORKING, ["f3"]),
    "agents": (panes.WORKING, ["f4"]),
    "agent": (panes.WORKING, ["f4", "enter"]),
}


@pytest.fixture(autouse=True)
def still_clocks(monkeypatch):
    monkeypatch.setattr(activity, "time", SimpleNamespace(monotonic=lambda: 0))
    monkeypatch.setattr(sub_agents, "now_ms", lambda: panes.NOW)


def shown(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


@pytest.mark.parametrize("kind", KINDS)
async def test_a_screen_survives_tiny_sizes(kind):
    snapshot, steps = KINDS[kind]
    client = Replies([snapshot])
    app = BobApp(client)
    async with app.run_test(size=(80, 24)) as pilot:
        await play(pilot, client, steps)
        before = shown(app)
        for size in (*SIZES, (80, 24)):
            await pilot.resize_terminal(*size)
            await rest(pilot, client)
        # A match that had to be brought back into view need not be on the same row.
        assert "1 failed, 4 passed" in shown(app) if "search" in kind else shown(app) == before


async def test_the_undo_preview_shows_its_effect_diff_and_keys_at_40_by_10():
    client = Replies([main.CHANGED])
    app = BobApp(client)
    async with app.run_test(size=(40, 10)) as pilot:
        await play(pilot, client, ["/undo"])
        needed = ["1 conflict", "1 not covered", "total.py", "Enter take back", "x untick", "Esc"]
        assert [text for text in needed if text not in shown(app)] == []
        assert app.screen.view.size.height >= 2
        await play(pilot, client, ["x", "tab"])
        assert "1 file  !" in shown(app)


@pytest.mark.parametrize(("kind", "keys"), [("approval", "y apply anyway"), ("profile", "Enter")])
async def test_a_question_keeps_its_keys_at_40_by_10(kind, keys):
    snapshot, steps = KINDS[kind]
    client = Replies([snapshot])
    async with BobApp(client).run_test(size=(40, 10)) as pilot:
        await play(pilot, client, steps)
        assert keys in shown(pilot.app)


async def test_the_branch_diff_keeps_the_current_finding_in_view():
    desk = inbox.Desk(branch="search")
    app = BobApp(desk)
    async with app.run_test(size=(140, 40)) as pilot:
        await inbox.press(pilot, desk, "f5", "end", "up", "v")
        view = app.screen.view
        title = view.findings[view.current].title
        for size in [(140, 12), (80, 24), (40, 10), (1, 1), (140, 40)]:
            await pilot.resize_terminal(*size)
            await inbox.rest(pilot, desk)
            assert size == (1, 1) or title[:12] in shown(app), size
        await inbox.press(pilot, desk, "escape")
        for size in [*SIZES[::-1], (80, 24)]:
            await pilot.resize_terminal(*size)
            await inbox.rest(pilot, desk)
        assert title in shown(app)
