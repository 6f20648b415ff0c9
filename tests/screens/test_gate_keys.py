"""What each key sends when reviewers have spoken."""

from dataclasses import replace

import pytest

from bob_tui.core import events
from bob_tui.core.commands import ChooseHunks, ResolveApproval, SetGate
from bob_tui.core.state import ToolEntry
from bob_tui.screens.mirror import Mirror
from bob_tui.widgets.approval import SEND_BACK_NOTE
from tests.screens.test_following import staged
from tests.screens.test_snapshots import (
    CHANGE,
    DISPUTED,
    FINISHED,
    GATED,
    IN_REVIEW,
    WRITTEN,
    asking,
)
from tests.support.waiting import until

ONE_HUNK = replace(DISPUTED, change=CHANGE)


@pytest.mark.parametrize(
    ("approval", "keys", "choice", "note"),
    [
        (ONE_HUNK, ["y"], "once", ""),
        (ONE_HUNK, ["n"], "reject", ""),
        (ONE_HUNK, ["m", *"yn", "tab", "enter"], "reject", "yn"),
        (ONE_HUNK, ["m", "space", "enter"], "reject", SEND_BACK_NOTE),
        (ONE_HUNK, ["m", "x", "escape", "escape"], "reject", ""),
        (WRITTEN, ["y"], "once", ""),
        (WRITTEN, ["escape"], "once", ""),
        (WRITTEN, ["m", *"uy", "enter", "u"], "revert", "uy"),
    ],
)
async def test_answers(approval, keys, choice, note):
    async with staged(asking(approval)) as stage:
        await stage.armed()
        await stage.play(*keys)
        await until(lambda: stage.feed.sent)
        assert stage.feed.sent == [ResolveApproval(approval.id, choice, note)]


async def test_hunks_can_be_left_out_of_a_disputed_change():
    async with staged(asking(DISPUTED)) as stage:
        await stage.armed()
        await stage.play("space", "y")
        assert stage.feed.sent[-2:] == [ChooseHunks(5, (0,)), ResolveApproval(5, "once")]


async def test_gate_takes_on_off_or_nothing():
    async with staged(FINISHED) as stage:
        for words in ("", " ON ", " off", " maybe"):
            stage.chat.composer.set_draft(f"/gate{words}")
            await stage.play("enter")
        assert stage.feed.sent == [SetGate(None), SetGate(True), SetGate(False)]


def test_the_activity_line_tells_reviews_from_summaries():
    def doing(snapshot):
        mirror = Mirror()
        mirror.apply(snapshot)
        return mirror.doing

    step = ToolEntry(0, "", "review", "Review", "all files", "running")
    assert doing(IN_REVIEW) == "Reviewers are at work"
    assert doing(events.Snapshot(GATED, (step,))) == "Reviewing"
    assert doing(events.Snapshot(GATED, (replace(step, label="Summary"),))) == "Summarising"
