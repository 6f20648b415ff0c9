"""Puts the questions of a flow, such as the set-up, to the user, one at a time.

A flow is a plain coroutine. Input is held while it runs between two questions, so keys that
come in a burst reach the question they were meant for. Anything slow goes through `wait`.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from textual import events
from textual.app import ComposeResult

from bob_tui import actions
from bob_tui.core.bus import Client
from bob_tui.core.errors import BobError
from bob_tui.core.queries import Query, Reply
from bob_tui.core.state import Status
from bob_tui.core.wording import duration
from bob_tui.screens.base import KeyboardScreen
from bob_tui.widgets.choice_list import ChoiceList
from bob_tui.widgets.editor import Editor, Input, is_text, key_of
from bob_tui.widgets.question import Field, Option, Question, QuestionBox, Tone

Value = TypeVar("Value")
ToDraft = Callable[[Input], Awaitable[object]]
Flow = Callable[["Dialog"], Awaitable[object]]

_LISTED_WITHOUT_FILTER = 8
_UNSAVED = "Enter saves your changes; Esc again drops them."


class Back(Exception):
    """The user left a question unanswered."""


class Done(Exception):
    """Closes the dialog from any depth."""


class Dialog(KeyboardScreen):
    """It appears with its first question, so a flow that has none shows nothing."""

    def __init__(self, client: Client, status: Callable[[], Status], to_draft: ToDraft) -> None:
        super().__init__()
        self.client = client
        self.status = status
        self._to_draft = to_draft
        self.box = QuestionBox()
        self.answers = 0
        self.is_over = False
        self.next_screen: KeyboardScreen | None = None
        """Opens when the flow has ended."""
        self._reply: asyncio.Future[str] | None = None
        self._keys: Sequence[str] = ()
        self._at_rest = asyncio.Event()
        self._warned_at = ""

    def compose(self) -> ComposeResult:
        yield self.box

    async def open(self, flow: Flow) -> None:
        self.app.run_worker(self._follow(flow))
        await self._at_rest.wait()

    def remark(self, tone: Tone, text: str) -> None:
        """Shown with each question until the next answer."""
        if (tone, text) not in self.box.remarks:
            self.box.remarks.append((tone, text))
        if self._reply:
            self.box.redraw()

    async def ask(
        self, title: str, text: str, typed: str = "", field: Field = "line", placeholder: str = ""
    ) -> str:
        keys = (("Enter", "save"), (actions.new_line_hint(), "new line")) * (field == "lines")
        hints = (*(keys or [("Enter", "confirm")]), ("Esc", "back"))
        await self._pose(Question(title, text, hints, field, placeholder, typed), ["enter"])
        return self.box.editor.text.strip()

    async def choose(
        self, title: str, options: Sequence[Option[Value]], text: str = "", start: str = ""
    ) -> Value:
        value, _ = await self.browse(Question(title, text, options=options, start=start))
        chosen: Value = value
        return chosen

    async def browse(
        self,
        question: Question,
        keys: Mapping[str, str] | None = None,
        news: asyncio.Future[Any] | None = None,
    ) -> tuple[Any, str]:
        """The chosen option's value, and which key chose it. `keys` says what each does.

        When `news` comes first, no key is given.
        """
        keys = {"enter": "choose", **(keys or {})}
        hints = (("↑ ↓", "move"), *((k.title(), does) for k, does in keys.items()), ("Esc", "back"))
        if question.typed or question.from_typed or len(question.options) > _LISTED_WITHOUT_FILTER:
            placeholder = question.placeholder or "Type to search"
            question = replace(question, field="filter", placeholder=placeholder)
        key = await self._pose(replace(question, hints=hints), list(keys), news)
        chosen = self.box.choices.chosen
        return chosen.value if chosen else None, key

    async def confirm(self, title: str, text: str, deed: str) -> None:
        if not await self.choose(title, [Option("Keep it", False), Option(deed, True)], text):
            raise Back

    async def wait(self, title: str, request: Query[Reply]) -> Reply:
        work = asyncio.ensure_future(self.client.query(request))
        try:
            await self._pose(Question(f"● {title}", hints=(("Esc", "cancel"),)), [], work)
            return work.result()
        finally:
            work.cancel()

    async def take_input(self, event: Input) -> None:
        await self._at_rest.wait()
        key, box = key_of(event), self.box
        if not self._reply:
            return
        if key in ("escape", "ctrl+c"):
            await self._leave(key)
        elif box.question.is_guarded and is_text(event):
            box.grace.start()
            box.choices.move_by(len(box.choices.items))
            await self._to_draft(event)
        elif not box.is_armed:
            pass
        elif key == "delete" and not box.editor.cursor_at_end_of_text:
            await self._edit(event)
        elif key in self._keys and (box.choices.chosen or not box.question.options):
            await self._answer(key)
        elif box.question.options and key in ("pageup", "pagedown"):
            box.choices.move_by(box.choices.size.height * (1 if key == "pagedown" else -1))
        elif box.choices.move_by_key(key):
            box.redraw()
        elif box.question.field:
            await self._edit(event)

    async def on_choice_list_moved(self, message: ChoiceList.Moved) -> None:
        if message.by_click and "enter" in self._keys and self.box.is_armed:
            self._resolve("enter")
        self.box.redraw()

    def on_editor_refused(self, message: Editor.Refused) -> None:
        self.remark("error", message.reason)

    def on_resize(self) -> None:
        self.box.redraw()

    async def _edit(self, event: Input) -> None:
        if self.box.question.field != "lines":
            if key_of(event) in actions.NEW_LINE.keys:
                return
            if isinstance(event, events.Paste):
                event = events.Paste(event.text.strip())
        await self.box.editor.take_input(event)
        if self.box.question.options:
            self.box.filter()
            self.box.redraw()

    async def _leave(self, key: str) -> None:
        question, text = self.box.question, self.box.editor.text
        if question.field == "lines" and text not in (question.typed, self._warned_at):
            self._warned_at = text
            self.box.remarks.clear()
            self.remark("warning", _UNSAVED)
        else:
            await self._answer(key)

    async def _answer(self, key: str) -> None:
        self._resolve(key)
        await self._at_rest.wait()

    def _resolve(self, key: str) -> None:
        if self._reply and not self._reply.done():
            self._at_rest.clear()
            self._reply.set_result(key)

    async def _pose(
        self, question: Question, keys: Sequence[str], work: asyncio.Future[Any] | None = None
    ) -> str:
        """Return the key that answered, or nothing once the work is done."""
        if not self.is_mounted:
            await self.app.push_screen(self)
        self.box.pose(question)
        self._keys, self._warned_at, started = keys, question.typed, time.monotonic()
        reply = self._reply = asyncio.Future[str]()
        self._at_rest.set()
        while work and not (work.done() or reply.done()):
            await asyncio.wait([work, reply], timeout=1, return_when=asyncio.FIRST_COMPLETED)
            self.box.redraw("" if question.options else duration(time.monotonic() - started))
        if work:
            self._resolve("")
        key = await reply
        self._reply = None
        if key:
            self.box.remarks.clear()
        if key in ("escape", "ctrl+c"):
            raise Back if key == "escape" else Done
        self.answers += bool(key)
        return key

    async def _follow(self, flow: Flow) -> None:
        try:
            with suppress(Back, Done):
                try:
                    await flow(self)
                except BobError as error:
                    self.remark("error", str(error))
                    await self._pose(Question("That failed", hints=(("Esc", "close"),)), ["enter"])
            self.is_over = True
            if self.is_mounted:
                await self.app.pop_screen()
            if self.next_screen:
                await self.app.push_screen(self.next_screen)
        except Exception as error:
            self.app.exit(error)  # Textual's own report would print local variables, such as a key
        finally:
            self._at_rest.set()
