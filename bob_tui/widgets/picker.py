"""The list above the draft: files, commands, skills or earlier prompts, and a line of keys."""

from collections.abc import Sequence

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalGroup

from bob_tui.core.frozen import frozen
from bob_tui.core.sanitise import one_line
from bob_tui.widgets import theme
from bob_tui.widgets.bars import Bar, key_hints
from bob_tui.widgets.choice_list import ChoiceList
from bob_tui.widgets.render.layout import fill, shorten, spread

_WIDEST = 110


@frozen
class Suggestion:
    text: str
    """What it puts into the draft."""
    label: str
    help: str = ""
    aside: str = ""
    is_path: bool = False


class Picker(VerticalGroup):
    DEFAULT_CSS = """
    Picker { display: none; }
    Picker > ChoiceList { height: 0; max-height: 8; padding: 0 1; }
    """

    def __init__(self) -> None:
        super().__init__()
        self.choices = ChoiceList(self._describe)
        self._keys = Bar()
        self._label_cells = 0

    def compose(self) -> ComposeResult:
        yield from (self.choices, self._keys)

    def offer(self, suggestions: Sequence[Suggestion], start: int = 0) -> None:
        self._label_cells = max((Text(each.label).cell_len for each in suggestions), default=0)
        self.choices.offer(suggestions, start)

    def explain(self, *hints: tuple[str, str], note: str = "") -> None:
        """With nothing to say, it closes."""
        self._keys.show(
            lambda width: (
                spread(
                    Text.assemble("  ", key_hints(*hints)),
                    Text(note, theme.muted),
                    min(width, _WIDEST),
                )
                if hints
                else Text(f"  {note}", theme.muted)
            )
        )
        self.display = bool(hints or note)

    def close(self) -> None:
        if self.display:
            self.offer(())
            self.display = False

    def _describe(self, suggestion: Suggestion, width: int) -> Text:
        label = one_line(suggestion.label)
        if suggestion.is_path:
            return _path(label, width)
        if not suggestion.help:
            return Text(label)
        width = min(width, _WIDEST) - 1
        cells = min(self._label_cells, width * 9 // 20)
        name, space, hint = label.partition(" ")
        usage = Text.assemble((name, theme.accent), (space + hint, theme.muted))
        left = Text.assemble(fill(shorten(usage, cells), cells + 2), one_line(suggestion.help))
        return spread(left, Text(suggestion.aside, theme.muted), width)


def _path(path: str, width: int) -> Text:
    """The start gives way, as the name says most."""
    if Text(path).cell_len > width:
        path = path[-width:]
        while path and Text(path).cell_len >= width:
            path = path[1:]
        path = f"…{path}"
    name_start = path.rfind("/", 0, -1) + 1
    return Text.assemble((path[:name_start], theme.muted), path[name_start:])
