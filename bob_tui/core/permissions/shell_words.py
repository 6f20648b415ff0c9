"""The plain part of the shell's language, which bash 3.2 to 5 and dash all read alike.

tree-sitter-bash is made for editors, and puts word and line breaks elsewhere than a shell does at
escapes, carriage returns and comments. What runs unasked must therefore also fit this grammar.
"""

import re
import shlex
from typing import NamedTuple

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_PIECE = re.compile(
    r"""(?P<bare> [^ \t\n'"\\$`;&|<>()]++ )
      | \\(?P<escaped> [^\n] )
      | '(?P<single> [^']*+ )'
      | "(?P<double> (?: [^"\\$`] | \\[^\n] | \$(?=["|)/ ]|\\[|)]) )*+ )" """,
    re.VERBOSE,
)
_WORD = re.compile(f"(?:{_PIECE.pattern})+", re.VERBOSE)
_TOKEN = re.compile(
    rf"""(?P<gap> [ \t]+ (?:\\\n[ \t]*)* | \#[^\n]* )
       | (?P<end> && | \|[|&]? | &(?!>) | [;\n] )
       | (?P<redirect> [12]?>&[12] | (?:[12]?>>?|<) [ \t]* /dev/null ) (?![^ \t\n;&|])
       # dash ends the command at this ampersand, and would run any word after it.
       | (?P<last_redirect> &> [ \t]* /dev/null ) (?= [ \t]* (?:[\n;|]|&&|\Z|[ \t]\#) )
       | (?P<word> {_WORD.pattern} ) (?![^ \t\n;&|])""",
    re.VERBOSE,
)
_NO_PROGRAM = re.compile(
    r"(?:[!{}]|\[\[|if|then|elif|else|fi|for|while|until|do|done|case|esac|select|function|coproc"
    r"|export|declare|typeset|local|readonly|unset)\Z|[^/]*="
)


class Word(NamedTuple):
    text: str
    """Without its quotes."""
    expands: bool = False
    """Whether the shell may put other words in its place, as it does for a glob."""


Part = tuple[Word, ...]
"""A program and its arguments."""


def plain_parts(command: str) -> list[Part] | None:
    """None unless the command is only words, globs, lists, pipes and discarded output."""
    if _CONTROL.search(command):
        return None
    parts: list[list[Word]] = [[]]
    position = 0
    while position < len(command):
        if not (token := _TOKEN.match(command, position)):
            return None
        position = token.end()
        if token["end"]:
            parts.append([])
        elif token["word"]:
            word = plain_word(token["word"])
            if not word or (not parts[-1] and (word.expands or _NO_PROGRAM.match(word.text))):
                return None
            parts[-1].append(word)
    return [tuple(part) for part in parts if part]


def plain_word(source: str) -> Word | None:
    if not _WORD.fullmatch(source) or re.match(r"~[-+\d]", source):
        return None
    pieces = list(_PIECE.finditer(source))
    bare = "".join(piece["bare"] or "_" for piece in pieces)
    in_braces = bare.partition("{")[2].rpartition("}")[0]
    if "," in in_braces or ".." in in_braces:
        return None
    is_glob = "*" in bare or "?" in bare or "]" in bare.partition("[")[2]
    return Word("".join(map(_unquoted, pieces)), is_glob)


def any_word(source: str) -> Word:
    return plain_word(source) or Word(" ".join(_split(source)), expands=True)


def rule_words(rule: str) -> Part:
    """Empty if the rule is not one plain command."""
    parts = plain_parts(re.sub(r"\s", lambda s: s[0] if s[0] in "\t\n" else " ", rule.strip()))
    return parts[0] if parts and len(parts) == 1 else ()


def denied_words(rule: str) -> list[str]:
    """Unlike an allow rule, a deny rule counts even if it is not plain."""
    return [word.text for word in rule_words(rule)] or _split(rule)


def as_rule(words: Part) -> str:
    return " ".join(
        word.text
        if any_word(word.text) == word and word.text[:1] != "#"
        else shlex.quote(word.text)
        for word in words
    )


def _unquoted(piece: re.Match[str]) -> str:
    if piece["double"]:
        return re.sub(r'\\([$`"\\])', r"\1", piece["double"])
    return piece["bare"] or piece["escaped"] or piece["single"] or ""


def _split(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()
