"""Decides what a code block means for a file. It only reads: the calls take the usual road."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from rapidfuzz import fuzz

from bob_tui.core.agent.coaching.blocks import Block
from bob_tui.core.errors import ToolError
from bob_tui.core.frozen import frozen
from bob_tui.core.history import ToolCall, new_call_id
from bob_tui.core.workspace import files
from bob_tui.core.workspace.edits import BOM
from bob_tui.core.workspace.endings import flatten
from bob_tui.core.workspace.fragments import NoFit, defined_names, fitted
from bob_tui.core.workspace.paths import Workspace
from bob_tui.core.workspace.survey import Likely

_LIKENESS = 70
_LEAST_SHARE_OF_LINES = 0.6
_ELISION = re.compile(
    r"^[^\w\n]{0,40}(?:(?:\.\.\.|…)(?!\w)"
    r"|(?:the )?(?:rest of|existing|other|remaining) (?:the )?(?:code|file|methods)).*",
    re.IGNORECASE | re.MULTILINE,
)
_REMOVAL = re.compile(r"\b(?:remov|delet|drop|rewrit|simplif|shorten|get rid)", re.IGNORECASE)
_UNSEEN = "{} was not saved, as you had not seen it. Give it again, based on its content:"
_PARTIAL = "{} was not saved, as your block lacks parts of it. Give all of it, or call edit_file."


@frozen
class Step:
    path: str
    call: ToolCall | None = None
    remark: str = ""
    """For the model, before the call's result."""


@frozen
class Saver:
    workspace: Workspace
    request: str
    seen: str
    """The chat before this answer, as the model has it."""
    shown: Sequence[Likely]
    """The files that a block without a heading may be meant for."""

    def steps(self, blocks: Sequence[Block]) -> list[Step]:
        """One for each file that would change. A later block builds on an earlier one."""
        steps: dict[str, Step] = {}
        drafts: dict[str, str] = {}
        for block in blocks:
            if not (path := self._named(block.path) if block.path else self._guess(block.text)):
                continue
            old = self._text(path)
            draft, is_seen = drafts.get(path, old), old.strip() in self.seen
            part = next((file.text for file in self.shown if file.path == path and file.last), "")
            if not (is_seen or part):
                steps[path] = Step(path, _call("read_file", path=path), _UNSEEN.format(path))
                continue
            try:
                if is_seen:
                    drafts[path] = self._content(path, draft, block.text)
                else:
                    drafts[path] = self._with_part(path, draft, part, block.text)
            except NoFit:
                steps.setdefault(path, Step(path, remark=_PARTIAL.format(path)))
                continue
            if _solid_lines(drafts[path]) != _solid_lines(old):
                steps[path] = Step(path, _call("write_file", path=path, content=drafts[path]))
        return list(steps.values())

    def _named(self, path: str) -> str:
        """Small models drop a file's folders, or invent some."""
        ends_alike = (
            f.path for f in self.shown if _is_tail(f.path, path) or _is_tail(path, f.path)
        )
        if self._text(path) or path in self.request or len(found := list(ends_alike)) != 1:
            return path
        is_in_real_folder = "/" in path and (self.workspace.root / path).parent.is_dir()
        return path if is_in_real_folder else found[0]

    def _guess(self, text: str) -> str:
        texts = {file.path: file.text for file in self.shown}
        alike = [path for path, old in texts.items() if fuzz.ratio(old, text) >= _LIKENESS]
        names = defined_names(text)
        alike = alike or [path for path, old in texts.items() if names & defined_names(old)]
        return alike[0] if len(alike) == 1 else ""

    def _content(self, path: str, old: str, new: str) -> str:
        if not old.strip():
            return new
        may_shrink = bool(_REMOVAL.search(self.request))
        if new.strip() in old and not may_shrink:
            return old  # a quotation
        asked_about = set(re.findall(r"\w+", self.request))
        old_names, names = _python_names(path, old), _python_names(path, new)
        old_lines, lines = _solid_lines(old), _solid_lines(new)
        is_short = len(lines) * (1 + may_shrink) < len(old_lines) * _LEAST_SHARE_OF_LINES
        ends_early = not may_shrink and old_names <= names and old_lines[-1] not in lines
        if path.endswith(".py") and ends_early and old_lines[-1] == old_lines[-1].lstrip():
            with suppress(NoFit):  # it has only imports and definitions, and forgot the script
                return _fitted_whole(old, new)
        if (names and old_names - names - asked_about) or (is_short and path.endswith(".py")):
            return _fitted_whole(old, new)
        if is_short or _is_elided(old, new) or new.count("```") < old.count("```"):
            raise NoFit
        return new

    def _with_part(self, path: str, old: str, part: str, new: str) -> str:
        """For a long file, of which the model has seen a part."""
        if names := _python_names(path, new):
            replaced = names & defined_names(old)
            if all(re.search(rf"\b(?:def|class) {name}\b", self.seen) for name in replaced):
                return _fitted_whole(old, new)
        elif old.count(part.rstrip()) == 1 and fuzz.ratio(part, new) >= _LIKENESS:
            return old.replace(part.rstrip(), self._content("", part, new).rstrip())
        raise NoFit

    def _text(self, path: str) -> str:
        """Empty unless it is a text file that the model could read. The road judges the others."""
        try:
            place = self.workspace.locate(path)
            if place.hidden or place.secret or not place.inside:
                return ""
            return flatten(files.read_text(place)).removeprefix(BOM)
        except (ToolError, OSError):
            return ""


def _python_names(path: str, text: str) -> set[str]:
    return defined_names(text) if path.endswith(".py") else set()


def _fitted_whole(old: str, fragment: str) -> str:
    if _is_elided(old, content := fitted(old, fragment)):
        raise NoFit
    return content


def _is_elided(old: str, new: str) -> bool:
    return any(mark not in old for mark in _ELISION.findall(new))


def _call(name: str, **arguments: str) -> ToolCall:
    return ToolCall(new_call_id(), name, json.dumps(arguments))


def _is_tail(tail: str, path: str) -> bool:
    return f"/{path}".endswith(f"/{tail}")


def _solid_lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.split("\n") if line.strip()]
