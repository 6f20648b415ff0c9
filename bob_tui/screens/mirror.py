"""What the screens know of the session, kept up to date from its events."""

from bob_tui.core import events
from bob_tui.core.progress import SubAgent, Todos
from bob_tui.core.state import (
    Entry,
    Status,
    TextEntry,
    ToolEntry,
    UserEntry,
    is_within,
)
from bob_tui.core.wording import count


class Mirror:
    def __init__(self) -> None:
        self._reset(events.Snapshot(Status()))

    def _reset(self, snapshot: events.Snapshot) -> None:
        self.status = snapshot.status
        self.queue = snapshot.queue
        self.approvals = {each.id: each for each in snapshot.approvals}
        self.changes = snapshot.changes
        self.findings = snapshot.findings
        self.review = snapshot.review
        self.todos = snapshot.todos
        self._todos_are_stale = False
        self._sub_agents = snapshot.sub_agents
        self._taken_back = snapshot.taken_back
        self._is_in_turn = snapshot.status.busy
        # A snapshot does not say where the turn began, so its newest prompt stands in.
        prompts = [entry.id for entry in snapshot.entries if isinstance(entry, UserEntry)]
        self._turn_start = max(prompts + [a.prompt for a in self._sub_agents], default=0)
        self._at_work: dict[int, Entry] = {}
        for entry in snapshot.entries:
            self._note(entry)

    @property
    def sub_agents(self) -> list[SubAgent]:
        """Without those whose prompt was taken back."""
        return [
            agent for agent in self._sub_agents if not is_within(agent.prompt, self._taken_back)
        ]

    @property
    def fresh_sub_agents(self) -> list[SubAgent]:
        return [agent for agent in self.sub_agents if agent.prompt >= self._turn_start]

    @property
    def fresh_todos(self) -> Todos:
        """Without a list that was all done before this turn began."""
        return Todos((), self.todos.others) if self._todos_are_stale else self.todos

    @property
    def doing(self) -> str:
        at_work = list(self._at_work.values())
        calls = [entry for entry in at_work if isinstance(entry, ToolEntry)]
        own_steps = [call.label for call in calls if not call.call_id]
        if (self.review or own_steps) and not self.status.wait_ends_ms:
            return "Reviewing" if self.review or "Review" in own_steps else "Summarising"
        if self.status.waiting:
            return self.status.waiting
        if any(call.state == "reviewing" for call in calls):
            return "Reviewers are at work"
        if working := sum(not agent.finished for agent in self._sub_agents):
            return f"Waiting for {count(working, 'sub-agent')}"
        match at_work:
            case [*_, TextEntry(_, kind)]:
                return "Thinking" if kind == "reasoning" else "Writing"
        return "Running" if at_work else "Working"

    def apply(self, event: events.Event) -> None:
        match event:
            case events.Snapshot():
                self._reset(event)
            case events.StatusChanged(status):
                self.status = status
            case events.QueueChanged(queue):
                self.queue = queue
            case events.ApprovalRequested(approval):
                self.approvals[approval.id] = approval
            case events.ApprovalResolved(approval_id):
                self.approvals.pop(approval_id, None)
            case events.FilesChanged(changes):
                self.changes = changes
            case events.FindingsChanged(findings):
                self.findings = findings
            case events.ReviewProgressed(review):
                self.review = review
            case events.TodosChanged(todos):
                self._todos_are_stale &= todos.own == self.todos.own
                self.todos = todos
            case events.SubAgentsChanged(sub_agents):
                self._sub_agents = sub_agents
            case events.EntriesTakenBack(ranges):
                self._taken_back = ranges
            case events.EntryAdded(UserEntry(entry_id)) if not self._is_in_turn:
                self._is_in_turn, self._turn_start = True, entry_id
                self._todos_are_stale = all(todo.status == "completed" for todo in self.todos.own)
            case (
                events.EntryAdded(entry) | events.ToolProgressed(entry) | events.ToolFinished(entry)
            ):
                self._note(entry)
            case events.TextFinished(entry_id) | events.TextDiscarded(entry_id):
                self._at_work.pop(entry_id, None)
            case events.TurnEnded():
                self._is_in_turn = False
                self._at_work.clear()

    def _note(self, entry: Entry) -> None:
        match entry:
            case TextEntry(streaming=True) | ToolEntry(state="running" | "reviewing"):
                self._at_work[entry.id] = entry
            case _:
                self._at_work.pop(entry.id, None)
