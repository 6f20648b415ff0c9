"""Looks for denied commands wherever a command's text shows that they would run."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from bob_tui.core.permissions import program_table as table
from bob_tui.core.permissions.programs import program_name, subcommand_position
from bob_tui.core.permissions.shell_words import Part, denied_words
from bob_tui.core.permissions.syntax_tree import read_script

MAX_COMMAND_CHARS = 100_000
_MAX_PROGRAMS_IN_PART = 200
_BEFORE_COMMAND = {
    "find": ("-exec", "-execdir", "-ok", "-okdir"),
    "fd": ("-x", "-X", "--exec", "--exec-batch"),
}
_RUNS_NEXT_WORD = {
    *(*table.WRAPPERS, *table.OPAQUE_WRAPPERS, *table.RUNNERS, "coproc", "!"),
    *("noglob", "nocorrect", "repeat", "-"),  # zsh's
}


@dataclass
class Findings:
    denied: bool = False
    unreadable: bool = False


def look_for_denied(command: str, deny: Sequence[str]) -> Findings:
    rules = [words for words in map(denied_words, deny) if words]
    found = Findings()
    pending, seen, budget = [command], {command}, MAX_COMMAND_CHARS
    while pending:
        script = pending.pop()
        budget -= len(script)
        if budget < 0:
            return Findings(found.denied, unreadable=True)
        parts, is_clear = read_script(script)
        found.unreadable |= not is_clear
        for part in parts if rules else ():
            for count, start in enumerate(_program_positions(part)):
                if count == _MAX_PROGRAMS_IN_PART:
                    found.unreadable = True
                    break
                words = part[start:]
                for rule in rules:
                    _compare(words, rule, found)
                inner = _inner_scripts(words)
                found.unreadable |= inner is None
                pending += set(inner or ()) - seen
                seen.update(inner or ())
    return found


def _program_positions(part: Part) -> Iterator[int]:
    """Where a program may be named. After an option, a word may also be that option's value."""
    is_due, markers = True, set[str]()
    for position, word in enumerate(part):
        before = part[position - 1].text if position else ""
        if word.text in markers:
            is_due = True
        elif before == "command" and word.text in ("-v", "-V"):
            is_due = False
        elif is_due and not (position and re.match(r"-|\w+=|[\d.]+[smhd]?\Z", word.text)):
            yield position
            name = program_name(word.text)
            markers.update(_BEFORE_COMMAND.get(name, ()))
            is_due = name in _RUNS_NEXT_WORD or (before.startswith("-") and before not in markers)
        is_due |= position == 1 and f"{program_name(before)} {word.text}" in table.RUNNERS


def _inner_scripts(words: Part) -> list[str] | None:
    """What the program hands to a shell. None if that comes from its input."""
    name, arguments = program_name(words[0].text), [word.text for word in words[1:]]
    operands = [text for text in arguments if not text.startswith(("-", "+"))]
    if name == "eval":
        return [" ".join(arguments)]
    if name in ("trap", "watch", "su", "script", "flock", "parallel"):
        return operands
    if name == "env":
        return [text for option, text in pairwise(arguments) if option == "-S"]
    if name != "sh" or "--version" in arguments:
        return []
    for position, text in enumerate(arguments):
        if "c" in text and re.fullmatch(r"-\w+", text):
            return [text for text in arguments[position:] if not text.startswith("-")][:2]
    return [] if operands and "-s" not in arguments else None


def _compare(words: Part, rule: list[str], found: Findings) -> None:
    program = words[0]
    name = program.text.rpartition("/")[2].removeprefix("=")  # zsh looks =rm up in PATH
    if program.expands and not re.fullmatch(r"[\w.-]+", name):
        found.unreadable = True
    if rule[0] != program.text and rule[0].lower() != name.lower():
        return
    for start in {1, subcommand_position(words)}:
        arguments = words[start : start + len(rule) - 1]
        if [word.text for word in arguments] == rule[1:]:
            found.denied = True
        for word, wanted in zip(arguments, rule[1:], strict=False):
            if word.text != wanted:
                known_start = re.split(r"[$`*?[{]", word.text)[0]
                found.unreadable |= word.expands and wanted.startswith(known_start)
                break
