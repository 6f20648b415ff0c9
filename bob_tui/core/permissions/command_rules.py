"""Judges a command against allow and deny rules. A rule is a command's leading words."""

from collections.abc import Sequence
from typing import Literal

from bob_tui.core.permissions import program_table as table
from bob_tui.core.permissions.denied_commands import look_for_denied
from bob_tui.core.permissions.programs import inner_position, program_name, words_to_spell
from bob_tui.core.permissions.shell_words import Part, Word, plain_parts, rule_words

Verdict = Literal["allowed", "denied", "unlisted", "unreadable"]

STARTER_RULES = (
    *("ls", "pwd", "cd", "cat", "head", "tail", "wc", "stat", "file", "du", "df", "tree", "find"),
    *("grep", "rg", "diff", "cmp", "sort", "uniq", "cut", "tr", "nl", "sed", "echo", "which"),
    *("basename", "dirname", "realpath", "date", "uname", "whoami", "true"),
    *("git status", "git diff", "git log", "git show", "git blame", "git grep", "git ls-files"),
    *("git rev-parse", "git branch", "git tag", "git stash list", "git remote -v"),
)
_MAX_WRAPPERS = 8


def judge_command(command: str, allow: Sequence[str], deny: Sequence[str]) -> Verdict:
    found = look_for_denied(command, deny)
    if found.denied:
        return "denied"
    if found.unreadable:
        return "unreadable"
    parts, rules = plain_parts(command), list(map(rule_words, allow))
    return "allowed" if parts and all(is_allowed(part, rules) for part in parts) else "unlisted"


def only_reads(command: str) -> bool:
    return judge_command(command, STARTER_RULES, ()) == "allowed"


def is_allowed(part: Part, rules: Sequence[Part]) -> bool:
    return any(_covers(len(rule), part, rules) for rule in _matching(part, rules))


def _matching(words: Part, rules: Sequence[Part]) -> list[Part]:
    return [rule for rule in rules if rule and words[: len(rule)] == rule]


def _covers(spelled: int, words: Part, rules: Sequence[Part]) -> bool:
    for _ in range(_MAX_WRAPPERS):
        name, inner = program_name(words[0].text), inner_position(words)
        if words_to_spell(words) > max(spelled, 1):
            return False
        if name in table.DESTRUCTIVE and has_operand(words[:spelled]):
            return spelled == len(words)
        if inner in (0, len(words)):
            return True
        words, spelled = words[inner:], max(spelled - inner, 0)
        if name == "xargs":
            words += (Word("*", expands=True),)  # its input becomes further arguments
        if name in table.WRAPPERS and not spelled:
            spelled = max(map(len, _matching(words, rules)), default=0)
            if not spelled:
                return False
    return False


def has_operand(words: Part) -> bool:
    return any(not word.text.startswith("-") for word in words[1:])
