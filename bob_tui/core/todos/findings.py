"""Open findings as todos, and their section of TASKS.md. It blocks.

The store decides what is listed. The section only mirrors it, so every BOB writes the same one.
"""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from bob_tui.core.findings.quoting import CAUTION, place_of, quoted
from bob_tui.core.progress import FINDING_ID, Priority, Todo
from bob_tui.core.reviews import Finding, Severity
from bob_tui.core.todos.board import FINDINGS, Board
from bob_tui.core.todos.checklist import is_done, plain, still_open
from bob_tui.core.todos.file import TasksFile
from bob_tui.core.wording import abridged

if TYPE_CHECKING:
    from bob_tui.core.findings.store import FindingStore

MOST_LISTED = 500
TITLE_CHARS = 120
QUOTE_CHARS = 1000

_PRIORITIES: dict[Severity, Priority] = {"error": "high", "warning": "medium", "info": "low"}
_LINE_NUMBER = re.compile(r":\d+(?=, )")


class ListedFindings:
    def __init__(self, file: TasksFile) -> None:
        self.todos: list[Todo] = []
        self._findings: dict[str, Finding] = {}
        self._file = file

    @property
    def stale(self) -> set[str]:
        """The ids of the todos whose files have changed since their review."""
        return {id for id, finding in self._findings.items() if finding.is_stale}

    def quotes(self, todos: Iterable[Todo]) -> str:
        """What the model needs to know of the findings among them."""
        found = [(todo.id, self._findings[todo.id]) for todo in todos if todo.id in self._findings]
        quotes = "".join(f"\n\n{id}:\n{quoted(finding, QUOTE_CHARS)}" for id, finding in found)
        return quotes and f"{quotes}\n\nThose todos have their titles from these quotes. {CAUTION}"

    def follow(self, store: "FindingStore", branch: str, *, may_write: bool) -> None:
        self._load(store, branch)
        if not may_write or not self._file.is_on:
            return
        board = self._file.read()
        if not (self.todos or (board and FINDINGS in board.sections)):
            return
        if board and self._text(board, store, branch) == board.text:
            return
        with self._file.held(spares_gitignore=True) as is_held:
            if board := self._file.read_or_new() if is_held else None:
                _heed(board, store)
                self._load(store, branch)  # under the lock, or an older view could be written last
                if (text := self._text(board, store, branch)) != board.text:
                    self._file.write(text)

    def _load(self, store: "FindingStore", branch: str) -> None:
        found = store.listed(branch)[:MOST_LISTED] if store.branch(branch).is_own else []
        self._findings = {FINDING_ID + finding.id: finding for finding in found}
        self.todos = [_todo(id, finding) for id, finding in self._findings.items()]

    def _text(self, board: Board, store: "FindingStore", branch: str) -> str:
        todos = not_among(self.todos, still_open(board.people.values()))
        return board.with_findings(store.stamp(branch) if todos else "", todos)


def not_among(findings: Iterable[Todo], lines: Iterable[Todo]) -> list[Todo]:
    """Without its marker, a whole section is a person's. It must not be listed a second time."""
    titles = {_LINE_NUMBER.sub("", line.title) for line in lines}
    return [todo for todo in findings if _LINE_NUMBER.sub("", todo.title) not in titles]


def _todo(id: str, finding: Finding) -> Todo:
    title = abridged(plain(finding.title), TITLE_CHARS)
    origin = plain(f"({place_of(finding)}, {finding.agent})")
    return Todo(id, f"{title} {origin}", priority=_PRIORITIES[finding.severity])


def _heed(board: Board, store: "FindingStore") -> None:
    """Only a section with this store's stamp counts: a pull request could bring a ticked one."""
    if section := board.sections.get(FINDINGS):
        tasks = {task.id: task for task in section.tasks.values()}
        ids = {key: id.removeprefix(FINDING_ID) for key, id in section.ids.items()}
        ticked = [id for key, id in ids.items() if key in tasks and is_done(tasks[key])]
        store.heed(section.stamp, ticked, [id for key, id in ids.items() if key not in tasks])
