"""The sub-agents, full screen: their tree, and the transcript of one."""

from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical

from bob_tui import actions
from bob_tui.core.bus import Client
from bob_tui.core.commands import CancelSubAgent
from bob_tui.core.errors import BobError
from bob_tui.core.progress import SubAgent
from bob_tui.screens.base import KeyboardScreen
from bob_tui.screens.mirror import Mirror
from bob_tui.widgets import theme
from bob_tui.widgets.bars import BROWSING_KEYS, SEPARATOR, Bar, key_hints, screen_title
from bob_tui.widgets.choice_list import ChoiceList
from bob_tui.widgets.editor import Input, is_text, key_of
from bob_tui.widgets.grace import Grace
from bob_tui.widgets.render import sub_agents as agent_text
from bob_tui.widgets.render.layout import fill, shorten, spread
from bob_tui.widgets.ticker import Ticker
from bob_tui.widgets.transcript import SubAgentTranscript

_WIDEST_ROW, _LEAST_FULL_ROW = 140, 60
_STATE_COLUMNS = len("delegating  ")
_POLL_SECONDS = 0.25
_NONE = "This chat has no sub-agents. BOB starts them for large searches and side tasks."


async def open_sub_agents(chat: KeyboardScreen, client: Client) -> None:
    if not chat.mirror.sub_agents:
        raise BobError(_NONE)
    await chat.app.push_screen(TreeScreen(client, chat.mirror))


class _SubAgentScreen(KeyboardScreen):
    """The key that cancels counts only after a moment, so that typing cancels nothing."""

    closing_action = "agents"

    def __init__(self, client: Client, mirror: Mirror) -> None:
        super().__init__()
        self.client, self.mirror = client, mirror
        self.grace = Grace(self, self.redraw)
        self.title_bar, self.summary, self.keys = Bar("reader-title"), Bar(), Bar()

    @property
    def chosen(self) -> SubAgent | None:
        raise NotImplementedError

    def redraw(self) -> None:
        raise NotImplementedError

    def on_mount(self) -> None:
        self.follow(self.mirror)
        self.grace.start()

    def show_bars(self, title: Text, *hints: tuple[str, str], more: str = "") -> None:
        self.title_bar.show(partial(screen_title, title, bool(self.mirror.approvals)))
        keys = [key_hints(*hints)]
        if self.chosen and not self.chosen.finished:
            keys.append(key_hints(("x", "cancel it"), enabled=self.grace.is_over))
        self.keys.show(partial(spread, Text("   ").join(keys), Text(more, theme.warning)))

    def take_text(self, event: Input) -> None:
        if key_of(event) == "x" and self.grace.is_over and self.chosen:
            self.client.send(CancelSubAgent(self.chosen.key))
        elif is_text(event):
            self.grace.start()


class TreeScreen(_SubAgentScreen):
    def __init__(self, client: Client, mirror: Mirror) -> None:
        super().__init__(client, mirror)
        # It lists keys, so that news of a sub-agent moves neither the cursor nor the view.
        self.rows = ChoiceList[int](self._describe)
        self._columns, self._task_bar = Bar(), Bar("chosen-task")
        self._tree: dict[int, tuple[SubAgent, int]] = {}
        self._clock = Ticker(self, self.redraw)

    @property
    def chosen(self) -> SubAgent | None:
        return self._tree[self.rows.chosen][0] if self.rows.chosen else None

    def compose(self) -> ComposeResult:
        yield from (self.title_bar, self._columns, Vertical(self.rows))
        yield from (self._task_bar, self.summary, self.keys)

    def follow(self, mirror: Mirror) -> None:
        agents = mirror.sub_agents
        self._tree = {agent.key: (agent, depth) for agent, depth in agent_text.tree(agents)}
        if (keys := list(self._tree)) != self.rows.items:
            key = self.rows.chosen
            if key not in self._tree:
                key = next((a.key for a in agents if not a.finished), max(keys, default=0))
            self.rows.offer(keys, keys.index(key) if key else 0)
        self._clock.run(agent_text.any_runs(agents))
        self.redraw()

    def redraw(self) -> None:
        done = f"{agent_text.progress(self.mirror.sub_agents)} ended"
        title = Text.assemble(("Sub-agents  ", theme.strong), (done, theme.muted))
        hints = [("↑ ↓", "choose"), ("Enter", "transcript")] * bool(self._tree)
        self.show_bars(title, ("Esc", "close"), *hints)
        agent = self.chosen
        self._columns.show(self._column_names)
        self._task_bar.show(partial(shorten, agent_text.branch(agent) if agent else Text(_NONE)))
        self.summary.show(partial(shorten, _summary(agent) if agent else Text()))
        self.rows.refresh()

    async def take_input(self, event: Input) -> None:
        key, rows = key_of(event), self.rows
        page, length = rows.size.height, len(rows.items)
        if self.is_closed_by(key):
            await self.app.pop_screen()
        elif key == "enter":
            await self._open_chosen()
        elif by := {"pageup": -page, "pagedown": page, "home": -length, "end": length}.get(key):
            rows.move_by(by)
        elif rows.move_by_key(key):
            self.redraw()
        else:
            self.take_text(event)

    def on_resize(self) -> None:
        self.call_after_refresh(self.redraw)

    async def on_choice_list_moved(self, message: ChoiceList.Moved) -> None:
        self.redraw()
        if message.by_click:
            await self._open_chosen()

    async def _open_chosen(self) -> None:
        if self.chosen:
            await self.app.push_screen(TranscriptScreen(self.client, self.mirror, self.chosen))

    def _column_names(self, width: int) -> Text:
        scrolls = len(self.rows.items) > self.rows.size.height > 0
        names = _row(
            Text("Task"), Text("State"), Text("Tool"), "Tokens", "Time", width - 2 - 3 * scrolls
        )
        return Text(f"  {names.plain}", theme.faint)

    def _describe(self, key: int, width: int) -> Text:
        agent, depth = self._tree[key]
        texts = agent_text.branch(agent, depth), agent_text.state(agent), agent_text.tool(agent)
        return _row(*texts, agent_text.tokens(agent), agent_text.clock(agent), width)


class TranscriptScreen(_SubAgentScreen):
    def __init__(self, client: Client, mirror: Mirror, agent: SubAgent) -> None:
        super().__init__(client, mirror)
        self.transcript = SubAgentTranscript(client.query, agent.key)
        self._agent = agent
        self._poll = Ticker(self, self._catch_up, _POLL_SECONDS)

    @property
    def chosen(self) -> SubAgent:
        return self._agent

    def compose(self) -> ComposeResult:
        yield from (self.title_bar, self.transcript, self.summary, self.keys)

    def follow(self, mirror: Mirror) -> None:
        self._agent = next((a for a in mirror.sub_agents if a.key == self._agent.key), self._agent)
        self._poll.run(self._agent.state == "running")
        self._catch_up()

    def redraw(self) -> None:
        agent, transcript = self._agent, self.transcript
        title = Text.assemble(("Sub-agent  ", theme.strong), agent_text.branch(agent))
        details = actions.label("details")
        hints = [
            ("Esc", "back"),
            ("↑ ↓", "scroll"),
            *[(details, "details")] * bool(details and transcript.has_folds),
        ]
        more = "↓ more below" * transcript.frame.more_below
        self.show_bars(title, *(BROWSING_KEYS if transcript.browsing else hints), more=more)
        self.summary.show(partial(shorten, _summary(agent)))

    async def take_input(self, event: Input) -> None:
        key, transcript = key_of(event), self.transcript
        move = transcript.browse_by_key if transcript.browsing else transcript.scroll_by_key
        if key == "ctrl+c" and self.get_selected_text():
            await self.copy_selection()
        elif key in actions.keys_of("details") or (key == "escape" and transcript.browsing):
            transcript.set_browsing(transcript.has_folds and not transcript.browsing)
            self.redraw()
        elif self.is_closed_by(key):
            await self.app.pop_screen()
        elif not move("end" if key in actions.NEWEST.keys else key):
            self.take_text(event)

    def on_pager_scrolled(self) -> None:
        self.redraw()

    def on_sub_agent_transcript_grew(self) -> None:
        self.redraw()

    def _catch_up(self) -> None:
        self.transcript.catch_up()
        self.redraw()


def _row(task: Text, state: Text, tool: Text, tokens: str, clock: str, width: int) -> Text:
    if width < _LEAST_FULL_ROW:  # the line below the list has the rest
        room = width - _STATE_COLUMNS
        return Text.assemble(fill(shorten(task, room - 2), room), state)
    figures = Text(f"{tokens:>6}{clock:>9}", theme.faint)
    room = min(width, _WIDEST_ROW) - _STATE_COLUMNS - figures.cell_len
    cells = ((task, room - room * 2 // 5), (state, _STATE_COLUMNS), (tool, room * 2 // 5))
    return Text.assemble(*(fill(shorten(text, size - 2), size) for text, size in cells), figures)


def _summary(agent: SubAgent) -> Text:
    spent = f"{agent_text.tokens(agent)} tokens" * bool(agent.tokens)
    figures = (Text(figure, theme.faint) for figure in (agent_text.clock(agent), spent))
    return SEPARATOR.join(filter(None, [agent_text.state(agent), *figures, agent_text.tool(agent)]))
