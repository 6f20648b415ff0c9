"""Judges a command against the user's allow and deny lists, by parsing it as bash does."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile
from pathlib import PurePath
from typing import Literal

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

Verdict = Literal["allowed", "denied", "unlisted", "unreadable"]

# Anything else (substitution, assignment, expansion, loops) can hide what really runs.
_PLAIN_SYNTAX = {
    *("program", "list", "pipeline", "command", "command_name", "comment"),
    *("word", "number", "string", "string_content", "raw_string", "concatenation"),
    *("redirected_statement", "file_redirect", "file_descriptor"),
}
_HARMLESS_REDIRECT = re.compile(r"\d?>&\d|[\d&]?>\s*/dev/null")
_WRITING_OPTIONS = {
    "find": r"-(exec|ok|delete|fprint|fls)",
    "git": r"--ou|--ext|--op|--exec|--upl|--rec|--config|-c$|-O",
    "rg": r"--pre|--hostname-bin",
    "sed": r"-\w*i|--in",
    "sort": r"-\w*o|--o|--co",
    "tree": r"-\w*o",
}
_WRAPPERS = {"sudo", "env", "command", "exec", "nice", "nohup", "time", "timeout", "xargs"}


def judge_command(command: str, allow: Sequence[str], deny: Sequence[str]) -> Verdict:
    parser = Parser(Language(tree_sitter_bash.language()))
    tree = parser.parse(command.encode())
    nodes = list(_walk(tree.root_node))
    parts = _commands(nodes)
    if any(_matches(words, deny) for words in _everything_run(parts, parser)):
        return "denied"
    # The parser splits a word at a continued line, where bash joins it.
    if tree.root_node.has_error or re.search(r"\S\\\n\S", command):
        return "unreadable"
    plain = all(map(_is_plain, nodes))
    if parts and plain and all(_matches(part, allow) and not _can_write(part) for part in parts):
        return "allowed"
    return "unlisted"


def _commands(nodes: Iterable[Node]) -> list[list[str]]:
    return [_words(node) for node in nodes if node.type == "command"]


def _everything_run(parts: list[list[str]], parser: Parser) -> Iterator[list[str]]:
    """Each script for `eval` or a shell is parsed once, however many wrappers lead to it."""
    pending, parsed = list(parts), {""}
    while pending:
        for words in _unwrapped(pending.pop()):
            yield words
            if (script := _inner_script(words)) not in parsed:
                parsed.add(script)
                pending += _commands(_walk(parser.parse(script.encode()).root_node))


def _walk(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += node.named_children


def _source(node: Node) -> str:
    return (node.text or b"").decode()


def _is_plain(node: Node) -> bool:
    if node.type == "file_redirect":
        return bool(_HARMLESS_REDIRECT.fullmatch(_source(node)))
    if node.type == "word" and "{" in _source(node):
        return False  # brace expansion can spell an option
    return node.type in _PLAIN_SYNTAX


def _words(command: Node) -> list[str]:
    nodes = command.children_by_field_name("name") + command.children_by_field_name("argument")
    if command.parent:  # the parser files words that follow a redirection under that redirection
        for redirect in command.parent.children_by_field_name("redirect"):
            nodes += redirect.children_by_field_name("destination")[1:]
    return [" ".join(_split(_source(node))) for node in nodes]


def _split(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()


def _unwrapped(words: list[str]) -> Iterator[list[str]]:
    """The command, also by its program's bare name and as run by `sudo` and its kind."""
    yield words
    wrapped = bool(words) and PurePath(words[0]).name in _WRAPPERS
    for start, word in enumerate(words[: 32 if wrapped else 1]):
        yield [PurePath(word).name, *words[start + 1 :]]


def _inner_script(words: list[str]) -> str:
    if words[:1] == ["eval"]:
        return " ".join(dropwhile("eval".__eq__, words))
    is_shell = words[:1] in (["sh"], ["bash"], ["zsh"])
    return words[2] if is_shell and len(words) > 2 and re.fullmatch(r"-\w*c", words[1]) else ""


def _matches(words: list[str], rules: Sequence[str]) -> bool:
    return any(rule and words[: len(rule)] == rule for rule in map(_split, rules))


def _can_write(words: list[str]) -> bool:
    options = _WRITING_OPTIONS.get(PurePath(words[0]).name)
    return options is not None and any(re.match(options, word) for word in words[1:])
