"""Each kind of screen comes back from any size as it was, and stays usable when small."""

import pytest

from tests.screens import test_pane_snapshots as panes
from tests.screens import test_snapshots as main
from tests.support import inbox
from tests.support.headless import play, resize, running, shown, still_clocks
from tests.support.scenes import CHAT, SCENES, Replies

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
def clocks():
    with still_clocks():
        yield


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.slow
async def test_a_screen_survives_tiny_sizes(kind):
    snapshot, steps = KINDS[kind]
    async with running(Replies([snapshot]), *steps) as app:
        before = shown(app)
        for size in (*SIZES, (80, 24)):
            await resize(app, *size)
        # A match that had to be brought back into view need not be on the same row.
        assert "1 failed, 4 passed" in shown(app) if "search" in kind else shown(app) == before


async def test_the_undo_preview_shows_its_effect_diff_and_keys_at_40_by_10():
    async with running(Replies([main.CHANGED]), "/undo", size=(40, 10)) as app:
        needed = ["1 conflict", "1 not covered", "total.py", "Enter take back", "x untick", "Esc"]
        assert [text for text in needed if text not in shown(app)] == []
        assert app.screen.view.size.height >= 2
        await play(app, "x", "tab")
        assert "1 file  !" in shown(app)


@pytest.mark.parametrize(("kind", "keys"), [("approval", "y apply anyway"), ("profile", "Enter")])
async def test_a_question_keeps_its_keys_at_40_by_10(kind, keys):
    snapshot, steps = KINDS[kind]
    async with running(Replies([snapshot]), *steps, size=(40, 10)) as app:
        assert keys in shown(app)


async def test_the_branch_diff_keeps_the_current_finding_in_view():
    desk = inbox.Desk(branch="search")
    async with running(desk, "f5", "end", "up", "v", size=(140, 40)) as app:
        view = app.screen.view
        title = view.findings[view.current].title
        for size in [(140, 12), (80, 24), (40, 10), (1, 1), (140, 40)]:
            await resize(app, *size)
            assert size == (1, 1) or title[:12] in shown(app), size
        await play(app, "escape")
        for size in [*SIZES[::-1], (80, 24)]:
            await resize(app, *size)
        assert title in shown(app)
