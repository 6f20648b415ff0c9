"""Takes a small model through a turn: shows it the files, saves its code blocks, nudges it.

Such a model writes a whole file far better as a code block than as JSON in a call.
"""

import asyncio
import re
from collections.abc import Sequence

from bob_tui.core.agent.calls import CallRunner
from bob_tui.core.agent.coaching.blocks import blocks_in, goes_in_circles
from bob_tui.core.agent.coaching.intent import (
    is_question,
    names_tool,
    speaks_of_a_change,
    wants_change,
)
from bob_tui.core.agent.coaching.saving import Saver, Step
from bob_tui.core.agent.context.gauge import as_sent
from bob_tui.core.agent.conversation import Conversation
from bob_tui.core.agent.delivery import Delivery
from bob_tui.core.history import AssistantMessage, ToolResult, UserMessage
from bob_tui.core.library.nested import MARK
from bob_tui.core.limits import tool_result_chars
from bob_tui.core.markdown_code import code_block
from bob_tui.core.tools.road import Road
from bob_tui.core.wording import listed
from bob_tui.core.workspace.mentions import Mention
from bob_tui.core.workspace.survey import Likely, likely_files, project_files

_MOST_ROOM = 6000
_LISTED_FILES = 40
_REPEATED_CHARS = 600
_REQUEST_CHARS = 8000
_SHORT_FILE_CHARS = 3000  # it does better on a whole file, but that takes long to write
_MOST_BYTES_A_CHARACTER = 4

_CLOSING = "[Say in one sentence what must change. Then give {}.]"
_IN_WORDS = "[You have read the files above. If they are enough, answer in words, with no call.]"
_SAVING = "[BOB took the files from your answer.]"
_SAVED = re.compile(r"(?:Created|Edited) .*")  # with no note below it
_GO_ON = 'If the request is now done, answer only "Done." If not, do what is left.'
_NUDGE = (
    "[No file has changed. Say which line must change and how. Then give the file's path, and "
    "under it one code block with the whole corrected file.]"
)


class Coach:
    def __init__(self, road: Road, conversation: Conversation, delivery: Delivery) -> None:
        self._road = road
        self._conversation = conversation
        self._delivery = delivery
        self.begin_turn()

    def begin_turn(self) -> None:
        self._first_step = len(self._road.tracker.journal.steps)
        self._briefed_on = ""
        self._shown: list[Likely] = []
        self._has_nudged = False

    @property
    def wants_blocks(self) -> bool:
        return self._has("write_file") and wants_change(self._request())

    async def brief(self) -> None:
        """After a new request, give the model the list of files and those that it likely needs."""
        request, road = self._request(), self._road
        is_due = request != self._briefed_on and isinstance(self._last, UserMessage)
        may_read = self._has("read_file") and not road.settings().workspace.confirm_reads
        if not (is_due and may_read) or names_tool(request):
            return
        self._briefed_on, seen = request, self._seen()
        room = min(tool_result_chars(road.caller.window()) * 3 // 4, _MOST_ROOM)
        paths = await asyncio.to_thread(project_files, road.workspace)
        self._shown = await asyncio.to_thread(likely_files, road.workspace, paths, request, room)
        listing = f"Files in the project: {listed(paths, _LISTED_FILES)}"
        parts = [listing] if paths and listing not in seen else []
        parts += [await self._attached(f, room) for f in self._shown if f.text.strip() not in seen]
        closing = self._closing() if self._shown else ""
        if parts or (closing and self.wants_blocks):  # it goes by what it has read last
            self._tell(*parts, self._reminder(), closing)

    async def _attached(self, file: Likely, room: int) -> str:
        mention = Mention(file.path, file.first, file.last)
        outcome = await self._delivery.attach_file(mention, room * _MOST_BYTES_A_CHARACTER)
        content, mark, instructions = outcome.text.partition(MARK)
        title = f"Part of {file.path}" if file.last else file.path
        attached = f"{title}:\n{code_block(content)}{mark}{instructions}"
        return attached if outcome.status == "success" else ""

    def _closing(self) -> str:
        if not self.wants_blocks:
            return _IN_WORDS * is_question(self._request())
        best = self._shown[0]
        if best.path.endswith(".py") and (best.last or len(best.text) > _SHORT_FILE_CHARS):
            return _CLOSING.format("the file's path and only the changed functions, each one whole")
        if best.last:
            return _CLOSING.format("the path and the changed part")
        if len(self._shown) > 1:  # asked for one file, it would merge them
            return _CLOSING.format("each changed file whole, under its own path")
        return _CLOSING.format("the whole changed file")

    async def save_blocks(self, runner: CallRunner) -> str:
        """Act on the blocks of the newest answer. Return what the model must be told."""
        answer = self._last
        if not isinstance(answer, AssistantMessage) or not self.wants_blocks:
            return ""
        if any(call.name in ("edit_file", "write_file") for call in answer.calls):
            return ""
        steps = await asyncio.to_thread(self._steps, answer.text, self._seen(but_last=True))
        if steps and not answer.calls:
            # The results have no call in the history, so a request leaves them out, and after a
            # crash it would end with the model's own message.
            self._tell(_SAVING)
        reports = [await self._take(step, runner) for step in steps]
        if reports and not answer.calls and all(map(_SAVED.fullmatch, reports)):
            reports.append(_GO_ON)
        return "\n".join(reports)

    def is_runaway(self, pieces: Sequence[str]) -> bool:
        return goes_in_circles(pieces)

    def nudge(self) -> str:
        """What to tell a model that spoke of a change and made none."""
        answer, road = self._last, self._road
        has_changed = len(road.tracker.journal.steps) > self._first_step
        if has_changed or road.approvals.was_rejected or self._has_nudged:
            return ""
        if not (answer and self.wants_blocks and speaks_of_a_change(answer.text)):
            return ""
        self._has_nudged = True
        self._conversation.notify("info", "No file has changed yet, so BOB asks again.")
        return f"{self._reminder()}\n\n{_NUDGE}".lstrip()

    def _steps(self, answer: str, seen: str) -> list[Step]:
        saver = Saver(self._road.workspace, self._request(), seen, self._shown)
        return saver.steps(list(blocks_in(answer)))

    async def _take(self, step: Step, runner: CallRunner) -> str:
        if not step.call:
            self._conversation.notify("warning", f"Not saved: the model gave part of {step.path}.")
            return step.remark
        await runner.run([step.call], cut_off=False)
        result = self._last.text if isinstance(self._last, ToolResult) else ""
        return f"{step.remark}\n{code_block(result)}" if step.remark else result

    @property
    def _last(self) -> UserMessage | AssistantMessage | ToolResult | None:
        return self._conversation.last_message

    def _request(self) -> str:
        return "\n".join(self._conversation.newest_requests().values())[:_REQUEST_CHARS]

    def _reminder(self) -> str:
        return request if len(request := self._request()) <= _REPEATED_CHARS else ""

    def _seen(self, *, but_last: bool = False) -> str:
        return "\n".join(m.text for m in as_sent(self._conversation)[: -but_last or None])

    def _has(self, name: str) -> bool:
        return any(tool.name == name for tool in self._road.offered())

    def _tell(self, *parts: str) -> None:
        text = "\n\n".join(filter(None, parts))
        self._conversation.remember(UserMessage(text, attached=len(text)))
