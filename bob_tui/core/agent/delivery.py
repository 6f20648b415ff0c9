"""Hands prompts to the model, with what their commands, skills and mentions stand for."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from bob_tui.core.agent.conversation import Conversation
from bob_tui.core.agent.mcp_desk import McpDesk
from bob_tui.core.configuration.model_link import ModelLink
from bob_tui.core.errors import UsageError
from bob_tui.core.history import UserMessage
from bob_tui.core.library.nested import MARK
from bob_tui.core.limits import CHARS_PER_TOKEN, MENTIONED_BYTES, MENTIONED_FILE_BYTES
from bob_tui.core.markdown_code import code_block
from bob_tui.core.sanitise import well_formed
from bob_tui.core.state import QueuedPrompt, ToolState, Verdict
from bob_tui.core.storage.records import Checkpoint
from bob_tui.core.tools.base import INTERRUPTED, Outcome
from bob_tui.core.tools.mention import ATTACH, Attach
from bob_tui.core.tools.road import Road
from bob_tui.core.tools.validation import ValidCall
from bob_tui.core.wording import count, listed
from bob_tui.core.workspace.mentions import Mention, Missing, Resource, mentions_in

fenced = code_block  # its released name

MOST_MENTIONS = 100
_WINDOW_SHARE = 0.5
_LEAST_ROOM = 1024
_FAILED_COMMAND = "[The user typed a command that failed, so it asks for nothing: {}]"


class Delivery:
    """A prompt is saved as it was typed, so that no crash loses it, and completed afterwards."""

    def __init__(
        self, model: ModelLink, road: Road, conversation: Conversation, mcp: McpDesk
    ) -> None:
        self._model = model
        self._road = replace(road, caller=replace(road.caller, catalogue={ATTACH.name: ATTACH}))
        self._conversation = conversation
        self._mcp = mcp
        self._incomplete: list[tuple[Checkpoint, QueuedPrompt]] = []

    def add(
        self, prompt: QueuedPrompt, *, starts_turn: bool = False, goes_on: bool = False
    ) -> None:
        text = _joined(prompt.text, prompt.piped)
        point = self._conversation.add_prompt(text, starts_turn=starts_turn, goes_on=goes_on)
        if not prompt.is_literal and re.search(r"[@$]|^\s*/", prompt.text):
            self._incomplete.append((point, prompt))

    async def complete(self) -> None:
        while self._incomplete:
            point, prompt = self._incomplete.pop(0)
            if point in self._conversation.checkpoints:  # or it has been taken back meanwhile
                await self._complete(point, prompt)

    async def _complete(self, point: Checkpoint, prompt: QueuedPrompt) -> None:
        library = self._road.library

        def stand_for(text: str) -> None:
            message = UserMessage(_joined(text, prompt.piped), 0, prompt.text)
            self._conversation.amend(point, message)

        try:
            if served := await self._served_prompt(prompt.text):
                stand_for(served)  # a server must not attach the user's files, so its @ stays text
                return
            expanded = await asyncio.to_thread(library.expand, prompt.text)
        except UsageError as error:  # or the next request would carry it as typed
            stand_for(_FAILED_COMMAND.format(error))
            raise
        text, parts = expanded or prompt.text, list[str]()
        try:
            for name, body in await asyncio.to_thread(library.skills_named, text):
                entry = self._conversation.add_step("Skill", name)
                self._conversation.finish_step(entry, Outcome(body, "loaded"))
                parts.append(f"Follow the skill ${name}:\n{body}")
            await self._attach_mentions(text, parts)
        finally:
            if parts or expanded:
                attached = well_formed("".join(f"\n\n{part}" for part in parts))
                whole = _joined(text, prompt.piped) + attached
                message = UserMessage(whole, len(attached), prompt.text if expanded else "")
                self._conversation.amend(point, message)

    async def _served_prompt(self, text: str) -> str | None:
        """A command of the user's hides a server's prompt of the same name."""
        if self._mcp.has_servers and not await asyncio.to_thread(
            self._road.library.has_command, text
        ):
            return await self._mcp.expand(text)
        return None

    async def _attach_mentions(self, text: str, parts: list[str]) -> None:
        resources = self._mcp.resources
        found = mentions_in(text, self._road.workspace.root, resources.among if resources else None)
        mentions = list(await asyncio.to_thread(dict.fromkeys, islice(found, 10 * MOST_MENTIONS)))
        if missing := [f"@{each.written}" for each in mentions if isinstance(each, Missing)]:
            self._conversation.notify(
                "warning", f"No such file, so sent as text: {listed(missing)}"
            )
        if len(mentions) > MOST_MENTIONS:
            self._conversation.notify("warning", f"Only {MOST_MENTIONS} mentions are attached.")
        window, is_known = self._model.window
        fitting = int(window * CHARS_PER_TOKEN * _WINDOW_SHARE) if is_known else MENTIONED_BYTES
        left = limit = min(MENTIONED_BYTES, fitting)
        for mention in (each for each in mentions[:MOST_MENTIONS] if not isinstance(each, Missing)):
            outcome = await self._attach(mention, min(left, MENTIONED_FILE_BYTES), limit)
            if outcome.status == "success":
                left -= len(outcome.text.encode())
                content, mark, instructions = outcome.text.partition(MARK)
                block = code_block(content)
                parts.append(f"The content of @{mention}:\n{block}{mark}{instructions}")
            else:
                parts.append(f"[@{mention} is not attached. {outcome.text}]")
            _raise_if_interrupted()

    async def attach_file(self, mention: Mention, room: int) -> Outcome:
        outcome = await self._attach(mention, room, room)
        _raise_if_interrupted()
        return outcome

    async def _attach(self, mention: Mention | Resource, room: int, limit: int) -> Outcome:
        conversation, outcome = self._conversation, INTERRUPTED
        entry = conversation.add_step(ATTACH.label, str(mention))

        def progress(state: ToolState, tail: str = "", verdicts: Sequence[Verdict] = ()) -> None:
            conversation.show_progress(entry, state, tail)

        try:
            if room < _LEAST_ROOM:
                why = f"a message takes {limit // 1024} KB"
                outcome = Outcome(f"It was cut, as {why}.", f"left out: {why}", "error")
            elif isinstance(mention, Resource):
                outcome = await self._read_resource(mention.written, room)
            else:
                wanted = Attach(
                    path=mention.path, first=mention.first, last=mention.last, room=room
                )
                outcome = await self._road.take(ValidCall(ATTACH, wanted), progress)
        finally:
            conversation.finish_step(entry, outcome)
        if outcome.summary in ("failed", "refused"):
            conversation.notify("warning", f"Not attached. {outcome.text.partition(': ')[2]}")
        return outcome

    async def _read_resource(self, name: str, room: int) -> Outcome:
        try:
            whole = well_formed(await self._mcp.read_resource(name))
        except UsageError as error:
            return Outcome(f"Error: {error}", "failed", "error")
        text = whole.encode()[:room].decode(errors="ignore")
        summary = count(len(text.splitlines()), "line")
        if text == whole:
            return Outcome(text, summary)
        cut = f"at {room // 1024} KB"
        return Outcome(f"{text}\n[Cut {cut}.]", f"{summary}, cut {cut}")


def _raise_if_interrupted() -> None:
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError  # the read has ended first, and hidden it


def _joined(text: str, piped: str) -> str:
    return "\n\n".join(part for part in (text, piped) if part.strip())
