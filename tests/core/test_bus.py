import dataclasses
from typing import get_args

import pytest

from bob_tui.core import commands, events
from bob_tui.core.bus import Bus
from bob_tui.core.state import Status
from bob_tui.core.wire import RECORD_TYPES


async def test_a_subscriber_that_overflows_gets_a_fresh_snapshot_and_others_lose_nothing():
    published = []
    bus = Bus(lambda: events.Snapshot(Status(context_tokens=len(published))), queue_limit=3)
    stalled, keen = bus.subscribe(), bus.subscribe()
    assert await anext(stalled) == await anext(keen) == events.Snapshot(Status())

    for number in range(10):
        published.append(events.TextFinished(number))
        bus.publish(published[-1])
        assert await anext(keen) == published[-1]

    assert await anext(stalled) == events.Snapshot(Status(context_tokens=10))
    bus.publish(events.TextFinished(10))
    assert await anext(stalled) == events.TextFinished(10)


@pytest.mark.parametrize("kind", [*get_args(commands.Command), *get_args(events.Event)])
def test_every_command_and_event_is_a_frozen_record(kind):
    assert RECORD_TYPES[kind.__name__] is kind
    with pytest.raises(dataclasses.FrozenInstanceError):
        kind.__new__(kind).anything = 1
