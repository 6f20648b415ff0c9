"""The stored messages as the model gets them, and where they may be cut."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from operator import itemgetter

from bob_tui.core.history import AssistantMessage, Message, ToolResult, UserMessage, split_note
from bob_tui.core.reuse import Reuse
from bob_tui.core.storage.records import Compaction

Placed = Sequence[tuple[int, Message]]
"""Messages, each with its place among the stored ones."""

PRUNED = "[{:,} characters pruned to save room]"
SQUEEZED = "[{:,} characters cut to fit the window. Ask for less at once.]"
CUT = "[{:,} characters cut]"

_FRAMING_BYTES = 24


def shortened(placed: Placed, state: Compaction, earlier: Reuse | None = None) -> list[Message]:
    kept = placed[bisect_left(placed, state.first_message, key=itemgetter(0)) :]
    messages = (earlier or Reuse()).map(lambda pair: _as_sent(*pair, state), kept, state)
    return [UserMessage(state.opening), *messages] if state.opening else messages


def _as_sent(index: int, message: Message, state: Compaction) -> Message:
    if not isinstance(message, ToolResult):
        return message
    output, note = split_note(message.text)
    text = output
    if index < state.squeezed_end:
        text = cut_middle(output, state.squeezed_chars, SQUEEZED)
    if index < state.pruned_end and len(text) > state.pruned_chars:
        text = cut_middle(output, state.pruned_chars, PRUNED)
    return message if text is output else replace(message, text=text + note)


def cut_middle(text: str, chars: int, mark: str = CUT) -> str:
    """At most that long, unless the mark alone is longer. The end often holds the verdict."""
    mark_chars = len(mark.format(len(text))) + 2
    if len(text) <= max(chars, mark_chars):
        return text
    kept = max(chars - mark_chars, 0)
    head, tail = text[: kept - kept // 3], text[len(text) - kept // 3 :]
    return "\n".join(filter(None, (head, mark.format(len(text) - kept), tail)))


def byte_size(text: str) -> int:
    """Tokens go by bytes more nearly than by characters, above all in Chinese or Japanese."""
    return len(text.encode(errors="replace"))


def size_of(messages: Iterable[Message]) -> int:
    size = 0
    for message in messages:
        size += byte_size(message.text) + _FRAMING_BYTES
        if isinstance(message, AssistantMessage):
            size += sum(byte_size(c.name + c.arguments) + _FRAMING_BYTES for c in message.calls)
    return size


def rounds_from_newest(placed: Placed) -> Iterator[Placed]:
    """A round is a prompt, or an answer with the results of its calls."""
    end = len(placed)
    for start in reversed(range(end)):
        if not isinstance(placed[start][1], ToolResult):
            yield placed[start:end]
            end = start


def fair_share(texts: Sequence[str], room: float) -> int:
    """The most characters that each text may keep, so that all fit in that many bytes."""
    lengths = sorted(map(len, texts))
    room *= sum(lengths) / max(sum(map(byte_size, texts)), 1)
    for done, length in enumerate(lengths):
        if length > (share := room / (len(lengths) - done)):
            return max(int(share), 0)
        room -= length
    return max(lengths, default=0)
