"""The instructions, commands and skills of the user and, once it is trusted, of the project."""

import asyncio
import re
import threading
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

from bob_tui.core.errors import ToolError, UsageError
from bob_tui.core.library.documents import Unusable
from bob_tui.core.library.prompt import Part, instructions_part, skills_part
from bob_tui.core.library.reader import Reader, named
from bob_tui.core.library.shelf import (
    OWN_PREFIX,
    Instructions,
    Search,
    Shelf,
    Skill,
    name_from,
    skipped,
)
from bob_tui.core.library.skills import names_in, whole_skill
from bob_tui.core.library.templates import fill, wants_shell
from bob_tui.core.library_queries import LibraryQuery, Loaded
from bob_tui.core.limits import tool_result_chars
from bob_tui.core.sanitise import well_formed
from bob_tui.core.state import Level
from bob_tui.core.wording import count, home_relative, listed, meant_command
from bob_tui.core.workspace.paths import Place, Workspace

_CALL = re.compile(r"\s*/(\S+)(.*)", re.DOTALL)
_NOT_THE_PROJECTS_CODE = (".git", ".bob", ".agents", ".claude", "node_modules", "site-packages")
_PROBLEMS_TOLD = 5
_ROOM_FOR_NOTES = 300


class Library:
    def __init__(
        self,
        workspace: Workspace,
        trusted: Callable[[], bool],
        window: Callable[[], int],
        notify: Callable[[Level, str], None],
    ) -> None:
        """`notify` must be safe to call from any thread."""
        self.built_in: Collection[str] = ()
        """The names of the front end's own commands."""
        self._workspace = workspace
        self._trusted = trusted
        self._window = window
        self._notify = notify
        self._reader = Reader(workspace)
        self._searching = threading.RLock()
        self._given = Shelf()
        """Only `load` replaces it, so that the system prompt holds still during a turn."""
        self._parts: dict[int, tuple[Shelf, Part, Part]] = {}
        self._told: set[str] = set()
        self._nested: dict[str, None] = {}
        self._later_problems: dict[str, None] = {}

    @property
    def has_skills(self) -> bool:
        """Whether there are any that the model may load by itself."""
        return any(skill.is_for_model for skill in self._given.skills.values())

    def prompt(self, window: int = 0, *, with_skills: bool = True) -> str:
        parts = self._fitted(self._given, window or self._window())[: 1 + with_skills]
        self._tell("warning", (cut for part in parts for cut in part.cuts))
        return well_formed("\n\n".join(part.text for part in parts if part.text))

    def is_in_skill(self, place: Place) -> bool:
        skills = self._given.skills.values()
        return any(place.path.is_relative_to(skill.folder) for skill in skills)

    def note_given(self, source: str, part: Part) -> None:
        self._nested[source] = None
        self._report(part.cuts)

    async def answer(self, request: LibraryQuery[Any]) -> Loaded:
        shelf = await asyncio.to_thread(self._search)
        cuts = (cut for part in self._fitted(shelf, self._window()) for cut in part.cuts)
        return Loaded(
            (*(file.source for file in shelf.instructions), *self._nested),
            tuple(command.offered for command in shelf.commands.values()),
            tuple(skill.offered for skill in shelf.skills.values()),
            (*shelf.problems, *shelf.remarks, *cuts, *self._later_problems),
            home_relative(self._workspace.folders.config),
            shelf.is_trusted,
        )

    # The rest blocks.

    def load(self, *, quietly: bool = False) -> None:
        """`quietly` leaves out the line that says what was loaded, but not the problems."""
        with self._searching:
            before, shelf = self._given, self._search()
            if shelf == before:
                return
            self._given = shelf
            if shelf.is_trusted != before.is_trusted:
                self._nested, self._later_problems = {}, {}
            self._told -= {*before.problems} - {*shelf.problems}  # it may break again
            if not quietly:
                if (summary := _summary(shelf)) not in ("", _summary(before)):
                    self._notify("info", summary)
                self._tell("info", shelf.remarks)
            self._tell("warning", shelf.problems)

    def has_command(self, text: str) -> bool:
        call = _CALL.match(text)
        return bool(call and name_from(call[1]) in self._search().commands)

    def expand(self, text: str) -> str | None:
        """The prompt that `/name arguments` stands for. Raises `UsageError`."""
        if not (call := _CALL.match(text)):
            return None
        name, commands = name_from(call[1]), self._search().commands
        if name in self.built_in and OWN_PREFIX + name in commands:
            raise UsageError(f"/{name} is built into the chat. Yours is /{OWN_PREFIX}{name}.")
        if not (command := commands.get(name)):
            # Only a warning, as a script's prompt may well start with a path.
            if near := meant_command(name, commands):
                slip = f"There is no /{name}, so it is sent as text. Did you mean /{near}?"
                self._notify("warning", slip)
            return None
        prompt = fill(command.template, call[2].strip(), is_claudes=command.is_claudes)
        if not prompt.strip():
            raise UsageError(f"/{name} needs arguments.")
        if wants_shell(command.template):
            self._notify(
                "warning",
                f"BOB does not run the !`command` in {command.offered.source}. The model gets it "
                "as text, and can ask to run it.",
            )
        return prompt

    def skills_named(self, text: str) -> list[tuple[str, str]]:
        """The name of each skill that stands there as `$name`, and its text for the model."""
        if not (names := names_in(text)):
            return []
        skills = self._search().skills
        found = [skills[name] for name in names if name in skills]
        room = tool_result_chars(self._window() * 2 // max(len(found), 2))  # half of it in all
        return [(skill.offered.name, self._whole(skill, room)) for skill in found]

    def skill_for_model(self, name: str, room: int) -> str:
        skills = {key: skill for key, skill in self._given.skills.items() if skill.is_for_model}
        if not (skill := skills.get(name_from(name).removeprefix("$"))):
            names = listed(list(skills), 50)
            raise ToolError(f'There is no skill named "{name[:64]}". The skills are: {names}.')
        return self._whole(skill, room)

    def instructions_above(self, place: Place) -> list[Instructions]:
        """Those of the subfolders that hold the place, the outermost first."""
        if not place.inside:
            return []
        folder, found = self._workspace.root, []
        for step in place.path.relative_to(folder).parts:
            if step in _NOT_THE_PROJECTS_CODE:
                break
            folder /= step
            path = named(folder, "AGENTS.md", "CLAUDE.md")
            if path and path != place.path and (text := self._nested_text(path)):
                found.append(Instructions(self._reader.show(path), text))
        return found

    def _nested_text(self, path: Path) -> str:
        try:
            if not self._trusted():
                raise Unusable("this folder is not trusted. /trust or --trust changes that")
            text = self._reader.read(path, is_projects=True, has_fields=False).body
        except Unusable as why:
            self._report([skipped(self._reader.show(path), why)])
            return ""
        return "" if any(text == file.text for file in self._given.instructions) else text

    def _search(self) -> Shelf:
        with self._searching:
            return Search(self._reader, self.built_in).run(trusted=self._trusted())

    def _fitted(self, shelf: Shelf, window: int) -> tuple[Part, Part]:
        if window not in self._parts or self._parts[window][0] is not shelf:
            skills = [skill for skill in shelf.skills.values() if skill.is_for_model]
            parts = instructions_part(shelf.instructions, window), skills_part(skills, window)
            self._parts[window] = shelf, *parts
        return self._parts[window][1:]

    def _whole(self, skill: Skill, room: int) -> str:
        part = whole_skill(skill, self._workspace, room - _ROOM_FOR_NOTES)
        self._report(part.cuts)
        return well_formed(part.text)

    def _report(self, problems: Collection[str]) -> None:
        self._later_problems = self._later_problems | dict.fromkeys(problems)
        self._tell("warning", problems)

    def _tell(self, level: Level, texts: Iterable[str]) -> None:
        news = [text for text in texts if text not in self._told]
        self._told.update(news)
        for text in news[:_PROBLEMS_TOLD]:
            self._notify(level, text)
        if more := len(news[_PROBLEMS_TOLD:]):
            self._notify(level, f"/skills lists {more:,} more like these.")


def _summary(shelf: Shelf) -> str:
    parts = [file.source for file in shelf.instructions]
    for noun, items in (("command", shelf.commands), ("skill", shelf.skills)):
        if items:
            parts.append(count(len(items), noun))
    return f"Loaded {', '.join(parts)}. See /skills." if parts else ""
