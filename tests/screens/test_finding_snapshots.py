"""The findings in the side pane, on their screen and in a diff, at a small and a large size."""

from dataclasses import replace

import pytest

from bob_tui.app import BobApp
from bob_tui.core.reviews import BacklogLink
from tests.support.inbox import FINDINGS, Desk, press

LINK = BacklogLink("128", "https://github.com/acme/shop/issues/128")
SENT = [replace(each, link=LINK) if each.severity == "error" else each for each in FINDINGS]
SCENES = {
    "pane": ({}, []),
    "cards": ({}, ["f5", "end", "up"]),
    "every-status": ({}, ["f5", "t", "t", "t"]),
    "dismissing": ({}, ["f5", "d", "o", "k"]),
    "sending": ({}, ["f5", "end", "up", "plus"]),
    "sent": ({"findings": SENT}, ["f5"]),
    "sent-pane": ({"findings": SENT}, ["f6", "f6", "down"]),
    "none": ({"findings": ()}, ["f5"]),
    "branch-pane": ({"branch": "search", "findings": FINDINGS[1:]}, []),
    "branch-diff": ({"branch": "search"}, ["f5", "end", "up", "v"]),
}


@pytest.mark.parametrize("size", [(80, 24), (140, 40)], ids=["80x24", "140x40"])
@pytest.mark.parametrize("scene", SCENES)
def test_screen(snap_compare, scene, size):
    options, keys = SCENES[scene]
    desk = Desk(**options)

    async def play(pilot):
        await press(pilot, desk, *keys)

    assert snap_compare(BobApp(desk), terminal_size=size, run_before=play)
