"""How a todo looks in a list."""

from collections.abc import Sequence

from rich.style import Style
from rich.text import Text

from bob_tui.core.progress import Priority, Todo, TodoStatus
from bob_tui.core.sanitise import one_line
from bob_tui.widgets import theme

WAITING = "Waiting for /continue"

_LOOKS: dict[TodoStatus, tuple[Text, Style | str]] = {
    "not-started": (Text("○ ", theme.faint), ""),
    "in-progress": (Text("● ", theme.accent), theme.strong),
    "completed": (Text("✓ ", theme.good), theme.muted),
}
_PRIORITIES: dict[Priority, Style] = {"high": theme.warning, "medium": theme.muted}
_TITLE_CHARS = 2000


def progress(todos: Sequence[Todo]) -> str:
    return f"{sum(todo.status == 'completed' for todo in todos)}/{len(todos)}"


def symbol(todo: Todo) -> Text:
    return _LOOKS[todo.status][0]


def title(todo: Todo) -> Text:
    return Text(one_line(todo.title[:_TITLE_CHARS]), _LOOKS[todo.status][1])


def priority(todo: Todo) -> Text:
    is_open = todo.status != "completed"
    return Text(todo.priority, (is_open and _PRIORITIES.get(todo.priority)) or theme.faint)
