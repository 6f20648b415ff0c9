"""What /context shows."""

from bob_tui.core.agent.context.gauge import Frame, Gauge, tools_size
from bob_tui.core.agent.context.shortening import byte_size, size_of
from bob_tui.core.history import AssistantMessage, ToolResult, UserMessage
from bob_tui.core.progress import ContextPart, ContextUse
from bob_tui.core.storage.records import Compaction
from bob_tui.core.wording import count


def describe_use(gauge: Gauge, frame: Frame, state: Compaction, summarises_at: int) -> ContextUse:
    history, tools = gauge.history(), frame.tools()
    opening = [history.pop(0)] if state.opening else []
    sizes = [
        ("System prompt", byte_size(frame.rules()), ""),
        ("Instructions", byte_size(frame.library()), "and the list of skills"),
        ("Memory", byte_size(frame.memory()), ""),
        ("Tools", tools_size(tools), count(len(tools), "tool")),
        ("Summary", size_of(opening), "and your requests"),
    ]
    for name, kind, noun in (
        ("Your messages", UserMessage, "message"),
        ("Answers and calls", AssistantMessage, "answer"),
        ("Tool results", ToolResult, "result"),
    ):
        messages = [message for message in history if isinstance(message, kind)]
        sizes.append((name, size_of(messages), count(len(messages), noun)))
    rate = gauge.tokens() / sum(size for _, size, _ in sizes)
    parts = (ContextPart(name, round(size * rate), remark) for name, size, remark in sizes if size)
    return ContextUse(tuple(parts), *frame.window(), summarises_at, gauge.is_counted, state.summary)
