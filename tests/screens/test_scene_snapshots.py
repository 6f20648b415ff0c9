"""Search, focus, copying, help and the deeper dialogs, at a small and a large size."""

from functools import partial
from types import SimpleNamespace

import pytest

from bob_tui.app import BobApp
from bob_tui.widgets import activity
from bob_tui.widgets.render import sub_agents
from tests.screens.test_pane_snapshots import NOW
from tests.support.scenes import SCENES, Replies, play


@pytest.mark.parametrize("size", [(80, 24), (140, 40)], ids=["80x24", "140x40"])
@pytest.mark.parametrize("scene", SCENES)
def test_screen(snap_compare, monkeypatch, scene, size):
    monkeypatch.setattr(activity, "time", SimpleNamespace(monotonic=lambda: 0))
    monkeypatch.setattr(sub_agents, "now_ms", lambda: NOW)
    snapshot, steps = SCENES[scene]
    client = Replies([snapshot])
    run = partial(play, client=client, steps=steps)
    assert snap_compare(BobApp(client), terminal_size=size, run_before=run)
