"""The todos, full screen."""

from collections.abc import Iterator
from functools import partial

from rich.text import Text

from bob_tui.core import queries
from bob_tui.core.bus import Client
from bob_tui.core.errors import BobError
from bob_tui.core.progress import Todo, Todos
from bob_tui.core.sanitise import clean
from bob_tui.screens.base import KeyboardScreen
from bob_tui.screens.mirror import Mirror
from bob_tui.screens.reader import Reader
from bob_tui.widgets import theme
from bob_tui.widgets.pager import LazySection
from bob_tui.widgets.render import todos as todo_text
from bob_tui.widgets.render.layout import BLANK, Block, hang, spread, wrap

_WIDEST = 100
_PRIORITY_COLUMNS = len("  medium")
_NONE = "There are no todos. BOB keeps a list for longer tasks; yours go in TASKS.md."


async def open_todos(chat: KeyboardScreen, client: Client) -> None:
    todos = await client.query(queries.ListTodos())
    if not (todos.own or todos.others):
        raise BobError(_NONE)
    await chat.app.push_screen(TodosScreen(todos, chat.mirror))


class TodosScreen(Reader):
    def __init__(self, todos: Todos, mirror: Mirror) -> None:
        super().__init__("Todos", lambda: list(_blocks(todos)), closing_action="todos")
        self._mirrored = mirror.todos  # it can lag behind the reply

    def follow(self, mirror: Mirror) -> None:
        super().follow(mirror)
        if mirror.todos != self._mirrored:
            todos = self._mirrored = mirror.todos
            section = LazySection(lambda: list(_blocks(todos)))
            self.pager.change(partial(self.pager.viewport.put, 0, section))


def _blocks(todos: Todos) -> Iterator[Block]:
    if todos.own:
        yield _heading("This task", f"{todo_text.progress(todos.own)} done")
        yield from (Block(partial(_draw_todo, todo)) for todo in todos.own)
    if todos.others:
        yield from [BLANK] * bool(todos.own)
        yield _heading(todo_text.WAITING, f"{len(todos.others):,} open")
        yield from (Block(partial(_draw_todo, todo)) for todo in todos.others)
    if not (todos.own or todos.others):
        yield Block(partial(wrap, Text(_NONE, theme.muted)))


def _heading(name: str, remark: str) -> Block:
    return Block(partial(wrap, Text.assemble((f"{name}  ", theme.strong), (remark, theme.muted))))


def _draw_todo(todo: Todo, width: int) -> list[Text]:
    width = min(width, _WIDEST) - 2
    first, *rest = wrap(todo_text.title(todo), width - _PRIORITY_COLUMNS) or [Text()]
    if note := clean(todo.note).strip():
        rest += wrap(Text(note, theme.faint), width - _PRIORITY_COLUMNS)
    return hang([spread(first, todo_text.priority(todo), width), *rest], todo_text.symbol(todo))
