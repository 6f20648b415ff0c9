"""Applies the table of programs to one part of a command."""

import re
from collections.abc import Iterator
from itertools import takewhile

from bob_tui.core.permissions import program_table as table
from bob_tui.core.permissions.shell_words import Part
from bob_tui.core.permissions.text_scripts import LANGUAGES

_GIT_FLAG = r"-P|--no-pager|--no-optional-locks|--version|-C"
_GIT_VALUED = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")


def program_name(path: str) -> str:
    """In lower case, as the usual file system on macOS ignores case."""
    name = re.sub(r"^(python|pip)[\d.]+$", r"\1", path.rpartition("/")[2].lower())
    return table.ALIASES.get(name, name)


def subcommand_position(words: Part) -> int:
    position = 1
    if program_name(words[0].text) == "git":
        while position < len(words) and words[position].text.startswith("-"):
            position += 2 if words[position].text in _GIT_VALUED else 1
    return position


def table_keys(words: Part) -> tuple[str, str]:
    """The program, and the program with its subcommand."""
    name, position = program_name(words[0].text), subcommand_position(words)
    return name, f"{name} {words[position].text if position < len(words) else ''}"


def inner_position(words: Part) -> int:
    """Where the command starts that a wrapper or runner runs. 0 for other programs."""
    name, subcommand = table_keys(words)
    if name in table.WRAPPERS:
        position = 1 + (_words_in_form(table.WRAPPERS[name], words[1:]) or 0)
        return position + len(list(takewhile(lambda word: "=" in word.text, words[position:])))
    return 2 if subcommand in table.RUNNERS else int(name in table.RUNNERS)


def words_to_spell(words: Part) -> int:
    """How many leading words a rule must spell out. More than there are, if no rule will do."""
    return 1 + max(_risky_positions(words), default=0)


def _risky_positions(words: Part) -> Iterator[int]:
    name, subcommand = keys = table_keys(words)
    last, never = len(words) - 1, len(words)
    if name in table.OPAQUE_WRAPPERS:
        yield never if any(word.expands for word in words) else last
    if inner := inner_position(words):
        yield from _risky_in_wrapper(words, inner)
        return
    patterns = [table.RISKY_ARGUMENTS[key] for key in keys if key in table.RISKY_ARGUMENTS]
    for position, word in enumerate(words[1:], 1):
        # A file can be named like an option.
        if word.expands and word.text[0] in "-*?[" and (patterns or name in LANGUAGES):
            yield never
        if any(re.match(pattern, word.text, re.DOTALL) for pattern in patterns):
            yield position
    if name in LANGUAGES:
        yield from LANGUAGES[name].risky_positions(words)
    if name in table.INLINE_CODE:
        yield from _inline_code(words, table.INLINE_CODE[name])
    if name == "git":
        yield from _risky_before_subcommand(words)
    for key, start in ((name, 1), (subcommand, subcommand_position(words) + 1)):
        if key in table.READING_FORMS:
            yield from _beyond_form(words, start, table.READING_FORMS[key])


def _risky_in_wrapper(words: Part, inner: int) -> Iterator[int]:
    if any(word.expands for word in words[: inner + 1]):
        yield len(words)
    elif inner < len(words) and words[inner].text.startswith("-"):
        yield len(words) - 1  # after an unknown option, any word may be the program
    elif "=" in words[inner - 1].text:
        yield inner - 1


def _inline_code(words: Part, option: str) -> Iterator[int]:
    for position, word in enumerate(words[1:], 1):
        if re.match(option, word.text):
            yield position
        elif word.text[:1] not in "-+" and words[position - 1].text[:1] not in "-+":
            return


def _risky_before_subcommand(words: Part) -> Iterator[int]:
    end = subcommand_position(words)
    if any(word.expands for word in words[: end + 1]):
        yield len(words)
    for position, word in enumerate(words[:end]):
        if word.text.startswith("-") and not re.fullmatch(_GIT_FLAG, word.text):
            yield position + (word.text in _GIT_VALUED)


def _beyond_form(words: Part, start: int, form: str) -> Iterator[int]:
    if any(word.expands for word in words):
        yield len(words)  # a glob can add an operand
    count = _words_in_form(form, words[start:])
    first = start + (count or 0)
    if count is None or first < len(words):
        yield min(first, len(words) - 1)
        yield from (p for p in range(first, len(words)) if words[p].text.startswith("-"))


def _words_in_form(form: str, arguments: Part) -> int | None:
    found = re.match(form, "".join(word.text.replace(" ", "\t") + " " for word in arguments))
    return found[0].count(" ") if found else None
