"""A session's lists, one a prompt, and what people have done to them in TASKS.md.

An edit by hand only overlays the list until BOB next writes the file, so that taking it back in
the editor works too. From then on it is part of every list, so that it survives an undo.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

from bob_tui.core.progress import Todo
from bob_tui.core.state import EntryRange
from bob_tui.core.storage.records import Box, Keyed, SavedTodos, TakenLine, TodoTies
from bob_tui.core.storage.store import SavedSession, SessionStore
from bob_tui.core.todos.board import Board
from bob_tui.core.todos.checklist import is_done, is_finding, key_of, keys_of, still_open

FOR_GOOD = -1

Cuts = Sequence[EntryRange]
Edits = dict[str, Box]


class Ledger:
    def __init__(self, store: SessionStore, saved: SavedSession) -> None:
        self._store = store
        self._session = saved.info.id
        self._lists = {r.key: r.todos for r in saved.records if isinstance(r, SavedTodos)}
        self._ties = next((r for r in saved.records if isinstance(r, TodoTies)), TodoTies())
        self._taken = {line.id: line for line in self._ties.taken}
        self._written = self._ties.written
        self._unsaved: set[int] = set()
        self._in_file: Edits = {}
        self._findings: dict[str, Todo] | None = None
        """The listed ones, once they are known."""
        self._unheeded: Edits = {
            **dict.fromkeys(self._ties.ticked, "ticked"),
            **dict.fromkeys(self._ties.reopened, "open"),
            **dict.fromkeys(self._ties.removed, "gone"),
        }

    @property
    def is_unused(self) -> bool:
        return not self._lists

    def own(self, cuts: Cuts) -> tuple[Todo, ...]:
        newest = max((key for key in self._lists if _stands(key, cuts)), default=None)
        todos = () if newest is None else self._edited(self._lists[newest], self._in_file)
        return tuple(todo for todo in todos if not self._is_closed_finding(todo))

    def section(self, todos: Iterable[Todo]) -> list[Todo]:
        """Those that no line of a person's, or of the findings, stands for."""
        return [todo for todo in todos if not self._is_elsewhere(todo)]

    def follow_findings(self, listed: Iterable[Todo], stale: set[str]) -> None:
        """One that the model has completed waits again, unless its file has changed since."""
        self._findings = {todo.id: todo for todo in listed}
        unfixed = self._findings.keys() - stale
        for prompt, todos in self._lists.items():
            self.put(prompt, tuple(t for t in todos if not (is_done(t) and t.id in unfixed)))

    def ticks(self, cuts: Cuts) -> dict[str, bool]:
        """The boxes of people's lines that are due to change."""
        lines = [line for line in self._taken.values() if line.box != "gone"]
        due = {line: line.done_at is not None and _stands(line.done_at, cuts) for line in lines}
        return {line.id: tick for line, tick in due.items() if tick != (line.box == "ticked")}

    def notice(self, board: Board) -> None:
        section = board.sections.get(self._session)
        written = section.written if section else dict.fromkeys(self._written, False)
        left: Edits = {key: "ticked" if tick else "open" for key, tick in written.items()}
        left |= {line.id: line.box for line in self._taken.values()}
        tasks = [*board.people.values(), *(section.tasks.values() if section else ())]
        found: Edits = {task.id: "ticked" if is_done(task) else "open" for task in tasks}
        now = {key: found.get(key, "gone") for key in left}
        self._in_file = {key: box for key, box in now.items() if box != left[key]}

    def settle(self) -> None:
        """Make the edits that were noticed part of the lists."""
        edits, self._in_file = self._in_file, {}
        for prompt, todos in self._lists.items() if edits else ():
            self.put(prompt, self._edited(todos, edits))
        for key in edits.keys() & self._taken.keys():
            done_at = FOR_GOOD if edits[key] == "ticked" else None
            self._taken[key] = replace(self._taken[key], box=edits[key], done_at=done_at)
        self._unheeded |= edits

    def accept(self, sent: Sequence[Todo], prompt: int, cuts: Cuts) -> list[tuple[Todo, Box]]:
        """Take the model's list. Return the todos that a person's edit overruled."""
        todos = list(self._tied(list(self._tied_to_findings(sent)), cuts))
        overruled = {
            key: (todo, self._unheeded[key])
            for key, todo in zip(self._keys(todos), todos, strict=True)
            if key in self._unheeded and _with_box(todo, self._unheeded[key]) != todo
        }
        edited = self._edited(todos, self._unheeded)
        self.put(prompt, edited)
        # The model must be able to finish a reopened todo, once it has been told.
        self._unheeded = {key: box for key, (_, box) in overruled.items() if box != "open"}
        for todo in edited:
            if (line := self._taken.get(todo.id)) and not is_done(todo):
                self._taken[line.id] = replace(line, done_at=None)
            elif line and not (line.done_at is not None and _stands(line.done_at, cuts)):
                self._taken[line.id] = replace(line, done_at=prompt)
        closed: list[tuple[Todo, Box]] = [(t, "gone") for t in edited if self._is_closed_finding(t)]
        return [*overruled.values(), *closed]

    def put(self, prompt: int, todos: tuple[Todo, ...]) -> None:
        if self._lists.get(prompt) != todos:
            self._lists[prompt] = todos
            self._unsaved.add(prompt)

    def hand_over(self, todos: Sequence[Todo], lines: Iterable[Todo]) -> None:
        """The model is about to be told that these are open, and so are those lines of people's."""
        self._taken |= {line.id: TakenLine(line.id, line.title) for line in lines}
        for key in self._keys(todos):
            self._unheeded.pop(key, None)

    def keep_ticks(self, cuts: Cuts) -> None:
        for line in list(self._taken.values()):
            if line.done_at is not None and _stands(line.done_at, cuts):
                self._taken[line.id] = replace(line, done_at=FOR_GOOD)

    def note_written(self, section: Sequence[Todo], ticks: Mapping[str, bool]) -> None:
        keyed = zip(self._keys(section), section, strict=True)
        self._written = tuple(key for key, todo in keyed if not is_done(todo))
        for key, tick in ticks.items():
            self._taken[key] = replace(self._taken[key], box="ticked" if tick else "open")

    def save(self) -> bool:
        """Whether there was anything to save."""

        def unheeded(wanted: Box) -> tuple[str, ...]:
            return tuple(key for key, box in self._unheeded.items() if box == wanted)

        edits = unheeded("ticked"), unheeded("open"), unheeded("gone")
        ties = TodoTies(0, self._written, *edits, tuple(self._taken.values()))
        news: list[Keyed] = [SavedTodos(key, self._lists[key]) for key in self._unsaved]
        news += [ties] * (ties != self._ties)
        for item in news:
            self._store.put_record(item)
        self._ties, self._unsaved = ties, set()
        return bool(news)

    def _tied(self, sent: Sequence[Todo], cuts: Cuts) -> Iterator[Todo]:
        """Models renumber or reword a line that was taken up. Give it its id and title back."""
        listed, given = {todo.id for todo in self.own(cuts)}, {todo.id for todo in sent}
        by_title: dict[str, list[TakenLine]] = {}
        for line in self._taken.values():
            is_current = line.box == "open" or line.id in listed or line.id in self._unheeded
            if is_current and line.id not in given:
                by_title.setdefault(key_of(line.title), []).append(line)
        for todo in sent:
            twins = by_title.get(key_of(todo.title))
            tied = self._taken.get(todo.id) or (twins.pop(0) if twins else None)
            yield replace(todo, id=tied.id, title=tied.title) if tied else todo

    def _tied_to_findings(self, sent: Sequence[Todo]) -> Iterator[Todo]:
        """The same for findings, whose titles also come back without their places."""
        findings, used = self._findings or {}, {todo.id for todo in sent}
        by_title: dict[str, list[Todo]] = {}
        for each in findings.values():
            for title in {each.title, each.title.rpartition(" (")[0]}:
                by_title.setdefault(key_of(title), []).append(each)
        for todo in sent:
            tied, meant = findings.get(todo.id), by_title.get(key_of(todo.title), [])
            is_free = len(meant) == 1 and meant[0].id not in used
            if not tied and is_free and todo.id not in self._taken:
                used.add((tied := meant[0]).id)
            yield replace(todo, id=tied.id, title=tied.title) if tied else todo

    def _is_elsewhere(self, todo: Todo) -> bool:
        return todo.id in self._taken or is_finding(todo)

    def _is_closed_finding(self, todo: Todo) -> bool:
        is_listed = self._findings is None or todo.id in self._findings
        return is_finding(todo) and not is_done(todo) and not is_listed

    def _keys(self, todos: Sequence[Todo]) -> list[str]:
        """The ids that their lines have on a `Board`."""
        in_section = iter(keys_of(todo.title for todo in self.section(todos)))
        return [todo.id if self._is_elsewhere(todo) else next(in_section) for todo in todos]

    def _edited(self, todos: Sequence[Todo], edits: Edits) -> tuple[Todo, ...]:
        keyed = zip(self._keys(todos), todos, strict=True)
        edited = (_with_box(todo, edits[key]) if key in edits else todo for key, todo in keyed)
        return tuple(todo for todo in edited if todo)


def joined(own: Sequence[Todo], left: Iterable[Todo]) -> tuple[Todo, ...]:
    """The list with the open todos that another session left, each under a new id."""
    titles, ids = {key_of(todo.title) for todo in still_open(own)}, {todo.id for todo in own}
    new = [todo for todo in still_open(left) if key_of(todo.title) not in titles]
    free = (str(number) for number in count(1) if str(number) not in ids)
    return (*own, *(replace(todo, id=next(free)) for todo in new))


def _with_box(todo: Todo, box: Box) -> Todo | None:
    if box == "gone":
        return None
    if is_done(todo) == (box == "ticked"):
        return todo
    return replace(todo, status="completed" if box == "ticked" else "not-started")


def _stands(prompt: int, cuts: Cuts) -> bool:
    return not any(cut.start <= prompt < cut.end for cut in cuts)
