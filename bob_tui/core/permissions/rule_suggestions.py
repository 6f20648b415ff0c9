"""Proposes allow rules for a command, and checks those that the user has edited."""

from collections.abc import Sequence

from bob_tui.core.permissions import program_table as table
from bob_tui.core.permissions.command_rules import has_operand, is_allowed, judge_command
from bob_tui.core.permissions.programs import (
    inner_position,
    program_name,
    subcommand_position,
    table_keys,
    words_to_spell,
)
from bob_tui.core.permissions.shell_words import Part, Word, as_rule, plain_parts, rule_words

MAX_SUGGESTIONS = 10
MAX_WORDS = 200
_STAR = Word("*", expands=True)
_TOO_BROAD = {
    *(*table.INLINE_CODE, *table.WRAPPERS, *table.OPAQUE_WRAPPERS, *table.RUNNERS),
    *(*table.DESTRUCTIVE, *table.OPEN_ENDED),
}


def suggest_rules(command: str, allow: Sequence[str]) -> tuple[str, ...]:
    """Rules with which the command is allowed. Empty if there are none that are fit to offer."""
    if judge_command(command, allow, ()) != "unlisted":
        return ()
    rules, suggested = list(map(rule_words, allow)), list[str]()
    for part in plain_parts(command) or ():
        if is_allowed(part, rules):
            continue
        if len(part) > MAX_WORDS:
            return ()
        prefix = part[: _prefix_length(part)]
        rule = as_rule(prefix if is_allowed(part, [prefix]) else part)
        if _says_too_little(part) or "\n" in rule or len(suggested) == MAX_SUGGESTIONS:
            return ()
        if rule_words(rule)[-1:] == (_STAR,):  # it would read as "any words", and be refused
            return ()
        suggested.append(rule)
        rules.append(rule_words(rule))
    return tuple(suggested) if judge_command(command, [*allow, *suggested], ()) == "allowed" else ()


def check_rules(rules: Sequence[str], command: str, allow: Sequence[str]) -> str:
    """What is wrong with the rules, in one sentence, or "". Blank ones are passed over."""
    rules = [rule.strip() for rule in rules if rule.strip()]
    if not rules:
        return 'Type the leading words of a command, such as "git status".'
    for rule in rules:
        words = rule_words(rule)
        if not words or _has_operator(rule, words):
            return (
                f'"{rule}" is not plain words; give the leading words of one command, without '
                "variables, redirections or operators."
            )
        if words[-1] == _STAR:
            return f'"{rule}" needs no *, as a rule matches any words that follow it.'
    if not command or judge_command(command, [*allow, *rules], ()) == "allowed":
        return ""
    if missing := suggest_rules(command, [*allow, *rules]):
        return f'This command would still ask, as it needs a rule such as "{missing[0]}".'
    return "This command would still ask, as these rules do not cover all that it does."


def _has_operator(rule: str, words: Part) -> bool:
    """Whether the rule holds one that its words have lost, as "ls &" does."""
    kept = "".join(word.text for word in words)
    return any(rule.count(sign) > kept.count(sign) for sign in ";&|<>#")


def _prefix_length(part: Part) -> int:
    start = _tool_position(part)
    words = part[start:]
    name, subcommand = table_keys(words)
    if {name, subcommand} & _TOO_BROAD or words_to_spell(words) > 1:
        return len(part)
    count = table.SUBCOMMAND_WORDS.get(subcommand) or table.SUBCOMMAND_WORDS.get(name, 1)
    length = subcommand_position(words) + count - 1
    says_what = not any(word.text.startswith("-") for word in words[length - count + 1 : length])
    return start + length if says_what else len(part)


def _tool_position(part: Part) -> int:
    """Past runners such as `uv run`."""
    inner = inner_position(part)
    is_runner = inner and program_name(part[0].text) not in table.WRAPPERS
    if is_runner and inner < len(part) and not part[inner].text.startswith("-"):
        return inner + _tool_position(part[inner:])
    return 0


def _says_too_little(part: Part) -> bool:
    """Whether even the whole part, as a rule, would allow any code or target."""
    words = part
    while 0 < (inner := inner_position(words)) < len(words):
        words = words[inner:]
    name, subcommand = table_keys(words)
    if inner:
        return name != "command" or len(words) == 1  # with options, it only looks a name up
    is_broad = name in _TOO_BROAD or subcommand == "git "
    return is_broad and not has_operand(words) and words[-1].text != "--version"
