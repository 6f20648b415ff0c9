"""Searches the transcript. It takes the composer's place, and the draft waits beneath."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import VerticalGroup

from bob_tui import actions
from bob_tui.core.errors import BobError
from bob_tui.core.sanitise import one_line
from bob_tui.core.search_queries import MOST_SEARCHED_CHARS, EntryMatches, SearchChat
from bob_tui.widgets import theme
from bob_tui.widgets.bars import Bar, key_hints
from bob_tui.widgets.editor import Editor, Input, key_of
from bob_tui.widgets.render.layout import shorten
from bob_tui.widgets.throttle import Throttle
from bob_tui.widgets.transcript import Ask, Transcript

_REST_SECONDS = 0.05
_RECOUNT_SECONDS = 1.0
_STEPS = {"enter": -1, "up": -1, "down": 1}


class SearchBar(VerticalGroup):
    """Keys only note what is wanted, and one job catches up. So none waits, and none is lost."""

    DEFAULT_CSS = """
    SearchBar Editor, SearchBar Editor:focus { border: round $primary; }
    """

    def __init__(self, ask: Ask, transcript: Transcript, leave: Callable[[], None]) -> None:
        super().__init__()
        self.editor = Editor("Words in the chat or in a tool's output")
        self.editor.compact, self.editor.border_title = False, "Search"
        self.editor.styles.height, self.editor.styles.padding = 3, (0, 1)
        self.working = Throttle(self._catch_up, _REST_SECONDS)
        self._recounting = Throttle(self._count_again, _RECOUNT_SECONDS)
        self._ask, self._transcript, self._leave = ask, transcript, leave
        self._outcome = Bar()
        self._counted_for: str | None = None
        self._is_stale = False
        self._found: Sequence[EntryMatches] = ()
        self._ends: list[int] = []
        """How many matches there are up to and with each entry."""
        self._index = self._steps = self._start_id = 0

    @property
    def _words(self) -> str:
        return self.editor.text.strip()

    def compose(self) -> ComposeResult:
        yield from (self.editor, self._outcome)

    def on_mount(self) -> None:
        self.working.start(self)
        self._recounting.start(self)

    def open(self, words: str) -> None:
        """Without words it offers the last ones, which typing replaces."""
        self.display, self._counted_for, self._steps = True, None, 0
        self._start_id = self._transcript.last_id_in_view
        if words:
            self.editor.load_text(" ".join(words.split()))
        self.editor.select_all()
        self._tell(Text())
        self.working.ask()

    def close(self) -> None:
        if self.display:
            self.display = False
            self._transcript.look_for("")

    def chat_changed(self) -> None:
        if self.display:
            self._recounting.ask()

    def step(self, by: int) -> None:
        self._steps += by
        self.working.ask()

    async def take_input(self, event: Input) -> None:
        key, before = key_of(event), self._words
        if key in ("escape", "ctrl+c"):
            self._leave()
        elif key in _STEPS:
            self.step(_STEPS[key])
        elif key in ("pageup", "pagedown"):
            self._transcript.scroll_by_key(key)
        elif key not in actions.NEW_LINE.keys:
            if isinstance(event, events.Paste):
                event = events.Paste(" ".join(event.text.split()))
            await self.editor.take_input(event)
            if self._words != before:
                self._steps = 0
                self.working.ask()

    async def _count_again(self) -> None:
        self._is_stale = True
        self.working.ask()

    async def _catch_up(self) -> None:
        words = self._words
        is_new = words != self._counted_for
        try:
            if len(words) > MOST_SEARCHED_CHARS:
                self._counted_for = None
                self._transcript.look_for("")
                raise BobError(f"Search for {MOST_SEARCHED_CHARS} characters at most.")
            if is_new or self._is_stale:
                await self._count(words)
            if words == self._words and self.display:
                await self._move(words, is_new=is_new)
        except BobError as error:
            self._tell(Text(f"✗ {one_line(str(error))}", theme.bad))

    async def _count(self, words: str) -> None:
        is_new, self._is_stale = words != self._counted_for, False
        self._counted_for = None
        if is_new and words:
            self._tell(Text("Searching…", theme.muted))
        self._found = await self._ask(SearchChat(words)) if words else ()
        self._ends = list(accumulate(each.count for each in self._found))
        if words == self._words:
            self._counted_for = words
        if is_new:  # the nearest match that is in view or above it
            above = bisect_right(self._found, self._start_id, key=lambda each: each.entry_id)
            self._index = self._ends[above - 1] - 1 if above else 0

    async def _move(self, words: str, *, is_new: bool) -> None:
        steps, self._steps = self._steps, 0
        if is_new:
            self._transcript.look_for(words)
        if not self._found:
            self._tell(Text("No match" * bool(words), theme.warning))
            return
        self._index = (min(self._index, self._ends[-1] - 1) + steps) % self._ends[-1]
        if is_new or steps:
            at = bisect_right(self._ends, self._index)
            nth = self._index - self._ends[at] + self._found[at].count
            await self._transcript.show_match(self._found[at].entry_id, nth)
        self._tell(Text(f"{self._index + 1:,} of {self._ends[-1]:,}", theme.strong))

    def _tell(self, outcome: Text) -> None:
        keys = key_hints(("Enter ↑", "earlier"), ("↓", "later"), ("Esc", "close"))
        self._outcome.show(partial(shorten, Text("   ").join(filter(None, [outcome, keys]))))
