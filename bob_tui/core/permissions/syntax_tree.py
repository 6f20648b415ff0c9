"""Finds the commands in a script of any shape, with tree-sitter-bash."""

import re
import time
from collections.abc import Iterator
from itertools import pairwise

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from bob_tui.core.permissions.shell_words import Part, any_word, plain_parts

# The parser's work grows with the square of a pipeline's length, and of some broken input.
_MAX_PIPES = 2000
_PARSE_SECONDS = 1
_CHUNK_BYTES = 256
# A word is read once for each substitution that it lies in. This limits their average depth.
_MAX_DEPTH = 8
# The parser ends a word at these, where a shell does not.
_MISREAD = re.compile(r"\S\\\n\S|[\0\r\v\f]|\\[ \t]#")
_CHAINS = ("list", "pipeline", "negated_command")
_SUBSTITUTION = re.compile(rb"`|\$\(")


def read_script(script: str) -> tuple[list[Part], bool]:
    """The parts, and whether a shell is sure to find the same ones."""
    source, plain = script.encode(errors="replace"), plain_parts(script)
    root = _parse(source)
    if root is None or plain is not None:
        return plain or [], root is not None and not root.has_error
    nodes = list(_walk(root))
    commands = [_words(node, redirects) for node, redirects in nodes if node.type == "command"]
    size = sum(word.end_byte - word.start_byte for words in commands for word in words)
    if size > _MAX_DEPTH * len(source):
        return [], False
    parts = [
        tuple(any_word(_text(source, word).decode(errors="replace")) for word in words)
        for words in commands
        if words
    ]
    is_misread = _MISREAD.search(script) or any(
        _hides_command(source, node) or _starts_command_in(source, node, redirects)
        for node, redirects in nodes
    )
    return parts, not (root.has_error or is_misread)


def _parse(source: bytes) -> Node | None:
    if source.count(b"|") > _MAX_PIPES:
        return None
    deadline = time.monotonic() + _PARSE_SECONDS

    def read(offset: int, _: object) -> bytes:
        return source[offset : offset + _CHUNK_BYTES] if time.monotonic() < deadline else b""

    tree = Parser(Language(tree_sitter_bash.language())).parse(read)
    return tree.root_node if time.monotonic() < deadline else None


def _walk(root: Node) -> Iterator[tuple[Node, list[Node]]]:
    """Each node, and the redirections that follow it, which the parser files further up."""
    pending = [(root, list[Node]())]
    while pending:
        node, redirects = pending.pop()
        yield node, redirects
        children = node.named_children
        if node.type == "redirected_statement":
            heir, redirects = children[0], node.children_by_field_name("redirect") + redirects
        else:
            heir = children[-1] if node.type in _CHAINS else node
        pending += ((child, redirects if child == heir else []) for child in children)


def _words(command: Node, redirects: list[Node]) -> list[Node]:
    words = command.children_by_field_name("name") + command.children_by_field_name("argument")
    return words + _words_among(redirects)


def _words_among(redirects: list[Node]) -> list[Node]:
    """The parser files the words that follow a redirection under it."""
    words = list[Node]()
    for redirect in redirects:
        words += redirect.children_by_field_name("destination")[1:]
        words += redirect.children_by_field_name("argument")
    return words


def _starts_command_in(source: bytes, node: Node, redirects: list[Node]) -> bool:
    """As in `>a >b rm`, where no command came before, or in `ls &>a rm`, which dash splits."""
    if node.type in ("redirected_statement", *_CHAINS) or not _words_among(redirects):
        return False
    return node.type != "command" or any(source.startswith(b"&>", r.start_byte) for r in redirects)


def _hides_command(source: bytes, node: Node) -> bool:
    """Whether the parser has passed over a line break or a substitution."""
    if node.type in ("command", "file_redirect", "declaration_command", "unset_command"):
        gaps = (source[one.end_byte : other.start_byte] for one, other in pairwise(node.children))
        return any(b"\n" in gap.replace(b"\\\n", b"") for gap in gaps)
    if node.type in ("word", "regex", "extglob_pattern"):
        text = _unescaped(_text(source, node))
        return b"\n" in text or bool(_SUBSTITUTION.search(text))
    if node.type == "heredoc_redirect":
        text = _text(source, node)
        if not re.match(rb"""\d*<<-?\s*\w*['"\\]""", text):  # a quoted one expands nothing
            parsed = (_text(source, inner) for inner in _outer_substitutions(node))
            return _substitutions(text) > sum(map(_substitutions, parsed))
    return False


def _outer_substitutions(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type == "command_substitution":
            yield node
        else:
            pending += node.named_children


def _substitutions(text: bytes) -> int:
    return len(_SUBSTITUTION.findall(_unescaped(text)))


def _unescaped(text: bytes) -> bytes:
    return re.sub(rb"(?s)\\.", b"", text)


def _text(source: bytes, node: Node) -> bytes:
    return source[node.start_byte : node.end_byte]
