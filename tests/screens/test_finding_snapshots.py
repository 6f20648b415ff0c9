"""The findings in the side pane, on their screen and in a diff, at a small and a large size."""

from dataclasses import replace

import pytest

from bob_tui.core.reviews import BacklogLink
from tests.support.headless import at_both_sizes, looks_as_before, new_app
from tests.support.inbox import FINDINGS, Desk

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


@at_both_sizes
@pytest.mark.parametrize("scene", SCENES)
def test_screen(snap_compare, scene, size):
    options, keys = SCENES[scene]
    assert looks_as_before(snap_compare, new_app(Desk(**options)), keys, size)
