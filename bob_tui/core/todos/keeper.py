"""A session's todos, kept in step with the conversation and with TASKS.md."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from bob_tui.core import events
from bob_tui.core.bus import Publish
from bob_tui.core.findings.keeper import Findings
from bob_tui.core.memory.folder import MemoryFolder
from bob_tui.core.progress import Todo, Todos
from bob_tui.core.state import EntryRange, Status
from bob_tui.core.storage import lock
from bob_tui.core.storage.records import Box
from bob_tui.core.storage.store import SavedSession, SessionStore
from bob_tui.core.todos.board import Board
from bob_tui.core.todos.checklist import MOST_TODOS, is_finding, still_open, with_ids
from bob_tui.core.todos.file import NEW_FILE, TasksFile
from bob_tui.core.todos.findings import ListedFindings, not_among
from bob_tui.core.todos.ledger import Cuts, Ledger, joined
from bob_tui.core.wording import abridged, count

if TYPE_CHECKING:
    from bob_tui.core.findings.store import FindingStore

T = TypeVar("T")

LINES_AT_ONCE = 30
LINE_CHARS = 1000
CONTINUE = "Continue with:\n{}\nTrack these with manage_todo_list, under the same ids."


class TodoList:
    def __init__(
        self,
        folder: MemoryFolder,
        store: SessionStore,
        saved: SavedSession,
        findings: Findings,
        *,
        publish: Publish,
        status: Callable[[], Status],
        prompt: Callable[[], int],
        taken_back: Callable[[], Sequence[EntryRange]],
    ) -> None:
        self._folder = folder
        self._file = TasksFile(folder)
        self._findings = ListedFindings(self._file)
        self._refresh_findings = findings.refresh
        findings.list_as_todos = self._list_findings
        self._ledger = Ledger(store, saved)
        self._session = saved.info.id
        self._publish = publish
        self._status = status
        self._prompt = prompt
        self._taken_back = taken_back
        self._turn = asyncio.Lock()
        self._waiting: list[Todo] = []
        self._earlier_chats: list[str] = []
        self._cleared_after: Cuts | None = None
        self._file_is_behind = False
        self._saved_as_open = saved.info.has_open_todos
        self.on_change: Callable[[], None] = lambda: None
        self.now = Todos(self._ledger.own(taken_back()))
        self.taken_up: list[str] = []
        """The titles of the chats and tasks of the last /continue."""
        self.is_parked = saved.info.todos_are_parked
        """BOB does not go on with it by itself. A new list or /continue ends that."""

    @property
    def has_open(self) -> bool:
        return bool(still_open(self.now.own))

    def checklist(self, chars: float) -> str:
        """The model's own list, if any of it is open. The open titles stay, whatever the room."""
        todos = still_open(self.now.own)
        fuller = (text for text in map(with_ids, (self.now.own, todos)) if len(text) <= chars)
        return next(fuller, with_ids(replace(todo, note="") for todo in todos)) if todos else ""

    async def refresh(self) -> Todos:
        """Read TASKS.md again. It writes only what an earlier write could not."""
        await self._work(self._catch_up)
        return self.now

    async def replace(self, todos: Sequence[Todo]) -> list[tuple[Todo, Box]]:
        """Take the model's list. Return the todos that a person's edit overruled."""
        self.is_parked = False
        return await self._work(partial(self._replace, todos, self._newest_prompt()))

    async def follow_conversation(self) -> None:
        """Called after an undo, a redo and /clear."""
        await self._work(self._follow)

    def keep_ticks(self) -> None:
        """The newest cut is /clear, which takes no work back, and so reopens no person's line."""
        self._cleared_after = self._taken_back()[:-1]

    async def take_up(self) -> str:
        """The prompt for /continue. Empty if nothing is open."""
        self.is_parked = False
        self._earlier_chats = []
        await self._refresh_findings()
        todos = await self._work(partial(self._take_up, self._newest_prompt()))
        origins = "".join(f'\nSome come from the earlier chat "{t}".' for t in self._earlier_chats)
        quotes = self._findings.quotes(todos)
        self.taken_up = [*self._earlier_chats, *(todo.title for todo in todos)]
        return CONTINUE.format(with_ids(todos) + origins) + quotes if todos else ""

    async def _list_findings(self, store: "FindingStore", branch: str) -> None:
        await self._work(lambda _: self._follow_findings(store, branch))

    def _newest_prompt(self) -> int:
        """Or, where that was taken back, a key that stands and comes before the next prompt's."""
        return max([self._prompt(), *(cut.end for cut in self._taken_back())])

    async def _work(self, work: Callable[[Cuts], T]) -> T:
        """Once begun, it goes to its end, so that the list, the store and the file agree."""
        async with self._turn:
            cuts = self._taken_back()
            running = asyncio.get_running_loop().run_in_executor(None, work, cuts)
            try:
                return await asyncio.shield(running)
            finally:
                await asyncio.wait([running])
                self._show(cuts)

    def _show(self, cuts: Cuts) -> None:
        own = self._ledger.own(cuts)
        listed = {todo.id for todo in own}
        before = self.now
        self.now = Todos(own, tuple(todo for todo in self._waiting if todo.id not in listed))
        if self.now != before:
            self._publish(events.TodosChanged(self.now))
        if self._ledger.save() or self.has_open != self._saved_as_open:
            self._saved_as_open = self.has_open
            self.on_change()

    # The rest runs in a thread, one piece of work at a time.

    def _catch_up(self, cuts: Cuts) -> None:
        if self._file_is_behind:
            self._follow(cuts)
        self._look()

    def _look(self) -> Board | None:
        """Gives the file if its lines may be offered."""
        is_trusted = self._status().trusted
        board = self._file.read() if is_trusted or not self._ledger.is_unused else None
        self._notice(board)
        return board if is_trusted else None

    def _replace(self, todos: Sequence[Todo], prompt: int, cuts: Cuts) -> list[tuple[Todo, Box]]:
        with self._editing(has_lines=bool(todos)) as board:
            overruled = self._ledger.accept(todos, prompt, cuts)
            self._write(board, self._ledger.own(cuts), cuts)
        return overruled

    def _follow(self, cuts: Cuts) -> None:
        if self._cleared_after is not None:
            self._ledger.keep_ticks(self._cleared_after)
            self._cleared_after = None
        if not self._ledger.is_unused:
            with self._editing(has_lines=bool(self._ledger.own(cuts))) as board:
                self._write(board, self._ledger.own(cuts), cuts)

    def _follow_findings(self, store: "FindingStore", branch: str) -> None:
        self._findings.follow(store, branch, may_write=self._status().mode != "ask")
        self._ledger.follow_findings(self._findings.todos, self._findings.stale)
        self._look()

    def _take_up(self, prompt: int, cuts: Cuts) -> list[Todo]:
        board = self._look()
        todos = self._adopt(board, prompt, cuts)
        offered = still_open(todos)
        listed = {todo.id for todo in offered}
        people = still_open(board.people.values()) if board else []
        known = {todo.id for todo in todos}
        findings = [
            todo for todo in not_among(self._findings.todos, people) if todo.id not in known
        ]
        lines = [*(line for line in people if line.id not in listed), *findings]
        taken = [
            replace(
                line, title=abridged(line.title, LINE_CHARS), note=abridged(line.note, LINE_CHARS)
            )
            for line in lines[: max(0, min(LINES_AT_ONCE, MOST_TODOS - len(offered)))]
        ]
        self._ledger.hand_over([*todos, *taken], [t for t in taken if not is_finding(t)])
        if later := len(lines) - len(taken):
            self._tell(f"A later /continue takes up {count(later, 'more line')}.")
        elif not (offered or taken):
            self._tell_why_nothing(board)
        return [*offered, *taken]

    def _adopt(self, board: Board | None, prompt: int, cuts: Cuts) -> tuple[Todo, ...]:
        """The list with the todos that other sessions left, which move to this one's section."""
        if self._ledger.is_unused and not any(self._left(board).values()):
            return ()
        with self._editing(has_lines=False) as held:
            todos = own = self._ledger.own(cuts)
            emptied = []
            source = board and (held or board)
            for session, left in self._left(source).items():
                if len(still_open(more := joined(todos, left))) <= MOST_TODOS:
                    todos = more
                    emptied.append(session)
                    if source and left and (title := source.title_of(session)):
                        self._earlier_chats.append(title)
            if self._write(held, todos, cuts, emptied) and todos != own:
                self._ledger.put(prompt, todos)
                # It also puts the prompt after the list's key, so that an undo loses no todo.
                self._tell(f"Took over {count(len(todos) - len(own), 'todo')} of an earlier chat.")
        return todos

    def _tell_why_nothing(self, board: Board | None) -> None:
        shown, sections = self._file.shown, board.chats if board else {}
        if self._findings.todos:
            self._tell("BOB has worked on the open findings. /review checks that they are fixed.")
        elif not self._status().trusted and self._file.exists():
            self._tell(f"BOB takes tasks from {shown} only in a trusted folder; see /trust.")
        elif any(
            still_open(sections[key].tasks.values()) for key in sections.keys() - {self._session}
        ):
            self._tell(f"The open todos in {shown} belong to a BOB that is still running.")

    def _tell(self, text: str) -> None:
        self._folder.notify("info", text)

    @contextmanager
    def _editing(self, *, has_lines: bool) -> Iterator[Board | None]:
        """Take in the edits by hand. Gives the file if it can be written."""
        is_needed = self._status().mode != "ask" and (has_lines or self._file.exists())
        with self._file.held() if is_needed else nullcontext(False) as is_held:
            self._notice(board := self._file.read())
            self._ledger.settle()
            if is_held and not self._file.exists():
                board = Board(NEW_FILE)
            yield board if is_held else None

    def _write(
        self, board: Board | None, own: Sequence[Todo], cuts: Cuts, emptied: Sequence[str] = ()
    ) -> bool:
        if board is None:
            self._file_is_behind = self._file.is_failing
            return False
        section, ticks = self._ledger.section(own), self._ledger.ticks(cuts)
        finished = [session for session, todos in self._left(board).items() if not todos]
        lists = {**dict.fromkeys([*finished, *emptied], ()), self._session: section}
        title = self._status().title if self._status().is_saved else ""
        text = board.rewritten(self._session, title, lists, ticks)
        self._file_is_behind = text != board.text and not self._file.write(text)
        if self._file_is_behind:
            return False
        self._ledger.note_written(section, ticks)
        self._notice(self._file.parse(text))
        return True

    def _notice(self, board: Board | None) -> None:
        self._waiting = []
        if board:
            self._ledger.notice(board)
        if board and self._status().trusted:
            self._waiting = still_open(board.people.values())
            for session, todos in self._left(board).items():
                self._waiting += [replace(todo, id=f"{session} {todo.id}") for todo in todos]
        self._waiting += not_among(self._findings.todos, self._waiting)

    def _left(self, board: Board | None) -> dict[str, list[Todo]]:
        """The open todos of each session that has a section and is not running."""
        sessions = self._folder.workspace.folders.sessions(self._folder.workspace.root)
        return {
            session: still_open(section.tasks.values())
            for session, section in (board.chats.items() if board else ())
            if session != self._session and not lock.is_held(sessions / session)
        }
