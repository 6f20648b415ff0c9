"""Findings as cards under their reviewers' names. The chosen card is open."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from rich.text import Text
from textual import events

from bob_tui.core.reviews import Finding, Severity
from bob_tui.core.sanitise import one_line
from bob_tui.widgets import theme
from bob_tui.widgets.pager import LazySection, Pager
from bob_tui.widgets.render import findings as finding_text
from bob_tui.widgets.render.layout import BLANK, Block, shorten, wrap
from bob_tui.widgets.viewport import Frame, Position

_CARD_ROWS = 2


class Cards(Pager):
    """Each card is a section. The chosen one never leaves the view."""

    ALLOW_SELECT = False

    def __init__(self, shown: Callable[[], None]) -> None:
        super().__init__()
        self.findings: Sequence[Finding] = ()
        self.index = 0
        self._shown = shown
        self._counts: dict[str, Counter[Severity]] = {}

    @property
    def chosen(self) -> Finding | None:
        return self.findings[self.index] if self.findings else None

    @property
    def is_cut_below(self) -> bool:
        """Whether the open card goes on below the view."""
        return bool(self.findings) and _goes_on(self.frame, self.index, 1)

    def offer(self, findings: Sequence[Finding], if_none: Text) -> None:
        """The choice stays on its finding, or else passes to the next one that is left."""
        if findings and findings == self.findings:
            return
        places = {finding.id: index for index, finding in enumerate(findings)}
        before, was_chosen = self.index, self.chosen
        nearest = (*self.findings[before:], *reversed(self.findings[:before]))
        self.index = next((places[each.id] for each in nearest if each.id in places), 0)
        self.findings, self._counts = findings, defaultdict(Counter)
        for finding in findings:
            self._counts[finding.agent][finding.severity] += 1
        is_same = bool(was_chosen and was_chosen.id in places)
        counts, moved, viewport = self._counts, self.index - before, self.viewport

        def replace() -> None:
            top = viewport.top or Position(0)
            viewport.clear()
            for index in range(len(findings)):
                viewport.put(index, LazySection(partial(_blocks, findings, counts, index)))
            if not findings:
                viewport.put(0, LazySection(lambda: [Block(partial(wrap, if_none))]))
            # The choice keeps its row, and a long card the place where it is being read.
            start = Position(max(top.section + moved, 0))
            viewport.top = top._replace(section=start.section) if is_same else start

        self.change(replace)
        self._open(keeps_place=is_same)

    def choose(self, index: int) -> None:
        index = max(min(index, len(self.findings) - 1), 0)
        if index != self.index:
            closed = LazySection(partial(_blocks, self.findings, self._counts, self.index))
            self.change(partial(self.viewport.put, self.index, closed))
            self.index = index
            self._open()

    def find(self, wanted: Finding) -> None:
        ids = [finding.id for finding in self.findings]
        if wanted.id in ids:
            self.choose(ids.index(wanted.id))

    def take_key(self, key: str) -> bool:
        """Return whether it was one that moves."""
        page, all_ = max(self.size.height - 2, 1), len(self.findings)
        if by := {"up": -1, "k": -1, "down": 1, "j": 1, "home": -all_, "end": all_}.get(key):
            self.choose(self.index + by)
        elif key in ("pageup", "pagedown"):
            self._read_on(page if key == "pagedown" else -page, max(page // _CARD_ROWS, 1))
        else:
            return False
        return True

    def scroll_lines(self, lines: int) -> None:
        self._read_on(lines, 1)

    def frame_shown(self) -> None:
        self._shown()

    def on_resize(self) -> None:
        self._open(keeps_place=True)

    def on_click(self, event: events.Click) -> None:
        # The cards move when one opens, so the second half of a double click would miss.
        if event.chain == 1 and self.settled and event.y < len(self.frame.rows):
            self.choose(self.frame.rows[event.y].position.section)

    def _read_on(self, lines: int, cards: int) -> None:
        """Through the open card while some of it is out of view, and then to another."""
        index, viewport = self.index, self.viewport

        def scroll() -> None:
            if _goes_on(viewport.frame(), index, lines):  # an earlier key may have reached its end
                viewport.scroll(lines)
                viewport.top = max(viewport.top or Position(index), Position(index))

        if _goes_on(self.frame, index, lines):
            self.change(scroll)
        else:
            self.choose(index + (cards if lines > 0 else -cards))

    def _open(self, *, keeps_place: bool = False) -> None:
        if not self.findings:
            return
        index, viewport = self.index, self.viewport
        card = LazySection(partial(_blocks, self.findings, self._counts, index, is_open=True))

        def show() -> None:
            viewport.put(index, card)
            if not (keeps_place and viewport.top and viewport.top.section == index):
                viewport.reveal(index)

        self.change(show)


def _goes_on(frame: Frame, index: int, direction: int) -> bool:
    if direction > 0:
        return frame.below is not None and frame.below.section == index
    return bool(frame.rows) and Position(index) < frame.rows[0].position < Position(index + 1)


def _blocks(
    findings: Sequence[Finding],
    counts: dict[str, Counter[Severity]],
    index: int,
    *,
    is_open: bool = False,
) -> list[Block]:
    finding, heading = findings[index], []
    if not index or findings[index - 1].agent != finding.agent:
        name = (f"{one_line(finding.agent)}  ", theme.strong)
        line = Text.assemble(name, finding_text.tally(counts[finding.agent]))
        heading = [*[BLANK] * bool(index), Block(lambda width: [shorten(line, width)])]
    if is_open:
        return [*heading, *finding_text.full_blocks(finding, theme.cursor_row)]
    return [*heading, Block(partial(finding_text.card_rows, finding))]
