"""The single lines round the conversation: title, queue and status."""

from collections.abc import Callable

from rich.style import Style
from rich.text import Text
from textual import events
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from bob_tui.core.sanitise import one_line
from bob_tui.core.state import Mode, QueuedPrompt, Status
from bob_tui.core.wording import token_figure
from bob_tui.widgets import theme
from bob_tui.widgets.render.layout import shorten, spread, to_strip

_METER_CELLS = 10
_MODE_COLOURS: dict[Mode, str] = {"agent": theme.BLUE, "plan": theme.PURPLE, "ask": theme.CYAN}
_ROUTES = {"proxy": Text("via proxy", theme.muted), "direct": Text("proxy bypassed", theme.warning)}
SEPARATOR = Text(" · ", theme.faint)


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
    branch = shorten(Text(one_line(status.branch), theme.faint), 24)
    left = Text.assemble((" BOB ", theme.badge), "  ", (folder, theme.muted), "  ", branch)
    if status.task_id and not status.trusted:
        left.append("  " * bool(branch) + "not trusted", theme.warning)
    title = shorten(Text(one_line(status.title), theme.muted), width - left.cell_len - 4)
    return spread(left, title, width)


def screen_title(title: Text, is_waiting: bool, width: int) -> Text:
    left = Text.assemble((" BOB ", theme.badge), "  ", title)
    return spread(left, Text("? An approval is waiting" * is_waiting, theme.warning), width)


def queue_line(queue: tuple[QueuedPrompt, ...], width: int) -> Text:
    newest = queue[-1]
    when = "after this turn" if newest.after_turn else "at the next step"
    left = Text.assemble((f"Queued {len(queue)}  ", theme.warning), one_line(newest.text[:width]))
    return spread(left, Text(f"{when} · ↑ edits", theme.faint), width)


def status_line(status: Status, changed_files: int, width: int) -> Text:
    mode = Text.assemble(
        (f"{status.mode.title()} Mode", Style(color=_MODE_COLOURS[status.mode], bold=True)),
        (" (auto-approve)" if status.auto_approve else "", theme.bad + theme.strong),
    )
    pickers = (_picker(status.profile or "no model", "model"), _picker(status.prompt, "prompt"))
    left = SEPARATOR.join([mode, *filter(None, pickers)]) if status.task_id else mode

    share = status.context_tokens / status.context_window
    style = theme.bad if share >= 0.9 else theme.warning if share >= 0.7 else theme.muted
    window = ("" if status.window_is_known else "~") + token_figure(status.context_window)
    parts = [Text(f"{token_figure(status.context_tokens)}/{window} {share:.0%}", style)]
    if status.cost is not None:
        parts.append(Text(f"${status.cost:.{4 if 0 < status.cost < 0.01 else 2}f}", theme.muted))
    if status.route:
        parts.insert(0, _ROUTES[status.route])
    filled = min(round(share * _METER_CELLS), _METER_CELLS)
    meter = Text.assemble(("█" * filled, style), ("░" * (_METER_CELLS - filled), theme.rule), " ")
    figures = SEPARATOR.join(parts)
    with_help = SEPARATOR.join([figures, Text("F1 help", theme.faint)])
    counts = Text.assemble(
        _count("Running", status.running_terminals, "terminals"),
        _count("Changes", changed_files, "changes"),
    )
    choices = [Text.assemble(counts, right) for right in (meter + with_help, with_help, figures)]
    fitting = (right for right in choices if left.cell_len + right.cell_len + 2 <= width)
    return spread(left, next(fitting, choices[-1]), width)


def _count(label: str, number: int, action: str) -> Text:
    style = theme.accent + Style(meta={"action": action})
    return Text.assemble((f"{label} {number:,}", style), SEPARATOR) if number else Text()


def _picker(name: str, action: str) -> Text:
    label = Text.assemble(shorten(Text(one_line(name), theme.muted), 24), (" ▾", theme.faint))
    label.stylize(Style(meta={"action": action}))
    return label if name else Text()


def hint_gap(columns: int) -> str:
    return "   " if columns > 84 else "  "


def key_hints(*hints: tuple[str, str], enabled: bool = True, gap: str = "   ") -> Text:
    key_style, label_style = (theme.key, theme.muted) if enabled else (theme.faint, theme.faint)
    parts = (Text.assemble((key, key_style), " ", (label, label_style)) for key, label in hints)
    return Text(gap).join(parts)
