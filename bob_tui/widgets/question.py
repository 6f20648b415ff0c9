"""The box that shows one question of a dialog: its text, a field, a list and its keys."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Generic, Literal, TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.widgets import Static

from bob_tui.core.frozen import frozen
from bob_tui.core.sanitise import clean, one_line
from bob_tui.core.state import Level
from bob_tui.widgets import theme
from bob_tui.widgets.bars import CRAMPED_ROWS, Bar, key_hints
from bob_tui.widgets.choice_list import ChoiceList
from bob_tui.widgets.editor import Editor
from bob_tui.widgets.grace import Grace
from bob_tui.widgets.render.layout import fill, hang, shorten, spread, wrap

Value = TypeVar("Value", covariant=True)
Tone = Literal["good"] | Level
Field = Literal["", "filter", "line", "secret", "lines"]

_WIDTH = 92
_HELP_LINES = 2
_SHOWN_CHARS = 2000
_TONES: dict[Tone, Text] = {
    "good": Text("✓ ", theme.good),
    "info": Text("· ", theme.muted),
    "warning": Text("! ", theme.warning),
    "error": Text("✗ ", theme.bad),
}


@frozen
class Option(Generic[Value]):
    label: str
    value: Value
    detail: str = ""
    help: str = ""
    mark: str = ""


@frozen
class Question:
    title: str
    text: str = ""
    hints: tuple[tuple[str, str], ...] = ()
    field: Field = ""
    placeholder: str = ""
    typed: str = ""
    options: Sequence[Option[Any]] = ()
    start: str | int = ""
    """The label of the option that the cursor starts on, or its place where labels repeat."""
    from_typed: Callable[[str], list[Option[Any]]] | None = None
    """Makes more options of whatever is typed."""
    is_guarded: bool = False
    """It opens by itself, so its keys count only after a moment.

    Text goes to the draft and moves the cursor to the last option, which must decide nothing.
    """


class QuestionBox(VerticalGroup):
    def __init__(self) -> None:
        super().__init__()
        self.question = Question("")
        self.remarks: list[tuple[Tone, str]] = []
        self.editor = Editor("")
        self.choices = ChoiceList(self._describe)
        self._head, self._help, self._hints = Static(id="head"), Static(id="help"), Bar()
        self._label_width = 0
        self.grace = Grace(self, self.redraw)

    def compose(self) -> ComposeResult:
        yield from (self._head, self.editor, self.choices, self._help, self._hints)

    def pose(self, question: Question) -> None:
        self.question, editor = question, self.editor
        editor.load_text(question.typed)  # also forgets the undo history, which may hold a key
        editor.is_secret, editor.placeholder = question.field == "secret", question.placeholder
        editor.display = bool(question.field)
        if question.field == "line":
            editor.select_all()
        elif question.field == "filter":
            editor.move_cursor(editor.document.end)
        self.screen.set_focus(editor if question.field else None, scroll_visible=False)
        self._label_width = max((len(option.label) for option in question.options), default=0)
        found = self._matching()
        start = next((at for at, option in enumerate(found) if option.label == question.start), 0)
        if isinstance(question.start, int):
            start = min(question.start, max(len(found) - 1, 0))
        self.choices.offer(found, start)
        if question.is_guarded:
            self.grace.start()
        self.redraw()

    @property
    def is_armed(self) -> bool:
        return self.grace.is_over or not self.question.is_guarded

    def filter(self) -> None:
        self.choices.offer(self._matching())

    def redraw(self, clock: str = "") -> None:
        question, (columns, rows) = self.question, self.app.size
        width, gap = min(columns, _WIDTH), max(rows - 24, 0) // 4
        self.styles.width, self.styles.margin = width, (gap, 0, 0, 0)
        width -= 4
        help_lines = self._help_lines(width) if rows >= CRAMPED_ROWS else []
        field_rows = 3 * bool(question.field)
        room = rows - 2 * gap - 4 - len(help_lines) - field_rows  # less the border and the keys
        head = self._head_within(width, clock, max(room - (min(len(question.options), 4) or 1), 1))
        room = max(room - len(head), 1)
        self.choices.styles.max_height = room
        self.editor.styles.max_height = 3 + room if question.field == "lines" else 5
        self.editor.styles.min_height = min(7, 3 + room) if question.field == "lines" else 3
        self._head.update(Text("\n").join(head))
        self._help.update(Text("\n").join(help_lines))
        self._help.display = bool(help_lines)
        self._hints.show(partial(spread, key_hints(*question.hints, enabled=self.is_armed), Text()))

    def _head_within(self, width: int, clock: str, rows: int) -> list[Text]:
        """What a guarded question would allow must not slip out of sight unnoticed."""
        lines = self._head_lines(width, clock, self.remarks)
        if self.question.is_guarded and len(lines) > rows:
            lines = self._head_lines(width, clock, [])
            if (hidden := len(lines) - rows) > 1 and rows > 1:  # the last one is blank
                warning = Text(f"! {hidden} more lines do not fit. Read them before you agree.")
                warning.stylize(theme.warning)
                lines[rows - 1] = shorten(warning, width)
        return lines[:rows]

    def _head_lines(self, width: int, clock: str, remarks: list[tuple[Tone, str]]) -> list[Text]:
        question = self.question
        title = Text.assemble((one_line(question.title), theme.strong), (f" {clock}", theme.faint))
        lines = [shorten(title, width)]
        for tone, remark in remarks:
            sign = _TONES[tone]
            lines += hang(wrap(Text(clean(remark[:_SHOWN_CHARS]), sign.style), width - 2), sign)
        if question.text:
            lines += wrap(Text(clean(question.text), theme.muted), width)
        return lines + [Text()] * (bool(question.options) and not question.field)

    def _help_lines(self, width: int) -> list[Text]:
        if self.question.options and not self.choices.items:
            return [Text("  Nothing matches.", theme.muted)]
        if not any(option.help for option in self.question.options):
            return []
        text = self.choices.chosen.help if self.choices.chosen else ""
        text = " ".join(clean(text[:_SHOWN_CHARS]).split())
        first, *rest = wrap(Text(text, theme.muted), width)
        rule = Text("─" * width, theme.rule)
        return [rule, first, shorten(Text("").join(rest[:_HELP_LINES]), width)]

    def _matching(self) -> list[Option[Any]]:
        question, typed = self.question, self.editor.text.strip()
        words = typed.casefold().split()
        found = [o for o in question.options if all(w in o.label.casefold() for w in words)]
        found.sort(key=lambda option: option.label.casefold() != typed.casefold())
        if typed and question.from_typed and not (found and found[0].label == typed):
            found += question.from_typed(typed)
        return found

    def _describe(self, option: Option[Any], width: int) -> Text:
        label = Text(one_line(option.label[:_SHOWN_CHARS]))
        if option.detail:
            room = max(min(self._label_width, _WIDTH * 2 // 5), min(label.cell_len, width // 2))
            detail = Text(one_line(option.detail[:_SHOWN_CHARS]), theme.muted)
            label = Text.assemble(fill(shorten(label, room), room + 2), detail)
        return spread(label, Text(option.mark, theme.accent), width)
