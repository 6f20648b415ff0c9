"""The text of TASKS.md: whose each line is, and how BOB's lines are replaced.

A session's section opens with a marker that has a short digest of each line that BOB wrote there,
and each box as BOB left it. Every other line is a person's, wherever it stands, and keeps its
bytes. What a person did to BOB's lines is their difference from the marker.

The findings have one such section. Its marker has a stamp in place of a session's id, and also
names the finding behind each line.
"""

import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from bob_tui.core.progress import Todo
from bob_tui.core.todos import checklist
from bob_tui.core.todos.checklist import is_done, is_finding, key_of, keys_of
from bob_tui.core.workspace.edits import BOM
from bob_tui.core.workspace.endings import usual_ending

FINDINGS = "findings"

_FINDINGS_HEADING = "## Review findings"
_MARKER = re.compile(
    r"\s*+<!--\s++bob:(?P<kind>todos|findings)\s++(?P<stamp>[0-9a-f-]{36})\s(?P<digests>[^>]*+)>\s*$"
)
_TASK_DIGEST = re.compile(
    r"\b(?P<key>[0-9a-f]{6})(?P<box>[ox])(?P<priority>[hml]?)\b(?:=(?P<id>\S+))?"
    r"(?:\s+(?P<note>[0-9a-f]{6})\b)?"
)
_HEADING = re.compile(r"\s*+#{1,2}\s")
_OPENS_CODE = re.compile(r"\s*+(?:[-*+] ++)?(?:(`{3,}+)(?!.*`)|(~{3,}+)|<!--(?!.*-->))")


@dataclass
class Section:
    """Its numbers are places among the file's lines."""

    marker: int
    end: int
    written: dict[str, bool]
    """Whether BOB left the task with that key ticked."""
    stamp: str
    ids: dict[str, str]
    """Those of the findings' todos, by their keys."""
    heading: int | None = None
    tasks: dict[int, Todo] = field(default_factory=dict)
    """BOB's, as they are now. The id of each is its key."""
    notes: set[int] = field(default_factory=set)

    @property
    def start(self) -> int:
        return self.marker if self.heading is None else self.heading


class Board:
    def __init__(self, text: str) -> None:
        self.text = text
        self._lines = io.StringIO(text.removeprefix(BOM), newline="").readlines()
        self._ending = usual_ending(text)
        self._code = set(_code_lines(self._lines))
        self.sections: dict[str, Section] = {}
        for at, line in enumerate(self._lines):
            if marker := _MARKER.match(line):
                owner = FINDINGS if marker["kind"] == FINDINGS else marker["stamp"]
                if owner not in self.sections:
                    self.sections[owner] = self._read_section(
                        at, marker["stamp"], marker["digests"]
                    )
        self.chats = {owner: each for owner, each in self.sections.items() if owner != FINDINGS}
        self.people = self._read_people()
        """The tasks that are not BOB's, by their places. No id is that of a section's task."""

    def title_of(self, owner: str) -> str:
        at = self.sections[owner].heading
        return "" if at is None else checklist.plain(self._lines[at].partition(": ")[2])

    def rewritten(
        self, owner: str, title: str, lists: Mapping[str, Sequence[Todo]], ticks: Mapping[str, bool]
    ) -> str:
        """Replace the lists of those sessions, and set the boxes of those people's tasks.

        An empty list takes its section away. Only `owner` may have another.
        """
        heading = f"## BOB{': ' * bool(title)}{checklist.escaped(checklist.plain(title))}"
        return self._rewritten(owner, heading, f"todos {owner}", lists, ticks)

    def with_findings(self, stamp: str, todos: Sequence[Todo]) -> str:
        label = f"{FINDINGS} {stamp}"
        return self._rewritten(FINDINGS, _FINDINGS_HEADING, label, {FINDINGS: todos}, {})

    def _rewritten(
        self,
        owner: str,
        heading: str,
        label: str,
        lists: Mapping[str, Sequence[Todo]],
        ticks: Mapping[str, bool],
    ) -> str:
        lines = [[line] for line in self._lines]
        for at, task in self.people.items():
            if task.id in ticks:
                lines[at] = [checklist.with_tick(self._lines[at], ticks[task.id])]
        for session, todos in lists.items():
            if section := self.sections.get(session):
                self._replace(lines, section, label, heading, todos)
        kept = [line for run in lines for line in run]
        if lists.get(owner) and owner not in self.sections:
            gap = [""] if kept and kept[-1].strip() else []
            head, tasks = _written(label, heading, lists[owner])
            kept += self._ended([*gap, *head, *(line for run in tasks.values() for line in run)])
        ended = (line if line.endswith(("\n", "\r")) else line + self._ending for line in kept[:-1])
        return BOM * self.text.startswith(BOM) + "".join([*ended, *kept[-1:]])

    def _replace(
        self,
        lines: list[list[str]],
        section: Section,
        label: str,
        heading: str,
        todos: Sequence[Todo],
    ) -> None:
        for at in (section.start, section.marker, *section.tasks, *section.notes):
            lines[at] = []
        if not todos:
            self._drop_gaps(lines, section)
            return
        head, tasks = _written(label, "" if section.heading is None else heading, todos)
        lines[section.start] = self._ended(head[:-1])
        lines[section.marker] += self._ended(head[-1:])
        runs = {key: self._ended(run) for key, run in tasks.items()}
        new_keys = dict(zip((todo.id for todo in todos), _keys(todos), strict=True))
        for at, task in section.tasks.items():
            key = new_keys.get(section.ids[task.id]) if task.id in section.ids else task.id
            if key in runs:  # what a person put under a task moves with it
                for below in self._under(at, section.end):
                    runs[key] += lines[below]
                    lines[below] = []
        first = min(section.tasks, default=section.marker)
        above = map(checklist.read_task, self._lines[section.marker : first])
        if any(task and key_of(task.title) in runs for task in above):
            first = section.marker  # or the person's twin would be taken for BOB's line
        lines[first] += [line for run in runs.values() for line in run]

    def _drop_gaps(self, lines: list[list[str]], section: Section) -> None:
        """Or the blank lines round sections that come and go would pile up."""
        rest = [line for run in lines[section.start : section.end] for line in run]
        if section.start and not "".join([self._lines[section.start - 1], *rest]).strip():
            lines[section.start - 1] = []

    def _under(self, task: int, end: int) -> Iterator[int]:
        depth = _indent(self._lines[task])

        def belongs(at: int) -> bool:
            line = self._lines[at]
            if at - 1 in self._code and at in self._code and task not in self._code:
                return True
            return bool(line.strip()) and _indent(line) > depth

        return takewhile(belongs, range(task + 1, end))

    def _ended(self, lines: Sequence[str]) -> list[str]:
        return [line + self._ending for line in lines]

    def _read_section(self, marker: int, stamp: str, digests: str) -> Section:
        lines, texts = self._lines, set(digests.split())
        tasks = {found["key"]: found for found in _TASK_DIGEST.finditer(digests)}
        written = {key: found["box"] == "x" for key, found in tasks.items()}
        ids = {key: found["id"] for key, found in tasks.items() if found["id"]}
        section = Section(marker, len(lines), written, stamp, ids)
        if (above := self._heading_of(marker)) != marker and key_of(lines[above]) in texts:
            section.heading = above
        twins: Counter[str] = Counter()
        last = None
        for at in range(marker + 1, len(lines)):
            line = lines[at]
            if _MARKER.match(line):
                section.end = self._heading_of(at)  # a fence that was left open may hide it
                break
            if at not in self._code and _HEADING.match(line):
                section.end = at
                break
            if task := checklist.read_task(line):
                key = key_of(task.title, twins[key_of(task.title)])
                if key in tasks and tasks[key]["priority"] == task.priority[:1]:
                    twins[key_of(task.title)] += 1
                    section.tasks[last := at] = replace(task, id=key)
            elif last == at - 1 and key_of(line) == tasks[section.tasks[last].id]["note"]:
                section.notes.add(at)
                note = checklist.read_note([line])
                section.tasks[at - 1] = replace(section.tasks[at - 1], note=note)
        return section

    def _heading_of(self, marker: int) -> int:
        """The marker's own place, if it has none."""
        above = next((at for at in reversed(range(marker)) if self._lines[at].strip()), marker)
        return above if _HEADING.match(self._lines[above]) else marker

    def _read_people(self) -> dict[int, Todo]:
        skipped = self._code.union(*({*s.tasks, *s.notes} for s in self.sections.values()))
        read = ((at, checklist.read_task(line)) for at, line in enumerate(self._lines))
        tasks = {at: task for at, task in read if task and at not in skipped}
        for at in tasks:
            below = self._under(at, len(self._lines))
            notes = takewhile(lambda at: at not in tasks and at not in skipped, below)
            note = checklist.read_note(self._lines[at] for at in notes)
            tasks[at] = replace(tasks[at], note=note)
        # Twins go by their notes too: by place alone, a new one would take another's tick.
        titles = Counter(key_of(task.title) for task in tasks.values())
        keys = keys_of(t.title + t.note * (titles[key_of(t.title)] > 1) for t in tasks.values())
        return {at: replace(tasks[at], id=f"t{key}") for at, key in zip(tasks, keys, strict=True)}


def _written(
    label: str, heading: str, todos: Sequence[Todo]
) -> tuple[list[str], dict[str, list[str]]]:
    """The lines up to the marker, and those of each task by its key."""
    head = [heading] if heading else []
    digests, tasks = list(map(key_of, head)), {}
    for key, todo in zip(_keys(todos), todos, strict=True):
        notes = [checklist.note_line(todo)] if todo.note else []
        tasks[key] = [checklist.task_line(todo), *notes]
        digest = f"{key}{'x' if is_done(todo) else 'o'}{todo.priority[:1]}"
        digests += [digest + f"={todo.id}" * is_finding(todo), *map(key_of, notes)]
    return [*head, f"<!-- bob:{label} {' '.join(digests)} -->"], tasks


def _keys(todos: Sequence[Todo]) -> list[str]:
    return keys_of(todo.title for todo in todos)


def _code_lines(lines: Sequence[str]) -> Iterator[int]:
    """Those in fences and long comments. One that was left open ends at the next marker."""
    closer = None
    for at, line in enumerate(lines):
        if _MARKER.match(line):
            closer = None
        elif closer:
            closer = None if closer.search(line) else closer
            yield at
        elif opener := _OPENS_CODE.match(line):
            fence = opener[1] or opener[2]
            closer = re.compile(rf"^\s*+{fence[0]}{{{len(fence)},}}+\s*$" if fence else "-->")
            yield at


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))
