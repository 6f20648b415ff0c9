"""How full the window is: the server's last count, and an estimate for what has changed since."""

import json
from collections.abc import Callable, Sequence

from bob_tui.core.agent.context.shortening import byte_size, shortened, size_of
from bob_tui.core.agent.conversation import Conversation
from bob_tui.core.frozen import frozen
from bob_tui.core.history import Message
from bob_tui.core.limits import CHARS_PER_TOKEN
from bob_tui.core.providers.base import ModelRequest, ToolSpec
from bob_tui.core.reuse import Reuse
from bob_tui.core.state import Usage

USUAL_RATE = 1 / CHARS_PER_TOKEN
# A count below this leaves out what the server had cached, or silently dropped.
_LEAST_RATE = 1 / 8
_MOST_RATE = 1 / 2


@frozen
class Frame:
    """What surrounds the history. The user can change each part at any time."""

    window: Callable[[], tuple[int, bool]]
    """Its size, and whether that is known."""
    rules: Callable[[], str]
    memory: Callable[[], str]
    tools: Callable[[], Sequence[ToolSpec]]
    library: Callable[[], str] = str
    """Instruction files and the list of skills."""

    def system_prompt(self) -> str:
        return "\n\n".join(filter(None, (self.rules(), self.library(), self.memory())))


class Gauge:
    def __init__(self, conversation: Conversation, frame: Frame, saved_count: int = 0) -> None:
        self.rate = USUAL_RATE
        """Tokens a byte."""
        self._conversation = conversation
        self._frame = frame
        self._count = saved_count
        self._unsent = 0
        """The part of the count that was reasoning, which few servers are sent again."""
        self._sent, self._sizes, self._tool_sizes = Reuse(), Reuse(), Reuse()
        self._counted_size = self._size_of(self.history()) if saved_count else 0

    @property
    def is_counted(self) -> bool:
        return self._count > 0

    def history(self) -> list[Message]:
        return as_sent(self._conversation, self._sent)

    def frame_size(self) -> int:
        return self._frame_size(self._frame.system_prompt(), self._frame.tools())

    def size(self) -> int:
        return self.frame_size() + self._size_of(self.history())

    def tokens(self) -> int:
        """For people: the server's word, even where that seems too low."""
        size = self._size_of(self.history())
        return self._from_count(size) if self._count else self._estimate(size)

    def cautious_tokens(self) -> int:
        size = self._size_of(self.history())
        return max(self._from_count(size) - self._unsent, self._estimate(size))

    def note_count(self, request: ModelRequest, usage: Usage) -> None:
        """Call once the answer is in the history."""
        sent = self._size_of(request.messages)
        rate = usage.input_tokens / (self._frame_size(request.system_prompt, request.tools) + sent)
        self.rate = min(rate, _MOST_RATE) if rate >= _LEAST_RATE else USUAL_RATE
        self._count, self._counted_size = usage.total_tokens, self._size_of(self.history())
        kept = (self._counted_size - sent) * self.rate
        self._unsent = max(usage.output_tokens - round(kept), 0)

    def note_overflow(self, refused_size: int) -> None:
        window, _ = self._frame.window()
        self.rate = min(max(self.rate, window / refused_size), _MOST_RATE)

    def forget_count(self) -> None:
        self._count = 0

    def _size_of(self, messages: Sequence[Message]) -> int:
        return sum(self._sizes.map(lambda message: size_of([message]), messages))

    def _frame_size(self, system_prompt: str, tools: Sequence[ToolSpec]) -> int:
        return byte_size(system_prompt) + sum(self._tool_sizes.map(tools_size, [tools]))

    def _estimate(self, history_size: int) -> int:
        return round((self.frame_size() + history_size) * self.rate)

    def _from_count(self, history_size: int) -> int:
        added = (history_size - self._counted_size) * self.rate
        return max(round(self._count + added), 0) if self._count else 0


def as_sent(conversation: Conversation, earlier: Reuse | None = None) -> list[Message]:
    return shortened(conversation.unsummarised(), conversation.compaction, earlier)


def request_size(request: ModelRequest) -> int:
    return byte_size(request.system_prompt) + tools_size(request.tools) + size_of(request.messages)


def tools_size(tools: Sequence[ToolSpec]) -> int:
    return len(json.dumps([vars(tool) for tool in tools]))
