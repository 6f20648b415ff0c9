"""A front end for tests: a real session, driven through the boundary alone."""

import asyncio
from contextlib import AsyncExitStack, aclosing

from bob_tui.core import commands, events, wire
from bob_tui.core.agent.startup import open_session
from bob_tui.core.options import SessionOptions
from bob_tui.core.state import NoticeEntry
from tests.support.model import call, says
from tests.support.waiting import LIMIT_SECONDS


class Driver:
    """Every command and event crosses as JSON, as it would over a socket."""

    def __init__(self, workspace, model):
        self.workspace = workspace
        self.model = model
        self.client = None
        self.seen = []
        self._cleanup = AsyncExitStack()

    async def start(self, **options):
        await self.close()
        session = open_session(SessionOptions(self.workspace, **options))
        self.client = await self._cleanup.enter_async_context(session)
        self._stream = await self._cleanup.enter_async_context(aclosing(self.client.subscribe()))
        self.seen = []
        return await self.next(events.Snapshot)

    async def close(self):
        await self._cleanup.aclose()
        self.client = None

    def send(self, command):
        self.client.send(wire.decode(wire.encode(command)))

    async def ask(self, query):
        reply = await self.client.query(wire.decode(wire.encode(query)))
        wire.encode(reply)
        return reply

    async def submit(self, text="go"):
        if self.client is None:
            await self.start()
        self.send(commands.SubmitPrompt(text))

    async def next(self, kind):
        async with asyncio.timeout(LIMIT_SECONDS):
            async for event in self._stream:
                assert wire.decode(wire.encode(event)) == event
                self.seen.append(event)
                if isinstance(event, kind):
                    return event
        raise AssertionError("the stream ended")

    async def approval(self):
        return (await self.next(events.ApprovalRequested)).approval

    async def finish(self, *choices):
        """Run to the end of the turn, which must ask exactly once for each choice."""
        choices = list(choices)
        while True:
            event = await self.next(events.TurnEnded | events.ApprovalRequested)
            if isinstance(event, events.TurnEnded):
                assert not choices, "it did not ask"
                return event.result
            assert choices, f"it asked for {event.approval.subject}"
            self.send(commands.ResolveApproval(event.approval.id, choices.pop(0)))

    async def turn(self, *choices, text="go"):
        await self.submit(text)
        return await self.finish(*choices)

    async def use(self, tool, *choices, **arguments):
        """Have the model call one tool, and return what it was told."""
        self.model.script(says(call(tool, **arguments)), says("Done."))
        assert (await self.turn(*choices)).ending == "completed"
        return self.model.sent("tool")[-1]

    async def snapshot(self):
        async with aclosing(self.client.subscribe()) as stream:
            return await anext(stream)

    async def notices(self):
        return [e.text for e in (await self.snapshot()).entries if isinstance(e, NoticeEntry)]

    def all(self, kind):
        return [event for event in self.seen if isinstance(event, kind)]
