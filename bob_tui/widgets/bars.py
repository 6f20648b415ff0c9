"""The single lines round the conversation: title, a review's progress and status."""

from collections.abc import Callable, Sequence

from rich.style import Style
from rich.text import Text
from textual import events
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from bob_tui import actions
from bob_tui.core.reviews import ReviewProgress
from bob_tui.core.sanitise import as_title, one_line
from bob_tui.core.state import Mode, Status
from bob_tui.core.wording import count, token_figure
from bob_tui.widgets import theme
from bob_tui.widgets.render.layout import shorten, spread, to_strip

_METER_CELLS = 10
_PROGRESS_CELLS = 30
_MODE_COLOURS: dict[Mode, str] = {"agent": theme.BLUE, "plan": theme.PURPLE, "ask": theme.CYAN}
_ROUTES = {"proxy": Text("via proxy", theme.muted), "direct": Text("proxy bypassed", theme.warning)}
_BY_IMPORTANCE = (
    *("mode", "auto", "gate", "share", "agents", "todos", "findings", "changes", "terminals"),
    *("review", "word", "model", "cost", "route", "tokens", "prompt", "help", "meter"),
)
CRAMPED_COLUMNS, CRAMPED_ROWS = 72, 16
"""Below either, a screen keeps to what the user needs in order to decide."""
SEPARATOR = Text(" · ", theme.faint)
BROWSING_KEYS = (("↑ ↓", "choose"), ("Enter", "open or close"), ("Esc", "back"))


class Bar(Widget):
    """One line. Changing it repaints that line only if it differs, and never lays out."""

    ALLOW_SELECT = False

    class Clicked(Message):
        def __init__(self, action: str) -> None:
            super().__init__()
            self.action = action

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._draw: Callable[[int], Text] = lambda _: Text()
        self._strip = Strip([])

    def show(self, draw: Callable[[int], Text]) -> None:
        self._draw = draw
        before, self._strip = self._strip, self._drawn()
        if self._strip != before:
            self.refresh()

    def on_click(self, event: events.Click) -> None:
        if action := event.style.meta.get("action"):
            self.post_message(self.Clicked(action))

    def render_line(self, y: int) -> Strip:
        if self._strip.cell_length != self.size.width:
            self._strip = self._drawn()
        return self._strip

    def _drawn(self) -> Strip:
        return to_strip(self._draw(self.size.width), self.size.width)


def title_line(status: Status, width: int) -> Text:
    folder, room = one_line(status.workspace), max(width // 3, 12)
    if len(folder) > room:
        folder = "…" + folder[1 - room :]
    left = Text.assemble((" BOB ", theme.badge), "  ", (folder, theme.muted))
    marks = Text()
    if status.instance:
        name = shorten(Text(one_line(status.instance)), 16)
        marks.append(f"  instance {name}", theme.accent)
    if status.task_id and not status.trusted:
        marks.append("  not trusted", theme.warning)
    if status.branch:
        room = min(width - left.cell_len - marks.cell_len - 5, 24)
        left += Text.assemble("  ", shorten(Text(one_line(status.branch), theme.faint), room))
    left += marks
    title = shorten(Text(as_title(status.title), theme.muted), width - left.cell_len - 4)
    return spread(left, title, width)


def screen_title(title: Text, is_waiting: bool, width: int) -> Text:
    left = Text.assemble((" BOB ", theme.badge), "  ", title)
    return spread(left, Text("? An approval is waiting" * is_waiting, theme.warning), width)


def review_line(review: ReviewProgress, width: int) -> Text:
    """The bar shrinks, and then the subject gives way."""
    figures = [Text(count(review.found, "finding"), theme.muted)]
    if review.total:
        figures.insert(0, Text(f"{review.done:,}/{review.total:,} checks", theme.muted))
    if failed := review.failed_batches:
        figures.append(Text(f"✗ {count(failed, 'batch', 'batches')} failed", theme.bad))
    counts, subject = SEPARATOR.join(figures), Text(one_line(review.subject), theme.faint)
    room = width - counts.cell_len - subject.cell_len - len(SEPARATOR) - 1
    cells = max(min(room, _PROGRESS_CELLS), _METER_CELLS)
    bar = _meter(cells * review.done // max(review.total, 1), cells, theme.accent)
    return shorten(Text.assemble(bar, SEPARATOR.join(filter(None, [counts, subject]))), width)


def status_line(status: Status, counts: Sequence[tuple[str, str]], width: int) -> Text:
    """`counts` are the folded panes, each with its action. What matters least gives way."""
    mode = Style(color=_MODE_COLOURS[status.mode], bold=True)
    left = {
        "mode": Text(status.mode.title(), mode),
        "word": Text(" Mode", mode),
        "auto": Text(" (auto-approve)" * status.auto_approve, theme.bad + theme.strong),
        "gate": _gate_sign(status),
        "model": _picker((status.profile or "no model") * bool(status.task_id), "model"),
        "prompt": _picker(status.prompt * bool(status.task_id), "prompt"),
        "review": Text.assemble(SEPARATOR, _control("Review", "review"))
        if status.reviewers
        else Text(),
    }
    share = status.context_tokens / status.context_window
    style = theme.bad if share >= 0.9 else theme.warning if share >= 0.7 else theme.muted
    window = ("" if status.window_is_known else "~") + token_figure(status.context_window)
    cost = status.cost
    if status.running_terminals:
        counts = [(f"Running {status.running_terminals}", "terminals"), *counts]
    is_crowded = sum(len(label) + len(SEPARATOR) for label, _ in counts) > width * 2 // 3
    gap = Text("  ") if is_crowded else SEPARATOR
    right = {
        **{action: Text.assemble(_control(label, action), gap) for label, action in counts},
        "meter": _meter(round(share * _METER_CELLS), _METER_CELLS, style),
        "route": Text.assemble(_ROUTES[status.route], SEPARATOR) if status.route else Text(),
        "tokens": Text(f"{token_figure(status.context_tokens)}/{window} ", style),
        "share": Text(f"{share:.0%}", style),
        "cost": Text() if cost is None else _aside(f"${cost:.{4 if 0 < cost < 0.01 else 2}f}"),
        "help": _aside(_help_hint(), theme.faint),
    }
    parts, room = left | right, width - 2
    for name in sorted(parts, key=_BY_IMPORTANCE.index):
        if parts[name].cell_len > room:
            del parts[name]
        else:
            room -= parts[name].cell_len
    ends = (Text.assemble(*(parts.get(name, "") for name in end)) for end in (left, right))
    return spread(next(ends), next(ends), width)


def _help_hint() -> str:
    help_key = actions.hint("help")
    return help_key if help_key == "/help" else f"{help_key} help"


def _gate_sign(status: Status) -> Text:
    if not status.gate:
        return Text()
    if not status.reviewers:
        return _aside("Gate: no reviewers", theme.warning)
    return _aside("Gate on", theme.good + theme.strong)


def _meter(filled: int, cells: int, style: Style) -> Text:
    filled = min(filled, cells)
    return Text.assemble(("█" * filled, style), ("░" * (cells - filled), theme.rule), " ")


def _control(label: str, action: str) -> Text:
    return Text(label, theme.accent + Style(meta={"action": action}))


def _aside(words: str, style: Style = theme.muted) -> Text:
    return Text.assemble(SEPARATOR, (words, style))


def _picker(name: str, action: str) -> Text:
    label = Text.assemble(shorten(Text(one_line(name), theme.muted), 24), (" ▾", theme.faint))
    label.stylize(Style(meta={"action": action}))
    return Text.assemble(SEPARATOR, label) if name else Text()


def hint_gap(columns: int) -> str:
    return "   " if columns > 84 else "  "


def key_hints(*hints: tuple[str, str], enabled: bool = True, gap: str = "   ") -> Text:
    key_style, label_style = (theme.key, theme.muted) if enabled else (theme.faint, theme.faint)
    parts = (Text.assemble((key, key_style), " ", (label, label_style)) for key, label in hints)
    return Text(gap).join(parts)
