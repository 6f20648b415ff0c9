"""Decides when to prune, to summarise and to compact hard. Between those, requests only grow."""

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import replace

from bob_tui.core.agent.context.gauge import USUAL_RATE, Frame, Gauge, request_size
from bob_tui.core.agent.context.report import describe_use
from bob_tui.core.agent.context.shortening import (
    Placed,
    byte_size,
    cut_middle,
    fair_share,
    rounds_from_newest,
    shortened,
    size_of,
)
from bob_tui.core.agent.context.summary import NoSummary, digest, summarise
from bob_tui.core.agent.conversation import Conversation
from bob_tui.core.agent.line import Line
from bob_tui.core.errors import BobError, ProviderError
from bob_tui.core.history import ToolResult
from bob_tui.core.progress import ContextUse
from bob_tui.core.providers.base import ModelRequest
from bob_tui.core.providers.faults import Fault
from bob_tui.core.settings.model import ContextSettings
from bob_tui.core.state import ToolEntry, Usage
from bob_tui.core.storage.records import Compaction
from bob_tui.core.tools.base import Outcome
from bob_tui.core.wording import count, token_figure

# Shares of the window.
FULL = 7 / 8  # the rest is for the answer
ROOMY = 0.7
EARLY_PRUNE, EARLY_BATCH, LEAST_BATCH = 0.5, 0.3, 0.1
WHOLE_RESULTS = 0.3
KEPT_AFTER_SUMMARY = 0.2
SUMMARY, SUMMARY_REQUEST, TODOS, FINISHED_REQUEST = 0.1, 0.6, 0.1, 0.15

# Shares of the threshold.
WELL_BELOW = 0.8  # pruning that leaves more would be due again at once
GROWTH_BETWEEN_SUMMARIES = 3 / 7  # by default, more than one tool result can take

TOKENS_PER_PRUNED_CHAR = 32
MOST_SUMMARY_TOKENS = 3000
LEAST_SQUEEZED_CHARS = 400
MOST_PINNED_REQUESTS = 10
MOST_BYTES_A_TOKEN = 6


class ContextKeeper:
    def __init__(
        self,
        conversation: Conversation,
        frame: Frame,
        settings: Callable[[], ContextSettings],
        todos: Callable[[float], str] = lambda _: "",
        saved_count: int = 0,
    ) -> None:
        self.on_use: Callable[[int], None] = lambda _: None
        self._conversation = conversation
        self._frame = frame
        self._settings = settings
        self._todos = todos
        self._gauge = Gauge(conversation, frame, saved_count)
        self._after_summary = 0

    def request(self) -> ModelRequest:
        return ModelRequest(self._frame.system_prompt(), self._gauge.history(), self._frame.tools())

    def note_count(self, request: ModelRequest, usage: Usage) -> None:
        self._gauge.note_count(request, usage)
        self.on_use(usage.total_tokens)

    def show_use(self) -> None:
        if not self._conversation.last_message:
            self._gauge.forget_count()
        self.on_use(self._gauge.tokens() if self._conversation.last_message else 0)

    def describe(self) -> ContextUse:
        at = round(self._threshold()) if self._settings().auto_summarize_threshold else 0
        return describe_use(self._gauge, self._frame, self._conversation.compaction, at)

    async def make_room(self, line: Line) -> None:
        gauge, window, threshold = self._gauge, self._window, self._threshold()
        used = gauge.cautious_tokens()
        self._after_summary = min(self._after_summary, used)
        if used < threshold:
            if used >= window * EARLY_PRUNE:
                self._prune(EARLY_BATCH)
            return
        has_grown = used - self._after_summary >= threshold * GROWTH_BETWEEN_SUMMARIES
        self._prune(LEAST_BATCH)
        used = gauge.cautious_tokens()
        if not self._settings().auto_summarize_threshold or used < threshold * WELL_BELOW:
            return
        if has_grown or used > window * FULL:
            await self._summarise(line, self._tail_start(KEPT_AFTER_SUMMARY), "older turns")
        if not self._frame.window()[1] or gauge.cautious_tokens() <= window * FULL:
            return
        self._squeeze(self._room(ROOMY))
        if gauge.cautious_tokens() > window:
            await self._summarise(line, self._end_of_answers(), "the newest round too")
        if gauge.size() > window * MOST_BYTES_A_TOKEN:  # a server might silently drop the start
            raise self._nothing_left("")

    async def recover(self, line: Line, refused: ModelRequest, fault: Fault) -> None:
        """After the server has refused the history. Each call goes further, until none can."""
        self._gauge.note_overflow(refused_size := request_size(refused))
        if self._gauge.size() < min(refused_size, self._bytes(FULL)):
            return  # the memory has shrunk to the window that the server named, and that is enough
        why = "after the server found the chat too long"
        freed = await self._summarise(line, self._tail_start(0), f"hard, {why}")
        room = self._room(ROOMY)
        freed |= self._squeeze(room if freed else min(room, size_of(self._gauge.history()) / 2))
        freed = freed or await self._summarise(line, self._end_of_answers(), f"all, {why}")
        if not (freed or self._cut_opening(why)):
            raise self._nothing_left(f"{fault.reason}. ")

    async def compact(self, line: Line, keep: str) -> None:
        placed = self._conversation.unsummarised()
        if not placed:
            self._conversation.notify("info", "There is nothing new to summarise.")
            return
        subject = f"the whole chat: {keep}" if keep else "the whole chat"
        await self._replace_by_summary(line, placed[-1][0] + 1, subject, keep=keep)

    @property
    def _window(self) -> int:
        return self._frame.window()[0]

    def _threshold(self) -> float:
        return self._window * min(self._settings().auto_summarize_threshold or ROOMY, FULL)

    def _bytes(self, share: float) -> float:
        return self._window * share / self._gauge.rate

    def _room(self, share: float) -> float:
        """The bytes of history that would fill the window that far."""
        return self._bytes(share) - self._gauge.frame_size()

    def _nothing_left(self, cause: str) -> ProviderError:
        gauge, rate = self._gauge, min(self._gauge.rate, USUAL_RATE)
        own, needed = round(gauge.frame_size() * rate), round(gauge.size() * rate)
        return ProviderError(
            f"{cause}Nothing more can be freed in the context window of {self._window:,} tokens. "
            f"The request has about {needed:,}, of which BOB's prompt and tools take {own:,}. "
            "Use a larger window, or /undo and send less."
        )

    def _prune(self, least_share: float) -> None:
        settings, state = self._settings(), self._conversation.compaction
        placed, end, size = self._conversation.unsummarised(), 0, 0
        if not settings.prune_tool_results:
            return
        with_results = (round_ for round_ in rounds_from_newest(placed) if len(round_) > 1)
        for newer, round_ in enumerate(with_results):
            size += size_of(message for _, message in round_)
            is_old = newer >= settings.prune_keep_recent_pairs or size > self._bytes(WHOLE_RESULTS)
            if newer and is_old:
                end = round_[-1][0] + 1
                break
        chars = min(settings.prune_max_chars_per_result, self._window // TOKENS_PER_PRUNED_CHAR)
        pruned = replace(state, pruned_end=max(end, state.pruned_end), pruned_chars=chars)
        freed = size_of(shortened(placed, state)) - size_of(shortened(placed, pruned))
        if freed >= self._bytes(least_share):
            self._cut_results(pruned, "Prune", "old tool result", chars)

    def _squeeze(self, room: float) -> bool:
        """Cut the results that pruning spares, until the history fits that many bytes."""
        state, history = self._conversation.compaction, self._gauge.history()
        results = [message.text for message in history if isinstance(message, ToolResult)]
        rest = size_of(replace(m, text="") if isinstance(m, ToolResult) else m for m in history)
        chars = max(fair_share(results, room - rest), LEAST_SQUEEZED_CHARS)
        if max(map(len, results), default=0) <= chars:
            return False
        end = self._conversation.unsummarised()[-1][0] + 1
        squeezed = replace(state, squeezed_end=end, squeezed_chars=chars)
        self._cut_results(squeezed, "Compact", "recent tool result", chars)
        return True

    def _cut_results(self, state: Compaction, label: str, noun: str, chars: int) -> None:
        after = shortened(self._conversation.unsummarised(), state)
        changed = sum(old != new for old, new in zip(self._gauge.history(), after, strict=True))
        entry = self._conversation.add_step(label, count(changed, noun))
        detail = f"The model now gets at most {chars:,} characters of each. They stay whole here."
        self._adopt(state, entry, detail)

    def _tail_start(self, share: float) -> int:
        """The newest round stays, and as many more as fit that share and half of the history."""
        placed, state = self._conversation.unsummarised(), self._conversation.compaction
        room = min(self._bytes(share), size_of(shortened(placed, state)) / 2)
        start = 0
        for newer, round_ in enumerate(rounds_from_newest(placed)):
            room -= size_of(shortened(round_, replace(state, opening="")))
            if newer and room < 0:
                break
            start = round_[0][0]
        return start

    def _end_of_answers(self) -> int:
        """A prompt that has no answer yet is never cut: the model would act on part of it."""
        placed, newest = self._conversation.unsummarised(), self._conversation.newest_requests()
        return next((index + 1 for index, _ in reversed(placed) if index not in newest), 0)

    async def _summarise(self, line: Line, end: int, subject: str) -> bool:
        state, newest = self._conversation.compaction, self._conversation.newest_requests()
        was_for_larger_window = state.window > self._window
        if all(index in newest for index, _ in self._older(end)) and not was_for_larger_window:
            return False
        await self._replace_by_summary(line, max(end, state.first_message), subject)
        return True

    def _older(self, end: int) -> Placed:
        return [pair for pair in self._conversation.unsummarised() if pair[0] < end]

    async def _replace_by_summary(
        self, line: Line, end: int, subject: str, *, keep: str | None = None
    ) -> None:
        """`keep` is None unless the user asked."""
        conversation, state = self._conversation, self._conversation.compaction
        older = [message for _, message in self._older(end)]
        size = round(min(self._bytes(SUMMARY), MOST_SUMMARY_TOKENS / self._gauge.rate))
        entry, room = conversation.add_step("Compact", subject), self._bytes(SUMMARY_REQUEST)
        try:
            await conversation.saved()
            summary = await summarise(
                line, state.summary, older, room=room, size=size, keep=keep or ""
            )
        except asyncio.CancelledError:
            conversation.finish_step(entry, Outcome("", "interrupted", "interrupted"))
            raise
        except BobError as error:
            if keep is not None or not isinstance(error, NoSummary):
                conversation.finish_step(entry, Outcome(str(error), "failed", "error"))
                raise
            conversation.notify("warning", f"{error} BOB keeps an excerpt instead.")
            summary = await asyncio.to_thread(digest, state.summary, older, size)
        opening, window = self._opening(end, summary), self._window
        state = replace(state, first_message=end, opening=opening, summary=summary, window=window)
        self._adopt(state, entry, opening)
        self._after_summary = self._gauge.cautious_tokens()

    def _cut_opening(self, why: str) -> bool:
        """The requests that it quotes were cut to an estimate, which has proved too low."""
        state = self._conversation.compaction
        opening = self._opening(state.first_message, state.summary)
        if len(opening) >= len(state.opening):
            return False
        entry = self._conversation.add_step("Compact", f"earlier requests, {why}")
        self._adopt(replace(state, opening=opening), entry, opening)
        return True

    def _opening(self, end: int, summary: str) -> str:
        ending = [f"Summary of the work so far:\n{summary}"]
        if todos := self._todos(self._bytes(TODOS)):
            ending.append(f"Your todo list:\n{todos}")
        room = max(self._room(FULL) - sum(map(byte_size, ending)), self._bytes(1 - FULL))
        notice = "[The older part of this chat was summarised to fit the context window.]"
        return "\n\n".join([notice, *self._requests(end, room), *ending])

    def _requests(self, end: int, room: float) -> Iterator[str]:
        first = self._conversation.first_request()
        holding = list(self._conversation.newest_requests(since_finished_work=True).items())
        del holding[1 : 1 - MOST_PINNED_REQUESTS]
        chars = fair_share(list(first.values()), self._bytes(FINISHED_REQUEST))
        pinned = {index: cut_middle(text, chars) for index, text in first.items()} | dict(holding)
        pinned = {index: text for index, text in pinned.items() if index < end}
        chars = fair_share(list(pinned.values()), room)
        for index, text in pinned.items():
            which = "The user's original request" if index in first else "A later request"
            yield f"{which}:\n{cut_middle(text, chars)}"

    def _adopt(self, state: Compaction, entry: ToolEntry, detail: str) -> None:
        before = self._gauge.cautious_tokens()
        self._conversation.compact(replace(state, key=entry.id))
        self._gauge.forget_count()
        after = self._gauge.tokens()
        change = f"{token_figure(before)} → {token_figure(after)} tokens"
        self._conversation.finish_step(entry, Outcome(detail, change))
        self.on_use(after)
