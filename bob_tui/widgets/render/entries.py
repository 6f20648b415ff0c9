"""How each kind of transcript entry looks."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from rich.style import Style
from rich.text import Text

from bob_tui import actions
from bob_tui.core.sanitise import clean, one_line
from bob_tui.core.state import (
    OWN_COMMAND,
    Entry,
    Level,
    NoticeEntry,
    TextEntry,
    ToolDetail,
    ToolEntry,
    ToolState,
    UserEntry,
    Verdict,
)
from bob_tui.core.wording import count
from bob_tui.widgets import theme
from bob_tui.widgets.render.layout import (
    BLANK,
    NOTHING,
    Block,
    fill,
    fold,
    hang,
    shorten,
    slices,
    spread,
    wrap,
)
from bob_tui.widgets.render.markdown_stream import MarkdownStream
from bob_tui.widgets.render.plans import plan_blocks
from bob_tui.widgets.render.verdicts import first_lines, marks, reason_blocks

_STATES: dict[ToolState, tuple[str, Style]] = {
    "waiting": ("○", theme.faint),
    "reviewing": ("◌", theme.accent),
    "asking": ("?", theme.warning),
    "running": ("●", theme.accent),
    "success": ("✓", theme.good),
    "error": ("✗", theme.bad),
    "rejected": ("⊘", theme.warning),
    "interrupted": ("■", theme.warning),
}
_HELD_UP: dict[ToolState, str] = {"reviewing": "in review", "asking": "needs approval"}
_LEVELS: dict[Level, tuple[str, Style]] = {
    "info": ("· ", theme.muted),
    "warning": ("! ", theme.warning),
    "error": ("✗ ", theme.bad),
}
_TIPS = (
    ("newline", "new line"),
    ("mode", "agent, plan or ask mode"),
    ("help", "all keys and commands"),
)
_DIFF_STYLES = {"+": theme.good, "-": theme.bad, "@": theme.faint}
_WIDEST_CALL = 100
SHORT_SUBJECT = 40
_TAIL_LINES = 3
_VERDICT_INDENT = 6
_OUTPUT_BAR = Text("    │ ", theme.rule)


class EntryView:
    """An entry and how it is being looked at. Call `changed` after setting anything."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.tight = False
        self.expanded = False
        self.selected = False
        self.is_taken_back = False
        self.detail: ToolDetail | None = None
        self._pieces = [entry.text] if isinstance(entry, TextEntry) else []
        self._pieces_fed = 0
        self._markdown: MarkdownStream | None = None
        self._blocks: list[Block] | None = None

    @property
    def foldable(self) -> bool:
        entry = self.entry
        is_reasoning = isinstance(entry, TextEntry) and entry.kind == "reasoning"
        return (is_reasoning or isinstance(entry, ToolEntry)) and not self._is_hidden

    @property
    def _is_hidden(self) -> bool:
        entry = self.entry
        is_discarded = isinstance(entry, TextEntry) and not (entry.streaming or any(self._pieces))
        return is_discarded or self.is_taken_back

    @property
    def lacks_detail(self) -> bool:
        entry = self.entry
        return self.expanded and isinstance(entry, ToolEntry) and entry.finished and not self.detail

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def append(self, text: str) -> None:
        self._pieces.append(text)
        self.changed()

    def clear(self) -> None:
        self._pieces, self._pieces_fed, self._markdown = [], 0, None

    def changed(self) -> None:
        self._blocks = None

    def blocks(self) -> list[Block]:
        if self._is_hidden:
            return [NOTHING]
        if self._blocks is None:
            self._blocks = [NOTHING if self.tight else BLANK, *self._content()]
        return self._blocks

    def _content(self) -> Iterator[Block]:
        match self.entry:
            case UserEntry(_, text):
                for index, piece in enumerate(slices(clean(text).strip("\n"))):
                    yield Block(partial(_draw_prompt, piece, "  " if index else "› "))
            case NoticeEntry(_, level, text):
                yield Block(partial(_draw_notice, level, text))
            case TextEntry(_, "answer"):
                self._markdown = self._markdown or MarkdownStream()
                self._markdown.feed("".join(self._pieces[self._pieces_fed :]))
                self._pieces_fed = len(self._pieces)
                yield from self._markdown.blocks()
            case TextEntry() as entry:
                yield from self._reasoning(entry)
            case ToolEntry() as entry:
                yield from self._call(entry)

    def _reasoning(self, entry: TextEntry) -> Iterator[Block]:
        size = "" if entry.streaming else count(len(self.text.split()), "word")
        label = "Thinking…" if entry.streaming else "Reasoning"
        left = Text(f"{'▾' if self.expanded else '▸'} {label}", theme.faint)
        yield Block(partial(_draw_heading, left, Text(size, theme.faint), self.selected))
        if self.expanded:
            yield from prose_blocks(self.text)

    def _call(self, entry: ToolEntry) -> Iterator[Block]:
        symbol, style = _STATES[entry.state]
        subject = one_line(entry.subject[: 2 * _WIDEST_CALL])
        left = Text.assemble((symbol, style), " ", (f"{entry.label:7} ", theme.muted), subject)
        summary = _HELD_UP.get(entry.state) or one_line(entry.summary)
        if entry.state == "asking" and entry.verdicts and entry.name == "run_command":
            summary = "keep or revert?"  # reviewers see a command only once it has run
        right = Text(summary, theme.faint if entry.state == "success" else style)
        yield Block(partial(_draw_heading, left, right, self.selected))
        if verdicts := _verdicts_of(entry):
            if self.expanded:
                yield from reason_blocks(verdicts, _VERDICT_INDENT)
            else:
                yield Block(partial(_draw_verdicts, verdicts))
        if entry.plan:
            yield from plan_blocks(entry.plan, with_descriptions=self.expanded)
            return
        if not self.expanded:
            if entry.name == OWN_COMMAND and entry.finished:
                yield from _output(clean(entry.tail), Text)
            elif entry.tail and entry.finished:
                yield from prose_blocks(entry.tail)
            elif entry.tail.strip():
                yield Block(partial(_draw_tail, entry.tail))
            return
        is_verbatim = entry.name == OWN_COMMAND or entry.label == "Attach"
        is_prose = not (entry.call_id or is_verbatim) or entry.name == "spawn_subagent"
        if len(entry.subject) > SHORT_SUBJECT:
            yield from _output(clean(entry.subject), Text, wrap if is_prose else fold)
        if self.detail and self.detail.is_diff:
            yield from _output(clean(self.detail.text), _colour_diff)
        else:
            blocks = prose_blocks if is_prose else output_blocks
            yield from blocks(self.detail.text if self.detail else entry.tail)


def output_blocks(output: str) -> Iterator[Block]:
    return _output(clean(output, keep_colour=True), _colour_output)


def prose_blocks(prose: str) -> Iterator[Block]:
    return _output(clean(prose), lambda piece: Text(piece, theme.muted), wrap)


def welcome() -> list[Block]:
    tips = [("Enter", "send, also while BOB works")]
    tips += [(actions.hint(name), use) for name, use in _TIPS]
    lines = [
        Text(),
        Text("Ask about your code, or describe a change.", theme.strong),
        Text("BOB reads what it needs, and shows you edits and commands first.", theme.muted),
        Text(),
        *(Text.assemble((f"{key:10} ", theme.accent), (use, theme.muted)) for key, use in tips),
    ]
    return [Block(lambda width: [row for line in lines for row in wrap(line, width)])]


def _draw_prompt(text: str, marker: str, width: int) -> list[Text]:
    rows = hang(wrap(Text(text, theme.strong), width - 2), Text(marker, theme.key))
    return [fill(row, width, theme.panel) for row in rows]


def _draw_notice(level: Level, text: str, width: int) -> list[Text]:
    symbol, style = _LEVELS[level]
    return hang(wrap(Text(clean(text), style), width - 2), Text(symbol, style))


def _draw_heading(left: Text, right: Text, selected: bool, width: int) -> list[Text]:
    marker = Text("› " if selected else "  ", theme.key)
    line = spread(Text.assemble(marker, left), right, min(width, _WIDEST_CALL))
    return [fill(line, width, theme.cursor_row) if selected else line]


def _verdicts_of(entry: ToolEntry) -> list[Verdict]:
    """Once the call has ended, no reviewer is still at work on it."""
    return [
        replace(verdict, state="none") if entry.finished and verdict.state == "waiting" else verdict
        for verdict in entry.verdicts
    ]


def _draw_verdicts(verdicts: list[Verdict], width: int) -> list[Text]:
    room = width - _VERDICT_INDENT
    rows = [*marks(verdicts, room), *first_lines(verdicts, room)]
    return hang(rows, Text(" " * _VERDICT_INDENT))


def _draw_tail(tail: str, width: int) -> list[Text]:
    lines = clean(tail).rstrip().expandtabs().split("\n")[-_TAIL_LINES:]
    rows = (shorten(Text(line, theme.faint), width - _OUTPUT_BAR.cell_len) for line in lines)
    return hang(rows, _OUTPUT_BAR, _OUTPUT_BAR)


def _output(
    text: str, colour: Callable[[str], Text], fit: Callable[[Text, int], list[Text]] = fold
) -> Iterator[Block]:
    def draw(piece: str, width: int) -> list[Text]:
        lines = colour(piece).split("\n", allow_blank=True)
        rows = (row for line in lines for row in fit(line, width - _OUTPUT_BAR.cell_len))
        return hang(rows, _OUTPUT_BAR, _OUTPUT_BAR)

    if text.strip():
        yield from (Block(partial(draw, piece)) for piece in slices(text.strip("\n")))


def _colour_diff(piece: str) -> Text:
    lines = piece.split("\n")
    return Text("\n").join(Text(line, _DIFF_STYLES.get(line[:1], theme.muted)) for line in lines)


def _colour_output(piece: str) -> Text:
    text = Text.from_ansi(piece, style=theme.muted)
    # A colour code that was cut in two between blocks is left in the text.
    return Text(clean(text.plain), theme.muted) if "\x1b" in text.plain else text
