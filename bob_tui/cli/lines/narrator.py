"""Tells a session's events as they come, and keeps what the chat must know of them."""

from collections import deque
from dataclasses import replace

from bob_tui.cli.lines.describing import call_line, tell_verdicts
from bob_tui.cli.lines.printer import Printer, in_words
from bob_tui.core import events
from bob_tui.core.lines import split_lines, without_ending
from bob_tui.core.plans import as_text
from bob_tui.core.progress import SubAgent
from bob_tui.core.state import (
    OWN_COMMAND,
    Approval,
    Entry,
    NoticeEntry,
    QueuedPrompt,
    Status,
    TextEntry,
    ToolEntry,
    TurnResult,
    UserEntry,
)
from bob_tui.core.wording import count

SPEAKER = "BOB:"
_LEVELS = {"info": "Note:", "warning": "Warning:", "error": "Error:"}
_SLOW_TOOLS = ("run_command", OWN_COMMAND)
_SLOW_STEPS = ("Review", "Compact")
_USUAL_WAIT = "Waiting for the model"
_RECALLED_PROMPTS = 3
_KEPT_DETAILS = 100
_LINES_OF_OPENED_FILE = 20


class Narrator:
    def __init__(self, printer: Printer) -> None:
        self.status = Status()
        self.approvals: dict[int, Approval] = {}
        self.queue: tuple[QueuedPrompt, ...] = ()
        self.sub_agents: tuple[SubAgent, ...] = ()
        self.hand_overs: deque[events.HandOverRequested] = deque()
        self.details: deque[ToolEntry | TextEntry] = deque(maxlen=_KEPT_DETAILS)
        """The newest calls and reasoning, for /details."""
        self.ended_turns = 0
        self.failed_turn: TurnResult | None = None
        self.just_typed = ""
        """The terminal has echoed this prompt, so it is not told again."""
        self.next_id = 0
        self._out = printer
        self._streaming: TextEntry | None = None
        self._pieces: list[str] = []
        self._unfinished: dict[int, str] = {}
        """The state that each call was last in."""
        self._verdicts_told: set[object] = set()

    def tell(self, event: events.Event) -> None:
        match event:
            case events.Snapshot():
                self._catch_up(event)
            case events.StatusChanged(status):
                self._tell_status(status)
            case events.QueueChanged(queue):
                self._tell_queue(queue)
            case events.EntryAdded(entry) | events.ToolCalled(entry):
                self._tell_entry(entry)
            case events.ToolProgressed(entry) | events.ToolFinished(entry):
                self._tell_call(entry)
            case events.TextDelta(_, text):
                self._add_text(text)
            case events.TextFinished():
                self.end_text()
            case events.TextDiscarded():
                if self.end_text():
                    self._out.say("Note: That text was not part of the answer.")
            case events.Retrying(_, delay_ms, reason):
                self._out.quote("Warning:", f"{reason}. Trying again in {delay_ms / 1000:g}s.")
            case events.ApprovalRequested(approval):
                self.approvals[approval.id] = approval
                self._verdicts_told.add(approval.verdicts)
            case events.ApprovalResolved(approval_id):
                self.approvals.pop(approval_id, None)
            case events.HandOverRequested():
                self.hand_overs.append(event)
            case events.FileOpened():
                self._tell_file(event)
            case events.SubAgentsChanged(sub_agents):
                self._tell_sub_agents(sub_agents)
            case events.TurnEnded(result):
                self.end_text()
                self._verdicts_told.clear()
                self.ended_turns += 1
                if result.ending != "completed":
                    self.failed_turn = result

    def _catch_up(self, snapshot: events.Snapshot) -> None:
        self.end_text()
        shown = [
            entry
            for entry in snapshot.entries
            if not any(cut.start <= entry.id < cut.end for cut in snapshot.taken_back)
        ]
        if snapshot.status.task_id == self.status.task_id:
            self._out.say("Warning: The output fell behind, so some of it is repeated or left out.")
            start = self.next_id - 1
            shown = [e for e in shown if e.id >= start or e.id in self._unfinished]
        else:
            self._open_chat(snapshot.status)
            prompts = [entry.id for entry in shown if isinstance(entry, UserEntry)]
            if len(prompts) > _RECALLED_PROMPTS:
                self._out.say("The last three prompts follow. /export saves the whole chat.")
                shown = [entry for entry in shown if entry.id >= prompts[-_RECALLED_PROMPTS]]
        self.status, self.sub_agents = snapshot.status, snapshot.sub_agents
        self.approvals = {approval.id: approval for approval in snapshot.approvals}
        self._unfinished.clear()
        for entry in shown:
            self._tell_entry(entry)
        self.next_id = max((entry.id + 1 for entry in snapshot.entries), default=0)
        self.queue = snapshot.queue
        if self.queue:
            self._out.say(f"{count(len(self.queue), 'message is', 'messages are')} in /queue.")

    def _open_chat(self, status: Status) -> None:
        self.details.clear()
        facts = [f"Chat in {status.workspace}", f"{status.mode} mode"]
        facts += [f"model {status.profile}"] * bool(status.profile)
        facts += ["auto-approve on"] * status.auto_approve + ["gate on"] * status.gate
        self._out.say(self._out.exact(", ".join(facts)) + ".")
        if status.title:
            self._out.quote("Title:", status.title)

    def _tell_status(self, status: Status) -> None:
        before, self.status = self.status, status
        if status.mode != before.mode:
            self._out.say(f"Mode: {status.mode}.")
        if status.profile and status.profile != before.profile:
            self._out.quote("Model:", f"{status.profile}.")
        if status.waiting not in ("", _USUAL_WAIT, before.waiting) and not status.wait_ends_ms:
            self._out.quote("Note:", in_words(status.waiting))

    def _tell_queue(self, queue: tuple[QueuedPrompt, ...]) -> None:
        known, self.queue = {prompt.id for prompt in self.queue}, queue
        for prompt in queue:
            if prompt.id not in known:
                self.just_typed = ""
                self._out.say(f"Queued for {due_at(prompt)}.")

    def _tell_entry(self, entry: Entry) -> None:
        self.next_id = entry.id + 1
        match entry:
            case UserEntry(_, text):
                if text.strip() != self.just_typed:
                    self._out.quote("You:", text)
                self.just_typed = ""
            case NoticeEntry(_, level, text):
                self._out.quote(_LEVELS[level], in_words(text))
            case ToolEntry():
                self._tell_call(entry)
            case TextEntry(_, kind, text, streaming):
                self.end_text()
                self._streaming = entry
                if kind == "reasoning" and streaming:
                    self._out.say("Thinking.")
                self._add_text(text)
                if not streaming:
                    self.end_text()

    def _add_text(self, text: str) -> None:
        self._pieces.append(text)
        if self._streaming and self._streaming.kind == "answer":
            self._out.stream(SPEAKER, text)

    def end_text(self) -> bool:
        """Return whether any of it was told."""
        entry, text = self._streaming, "".join(self._pieces)
        self._streaming, self._pieces = None, []
        self._out.end_stream(SPEAKER)
        if entry and entry.kind == "reasoning" and text:
            self.details.append(replace(entry, text=text))
        return bool(entry and entry.kind == "answer" and text.strip())

    def _tell_call(self, entry: ToolEntry) -> None:
        if entry.finished:
            self._unfinished.pop(entry.id, None)
            self.details.append(entry)
            self._out.say(call_line(entry))
            if entry.plan:
                self._out.block(as_text(entry.plan))
            elif entry.tail and entry.name != OWN_COMMAND:
                self._out.block(entry.tail)
            if entry.verdicts not in self._verdicts_told:
                tell_verdicts(self._out, entry.verdicts)
        elif self._unfinished.get(entry.id) != entry.state:
            self._unfinished[entry.id] = entry.state
            is_slow = entry.state == "running" and (
                entry.name in _SLOW_TOOLS or entry.label in _SLOW_STEPS
            )
            if is_slow or entry.state == "reviewing":
                self._out.say(call_line(entry))

    def _tell_file(self, opened: events.FileOpened) -> None:
        lines, start = split_lines(opened.text), max(opened.line, 1)
        shown = lines[start - 1 : start - 1 + _LINES_OF_OPENED_FILE]
        self._out.say(f"File {self._out.exact(opened.path)}, {count(len(lines), 'line')}:")
        for number, line in enumerate(shown, start):
            self._out.say(f"  {number}: {self._out.exact(without_ending(line))}")

    def _tell_sub_agents(self, sub_agents: tuple[SubAgent, ...]) -> None:
        known, self.sub_agents = {agent.key for agent in self.sub_agents}, sub_agents
        for agent in sub_agents:
            if agent.key not in known:
                self._out.quote(f"Sub-agent {agent.key} starts:", agent.task)


def due_at(prompt: QueuedPrompt) -> str:
    return "after this turn" if prompt.after_turn else "the next step"
