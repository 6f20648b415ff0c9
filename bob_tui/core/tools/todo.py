"""The tool that keeps the model's todo list."""

import asyncio
import re
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator, model_validator
from pydantic_core import from_json

from bob_tui.core.progress import Todo, TodoStatus
from bob_tui.core.state import ToolDetail
from bob_tui.core.todos.checklist import MOST_TODOS, plain, still_open, with_ids
from bob_tui.core.tools.base import Arguments, Context, Outcome, Proposal, Tool
from bob_tui.core.wording import abridged, listed

_TITLE_NAMES = ("title", "content", "task", "text", "name", "description")
_NOTE_NAMES = ("note", "notes", "description")
_SPELLINGS = {
    "not-started": "notstarted pending todo open new",
    "in-progress": "inprogress started doing active",
    "completed": "completed complete done finished",
    "high": "high",
    "medium": "medium normal",
    "low": "low",
}
_WORDS = {spelling: word for word, known in _SPELLINGS.items() for spelling in known.split()}
_OVERRULED = {
    "ticked": "The user has ticked {}; keep that completed.",
    "open": "The user has reopened {}; that is not done yet.",
    "gone": "The user has removed {}; leave that off.",
}


def _as_text(given: object) -> object:
    if isinstance(given, int | float) and not isinstance(given, bool):
        return str(given).removesuffix(".0")
    return plain(given) if isinstance(given, str) else given


def _as_word(given: object) -> object:
    if not isinstance(given, str):
        return given
    letters = re.sub(r"[\s_-]", "", given.lower())
    return None if letters in ("", "none") else _WORDS.get(letters, given)


_Text, _Word = BeforeValidator(_as_text), BeforeValidator(_as_word)


class Item(Arguments):
    id: Annotated[str, Field(max_length=40), _Text]
    title: Annotated[str, Field(min_length=1, max_length=200), _Text]
    status: Annotated[TodoStatus, _Word]
    priority: Annotated[Literal["high", "medium", "low"] | None, _Word] = None
    note: Annotated[str, Field(max_length=500), _Text] = ""

    @model_validator(mode="before")
    @classmethod
    def _as_meant(cls, given: object) -> object:
        """Small models leave fields out, and use the names of other agents' tools."""
        if isinstance(given, str):
            given = {"title": given}
        if not isinstance(given, dict):
            raise ValueError("a todo is an object")
        fields = {name: value for name, value in given.items() if value is not None}
        for wanted, names in (("title", _TITLE_NAMES), ("note", _NOTE_NAMES)):
            if used := next((name for name in names if name in fields), None):
                fields[wanted] = fields.pop(used)
        return {"id": "", "status": "not-started", **fields}


class ManageTodoList(Arguments):
    todos: list[Item]

    @field_validator("todos", mode="before")
    @classmethod
    def _as_list(cls, given: Any) -> Any:
        if isinstance(given, str):
            with suppress(ValueError):
                given = from_json(given)
        if isinstance(given, list) and len(given) > MOST_TODOS:
            raise ValueError(f"a list holds {MOST_TODOS} todos at most; drop or merge some")
        return given

    @field_validator("todos")
    @classmethod
    def _with_ids(cls, items: list[Item]) -> list[Item]:
        ids = Counter(item.id for item in items if item.id)
        if repeated := [name for name, times in ids.items() if times > 1]:
            raise ValueError(f"each id must be unique, but these repeat: {listed(repeated)}")
        free = (str(number) for number in count(1) if str(number) not in ids)
        return [item if item.id else item.model_copy(update={"id": next(free)}) for item in items]

    def subject(self) -> str:
        for status in ("in-progress", "not-started"):
            if titles := [item.title for item in self.todos if item.status == status]:
                return titles[0]
        return "all done" if self.todos else "no todos"


async def _keep(arguments: ManageTodoList, context: Context) -> Outcome:
    sent = [Todo(i.id, i.title, i.status, i.priority or "", i.note) for i in arguments.todos]
    keeping = asyncio.create_task(context.todos.replace(sent))
    with suppress(asyncio.CancelledError):  # an interrupt waits for the true outcome
        await asyncio.shield(keeping)
    overruled, todos = await keeping, context.todos.now.own
    summary = f"{len(todos) - len(still_open(todos))} of {len(todos)} done" if todos else "cleared"
    told = [f"Saved: {summary}."]
    for box, sentence in _OVERRULED.items():
        if titles := [f'"{abridged(todo.title, 60)}"' for todo, edit in overruled if edit == box]:
            told.append(sentence.format(listed(titles, 10)))
    detail = "\n".join([with_ids(todos) or "The list is empty.", *told[1:]])
    return Outcome(" ".join(told), summary, detail=ToolDetail(detail))


def manage_todo_list(arguments: ManageTodoList, context: Context) -> Proposal:
    return Proposal(partial(_keep, arguments, context))


TOOLS = (
    Tool(
        "manage_todo_list",
        "Todos",
        "todo",
        "Track work of several steps. Send the whole list each time a step starts or ends.",
        ManageTodoList,
        manage_todo_list,
    ),
)
