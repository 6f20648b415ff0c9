"""Looks for denied commands wherever a command's text shows that they would run."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from bob_tui.core.permissions import program_table as table
from bob_tui.core.permissions.programs import program_name, subcommand_position
from bob_tui.core.permissions.shell_words import Part, any_word, denied_words, plain_parts

MAX_COMMAND_CHARS = 100_000
_MAX_PROGRAMS_IN_PART = 200
_BEFORE_COMMAND = {
    "find": ("-exec", "-execdir", "-ok", "-okdir"),
    "fd": ("-x", "-X", "--exec", "--exec-batch"),
}
# The parser splits a word at a continued line, where bash joins it.
_MISREAD = re.compile(r"\S\\\n\S")
_RUNS_NEXT_WORD = {*table.WRAPPERS, *table.OPAQUE_WRAPPERS, *table.RUNNERS, "coproc", "!"}


@dataclass
class Findings:
    denied: bool = False
    unreadable: bool = False


def look_for_denied(command: str, deny: Sequence[str]) -> Findings:
    rules = [words for words in map(denied_words, deny) if words]
    found, parser = Findings(), Parser(Language(tree_sitter_bash.language()))
    pending, seen, budget = [command], {command}, MAX_COMMAND_CHARS
    while pending:
        script = pending.pop()
        budget -= len(script)
        if budget < 0:
            return Findings(found.denied, unreadable=True)
        parts, is_clear = _read(script, parser)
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


def _read(script: str, parser: Parser) -> tuple[list[Part], bool]:
    """The parts, and whether a shell is sure to find the same ones."""
    source = script.encode(errors="replace")
    root = parser.parse(source).root_node
    if (plain := plain_parts(script)) is not None:
        return plain, not root.has_error
    nodes = list(_walk(root))
    parts = [_words(node, parent) for node, parent in nodes if node.type == "command"]
    return [part for part in parts if part], not (root.has_error or _MISREAD.search(script))


def _walk(root: Node) -> Iterator[tuple[Node, Node]]:
    """Each node and its parent, which the parser would look up from the root every time."""
    pending = [(root, root)]
    while pending:
        node, parent = pending.pop()
        yield node, parent
        pending += ((child, node) for child in reversed(node.children))


def _words(command: Node, parent: Node) -> Part:
    nodes = command.children_by_field_name("name") + command.children_by_field_name("argument")
    # The parser files words that follow a redirection under that redirection.
    for redirect in parent.children_by_field_name("redirect"):
        nodes += redirect.children_by_field_name("destination")[1:]
    return tuple(any_word((node.text or b"").decode(errors="replace")) for node in nodes)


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
        if f"{program_name(before)} {word.text}" in table.RUNNERS and position <= 1:
            is_due = True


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
        if re.fullmatch(r"-\w*c\w*", text):
            return [text for text in arguments[position:] if not text.startswith("-")][:2]
    return [] if operands and "-s" not in arguments else None


def _compare(words: Part, rule: list[str], found: Findings) -> None:
    program = words[0]
    name = program.text.rpartition("/")[2]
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
