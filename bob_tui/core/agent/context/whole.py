"""A reviewer's context. The question is never shortened: no one may vouch for what they missed."""

from dataclasses import replace

from bob_tui.core.agent.context.gauge import Frame, request_size
from bob_tui.core.agent.conversation import Conversation
from bob_tui.core.agent.line import Line
from bob_tui.core.history import ToolResult
from bob_tui.core.limits import CHARS_PER_TOKEN
from bob_tui.core.providers.base import ModelRequest
from bob_tui.core.providers.faults import Fault
from bob_tui.core.review.panel import TooLarge
from bob_tui.core.state import Usage

# Code with line numbers takes more tokens than prose does.
BYTES_A_TOKEN = 3
_FULL = 0.85
_LEFT_OUT = "[Left out, as the window is full. Answer now.]"


class WholeContext:
    def __init__(self, conversation: Conversation, frame: Frame) -> None:
        self._conversation = conversation
        self._frame = frame
        self._largest_sent = 0

    def request(self) -> ModelRequest:
        """Tool results make way, the oldest first."""
        messages = [message for _, message in self._conversation.unsummarised()]
        request = ModelRequest(self._frame.system_prompt(), messages, self._frame.tools())
        room = self._frame.window()[0] * BYTES_A_TOKEN * _FULL
        for at, message in enumerate(messages):
            if isinstance(message, ToolResult) and request_size(request) > room:
                messages[at] = replace(message, text=_LEFT_OUT)
        self._largest_sent = max(self._largest_sent, request_size(request))
        return request

    def require_fit(self) -> None:
        """Ollama drops the start without a word, and tells its window only after an answer."""
        window, _ = self._frame.window()
        if self._largest_sent > window * CHARS_PER_TOKEN:
            raise TooLarge(f"The request did not fit the model's window of {window:,} tokens.")

    def note_count(self, request: ModelRequest, usage: Usage) -> None:
        """No one watches how full a reviewer's window is."""

    async def make_room(self, line: Line) -> None:
        """`request` does that."""

    async def recover(self, line: Line, refused: ModelRequest, fault: Fault) -> None:
        raise TooLarge(str(fault))
