"""Finds the instructions, commands and skills that count now. It blocks."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from bob_tui.core.frozen import frozen
from bob_tui.core.library.documents import FIELDS, Document, Unusable
from bob_tui.core.library.reader import Reader, entries, named
from bob_tui.core.library_queries import Offered
from bob_tui.core.settings.spelling import nearest
from bob_tui.core.wording import abridged
from bob_tui.core.workspace.paths import folded

MOST_OF_A_KIND = 500
DESCRIPTION_CHARS = 1024
OWN_PREFIX = "my:"

_HELP_CHARS = 200
_COMMAND_FOLDERS_DEEP = 3
_SLIP_LIKENESS = 0.86  # other programs' fields, such as arguments, stay below it
_ON = ("true", "yes", "on", "1")
_NAME = re.compile(r"\w(?:[\w.:-]{0,62}\w)?")


@frozen
class Instructions:
    source: str
    text: str


@frozen
class Command:
    offered: Offered
    template: str
    is_claudes: bool


@frozen
class Skill:
    offered: Offered
    body: str
    folder: Path
    """With its links resolved."""
    is_for_model: bool


@dataclass
class Shelf:
    is_trusted: bool = False
    instructions: list[Instructions] = field(default_factory=list)
    commands: dict[str, Command] = field(default_factory=dict)
    skills: dict[str, Skill] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def skipped(source: str, why: Unusable) -> str:
    return f"Skipped {source}: {why}."


def name_from(text: str) -> str:
    return "-".join(folded(text).split())


class Search:
    """The first to claim a name keeps it: the project before the user, BOB before Claude Code."""

    def __init__(self, reader: Reader, built_in: Collection[str]) -> None:
        self._reader = reader
        self._built_in = built_in
        self._shelf = Shelf()

    def run(self, *, trusted: bool) -> Shelf:
        workspace, home = self._reader.workspace, Path.home()
        root, config = workspace.root, workspace.folders.config
        self._instructions(named(config, "AGENTS.md") or named(home / ".claude", "CLAUDE.md"))
        own = [config, home / ".agents", home / ".claude"]
        projects = []
        if trusted:
            path = named(root, "AGENTS.md", "CLAUDE.md") or named(root / ".claude", "CLAUDE.md")
            self._instructions(path, is_projects=True)
            projects = [root / name for name in (".bob", ".agents", ".claude")]
        for folder in dict.fromkeys((*projects, *own)):
            is_projects = folder not in own
            if folder == home / ".bob" and is_projects:  # another product's
                continue
            if folder.name != ".agents":
                is_claudes = folder.name == ".claude"
                self._commands(_below(folder, "commands"), (), is_projects, is_claudes)
            self._each(_below(folder, "skills"), is_projects, self._skill)
        shelf = self._shelf
        commands, skills = sorted(shelf.commands.items()), sorted(shelf.skills.items())
        return replace(shelf, is_trusted=trusted, commands=dict(commands), skills=dict(skills))

    @contextmanager
    def _skipping(self, path: Path) -> Iterator[None]:
        try:
            yield
        except Unusable as why:
            self._shelf.problems.append(skipped(self._reader.show(path), why))

    def _instructions(self, path: Path | None, *, is_projects: bool = False) -> None:
        if not path:
            return
        with self._skipping(path):
            text = self._reader.read(path, is_projects=is_projects, has_fields=False).body
            if text and all(text != other.text for other in self._shelf.instructions):
                self._shelf.instructions.append(Instructions(self._reader.show(path), text))

    def _each(self, folder: Path, is_projects: bool, take: Callable[[Path, bool], None]) -> None:
        with self._skipping(folder):
            if not (paths := [path for path in entries(folder) if path.name[0] != "."]):
                return
            self._reader.resolve(folder, is_projects=is_projects)
            for path in paths[:MOST_OF_A_KIND]:
                take(path, is_projects)
            if len(paths) > MOST_OF_A_KIND:
                shown = self._reader.show(folder)
                self._shelf.problems.append(f"Read only the first {MOST_OF_A_KIND} in {shown}.")

    def _commands(
        self, folder: Path, above: tuple[str, ...], is_projects: bool, is_claudes: bool
    ) -> None:
        def take(path: Path, is_projects: bool) -> None:
            if os.path.isdir(path):  # noqa: PTH112  never raises
                loops = folder.resolve().is_relative_to(path.resolve())
                if len(above) < _COMMAND_FOLDERS_DEEP and not loops:
                    self._commands(path, (*above, path.name), is_projects, is_claudes)
            elif path.suffix.lower() == ".md":
                with self._skipping(path):
                    self._command(":".join((*above, path.stem)), path, is_projects, is_claudes)

        self._each(folder, is_projects, take)

    def _command(self, written: str, path: Path, is_projects: bool, is_claudes: bool) -> None:
        plain_name, source = _checked(written), self._reader.show(path)
        name = OWN_PREFIX * (plain_name in self._built_in) + plain_name
        if name in self._shelf.commands:
            return
        document = self._read(path, is_projects)
        if not document.body:
            raise Unusable("it has no prompt")
        fields, first_line = document.fields, document.body.partition("\n")[0].lstrip("# ")
        description = abridged(fields.get("description") or first_line, _HELP_CHARS)
        hint = abridged(fields.get("argument-hint", ""), _HELP_CHARS)
        offered = Offered(name, description, source, hint)
        self._shelf.commands[name] = Command(offered, document.body, is_claudes)
        if name != plain_name:
            self._shelf.remarks.append(f"/{plain_name} is built in, so {source} is /{name}.")

    def _skill(self, folder: Path, is_projects: bool) -> None:
        if not (path := named(folder, "SKILL.md")):
            with self._skipping(folder):
                if folder.suffix.lower() == ".md" and folder.stem.lower() != "readme":
                    raise Unusable(f"a skill is a folder. Move it to {folder.stem}/SKILL.md")
                if any(entry.suffix.lower() == ".md" for entry in entries(folder)):
                    raise Unusable("it has no SKILL.md")
            return
        with self._skipping(path):
            real = self._reader.resolve(folder, is_projects=is_projects)
            document = self._read(path, is_projects)
            fields = document.fields
            if not (description := abridged(fields.get("description", ""), DESCRIPTION_CHARS)):
                raise Unusable("it needs a description in its front matter")
            name = _checked(fields.get("name") or folder.name)
            offered = Offered(name, description, self._reader.show(path))
            is_for_model = fields.get("disable-model-invocation", "").lower() not in _ON
            self._shelf.skills.setdefault(name, Skill(offered, document.body, real, is_for_model))

    def _read(self, path: Path, is_projects: bool) -> Document:
        document = self._reader.read(path, is_projects=is_projects)
        for written in document.fields:
            meant = written not in FIELDS and nearest(written, FIELDS, _SLIP_LIKENESS)
            if meant and meant not in document.fields:
                self._shelf.problems.append(
                    f"Ignored {written} in {self._reader.show(path)}: unknown field. "
                    f"Did you mean {meant}?"
                )
        return document


def _below(folder: Path, name: str) -> Path:
    return named(folder, name) or folder / name


def _checked(written: str) -> str:
    if not _NAME.fullmatch(name := name_from(written)):
        raise Unusable("its name must be at most 64 letters, digits and inner hyphens")
    return name
