"""The three output formats of `bob run`. Scripts depend on the JSON shapes."""

import json
import textwrap
import time
from typing import Any

from bob_tui.cli.console import name_call, say
from bob_tui.core import events
from bob_tui.core.history import parse_arguments
from bob_tui.core.plans import as_text
from bob_tui.core.redaction import redact
from bob_tui.core.sanitise import clean, one_line
from bob_tui.core.state import NoticeEntry, Status, TextEntry, ToolEntry, TurnResult
from bob_tui.core.tools.gating import objections

_SIGNS = {"approved": "✓", "rejected": "✗", "none": "! no verdict"}


class Format:
    """Sorts the answer's text from the other events."""

    _answer_id: int | None = None

    def event(self, event: events.Event) -> None:
        match event:
            case events.EntryAdded(TextEntry(entry_id, "answer")):
                self._answer_id = entry_id
            case events.TextDelta(self._answer_id, text):
                self.text(text)
            case events.EntryAdded(NoticeEntry(_, "warning" | "error", text)):
                self.warning(text)
            case events.ToolCalled(entry, arguments):
                self.call(entry, arguments)
            case events.ToolFinished(entry, output):
                self.call_result(entry, output)
            case events.ToolProgressed(ToolEntry(call_id="") as step) if step.finished:
                self.step(step)
            case events.Retrying():
                self.retry(event)
            case events.TextDiscarded():
                self.discard()

    def text(self, piece: str) -> None: ...

    def warning(self, text: str) -> None:
        say(text)

    def retry(self, event: events.Retrying) -> None:
        say(f"{event.reason}. Trying again in {event.delay_ms / 1000:g}s.")

    def discard(self) -> None: ...

    def call(self, entry: ToolEntry, arguments: str) -> None: ...

    def call_result(self, entry: ToolEntry, output: str) -> None: ...

    def step(self, entry: ToolEntry) -> None: ...

    def result(self, result: TurnResult, status: Status) -> None: ...


class Pretty(Format):
    """Progress and the model's remarks on stderr, and only the final answer on stdout."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._notices: list[str] = []
        self._asked: set[int] = set()
        """The calls whose rejection has a line of its own, with advice."""
        self._objections = ""

    def event(self, event: events.Event) -> None:
        match event:
            case events.EntryAdded(NoticeEntry(_, "info", text)):
                self._notices.append(text)
                if not self._pieces:
                    self._say_remark()
            case events.ToolProgressed(ToolEntry(state="asking") as entry):
                self._asked.add(entry.id)
        super().event(event)

    def warning(self, text: str) -> None:
        """The gate's last word repeats the objections that stand under their call."""
        say(text.replace(f"\n{self._objections}\n", "\n") if self._objections else text)

    def text(self, piece: str) -> None:
        if self._notices:  # the answer before them was not the last, as todos were open
            self._say_remark()
        self._pieces.append(piece)

    def discard(self) -> None:
        self._pieces.clear()

    def call(self, entry: ToolEntry, arguments: str) -> None:
        self._say_remark()

    def call_result(self, entry: ToolEntry, output: str) -> None:
        if entry.state != "rejected" or entry.id not in self._asked:
            symbol = "✓" if entry.state == "success" else "✗"
            say(f"{symbol} {name_call(entry.label, entry.subject)} ({entry.summary})")
        if shown := as_text(entry.plan) if entry.plan else entry.tail:
            say(textwrap.indent(clean(shown), "    "))
        if verdicts := [verdict for verdict in entry.verdicts if verdict.state != "waiting"]:
            self._objections = objections(verdicts)
            marks = "  ".join(f"{one_line(v.reviewer)} {_SIGNS[v.state]}" for v in verdicts)
            say(textwrap.indent(f"{marks}\n{clean(self._objections)}".rstrip(), "    "))

    def step(self, entry: ToolEntry) -> None:
        self.call_result(entry, "")

    def result(self, result: TurnResult, status: Status) -> None:
        if result.ending == "completed" and self._pieces:
            print(clean(result.answer).strip("\n"))
            self._pieces.clear()
        self._say_remark()

    def _say_remark(self) -> None:
        if self._pieces:
            say("".join(self._pieces).strip())
            self._pieces.clear()
        while self._notices:
            say(self._notices.pop(0))


class Json(Format):
    def __init__(self) -> None:
        self._started = time.monotonic()

    def result(self, result: TurnResult, status: Status) -> None:
        usage = result.usage
        _emit(
            "result",
            status="success" if result.ending == "completed" else "error",
            last_message=result.answer,
            stats={
                "task_id": status.task_id,
                "input_tokens": usage.input_tokens,
                "output_tokens": usage.output_tokens,
                "cache_read_tokens": usage.cache_read_tokens,
                "cache_write_tokens": usage.cache_write_tokens,
                "total_tokens": usage.total_tokens,
                "tool_calls": result.tool_calls,
                "duration_ms": round((time.monotonic() - self._started) * 1000),
                "session_costs": status.cost,
            },
        )


class StreamJson(Json):
    _has_pieces = False

    def text(self, piece: str) -> None:
        self._has_pieces = True
        _emit("message", role="assistant", content=piece)

    def retry(self, event: events.Retrying) -> None:
        self._has_pieces = False
        _emit("retry", attempt=event.attempt, delay_ms=event.delay_ms, reason=event.reason)

    def discard(self) -> None:
        """The retry line is the only way to tell a script that pieces do not count."""
        if self._has_pieces:
            self.retry(events.Retrying(0, 0, "The text so far was not part of the answer"))

    def call(self, entry: ToolEntry, arguments: str) -> None:
        self._has_pieces = False
        parameters = parse_arguments(arguments) or {}
        _emit("tool_use", tool_id=entry.call_id, tool_name=entry.name, parameters=parameters)

    def call_result(self, entry: ToolEntry, output: str) -> None:
        status = "error" if entry.state == "interrupted" else entry.state
        _emit("tool_result", tool_id=entry.call_id, status=status, output=output)

    def result(self, result: TurnResult, status: Status) -> None:
        if result.problem:
            _emit("error", message=result.problem)
        super().result(result, status)


FORMATS: dict[str, type[Format]] = {"pretty": Pretty, "json": Json, "stream-json": StreamJson}


def _emit(kind: str, **fields: Any) -> None:
    # ASCII escapes carry the text unchanged, and keep control codes from a terminal.
    print(redact(json.dumps({"type": kind, **fields})), flush=True)
