"""The commands that every client may run, each with all the options that it may have.

The agent's rules list the options that are known to be dangerous. Here no one approves a rule, so
an option counts only if it is known not to write, run something, follow links or name a file.
"""

import re
from dataclasses import dataclass, field

from bob_tui.core.frozen import frozen
from bob_tui.core.permissions.shell_words import Part


@frozen
class Form:
    flag: str
    """An option that is whole in one word."""
    before_value: str = "(?!)"


def _form(letters: str, long: str = "", *, valued: str = "") -> Form:
    """Letters may be clustered, with a valued one last. A long option's value follows a `=`."""
    flags = [rf"-[{letters}]+", *(rf"--{name}(?:=.*)?" for name in long.split())]
    if not valued:
        return Form("|".join(flags))
    return Form("|".join([*flags, rf"-[{letters}]*[{valued}].+"]), rf"-[{letters}]*[{valued}]")


GREP_LETTERS = r"EFGHILPabchilnoqrsvwx\d"
_GREP = _form(
    GREP_LETTERS,
    "color count extended-regexp files-with-matches fixed-strings ignore-case invert-match "
    "line-number only-matching recursive word-regexp",
    valued="ABCem",
)
_GREP_FILTER = "--(?:include|exclude|exclude-dir)"

GIT_PATCH = r"-[pu]|--patch|-U\d+|--unified=\d+|--word-diff(?:=\w+)?"
GIT_SUMMARY = r"--(?:stat|shortstat|numstat|name-only|name-status|summary|no-patch|quiet)|-s"
GIT_LOOK = (
    rf"{GIT_PATCH}|{GIT_SUMMARY}|-[wbzM]|--(?:no-)?(?:color|decorate)(?:=\w+)?|--exit-code"
    r"|--(?:oneline|graph|reverse|abbrev-commit|no-renames)|--(?:format|pretty|date)=.*"
)
"""Options that change how a commit or a change looks, and not which are shown."""
_GIT_FILTER = "--(?:author|grep|since|until|after|before|max-count|skip)"
_LINES = _form(r"qvfF\d", "follow quiet", valued="nc")

FORMS = {
    "cat": _form("Abensv"),
    "cd": Form("(?!)"),
    "cut": _form("s", valued="bcdf"),
    "echo": Form(".*"),
    "find": Form(
        r"-(?:a|o|and|or|not|empty|prune|print0?|ls|quit|depth|executable)",
        r"-(?:i?name|i?path|i?regex|type|m(?:ax|in)depth|size|mtime|mmin|perm|printf)",
    ),
    "grep": Form(f"{_GREP.flag}|{_GREP_FILTER}=.*", f"{_GREP.before_value}|{_GREP_FILTER}"),
    "head": _LINES,
    "ls": _form("1AFRSacdhilnprstu", "all almost-all color group-directories-first recursive"),
    "pwd": _form("LP"),
    "sort": _form("Vbdfghnrsu", "numeric-sort reverse unique", valued="kt"),
    "tail": _LINES,
    "uniq": _form("cdiu"),
    "wc": _form("Lclmw", "bytes lines words"),
    "git branch": _form("alrv", "all list remotes show-current verbose"),
    "git diff": Form(f"{GIT_LOOK}|--cached|--staged"),
    "git log": Form(
        rf"{GIT_LOOK}|{_GIT_FILTER}=.*|-n?\d+|-i|--(?:all|first-parent|merges|no-merges)",
        f"-n|{_GIT_FILTER}",
    ),
    "git ls-files": _form("cdmoz", "cached deleted exclude-standard modified others"),
    "git rev-parse": _form("q", "abbrev-ref is-inside-work-tree short show-toplevel verify"),
    "git show": Form(GIT_LOOK),
    "git status": Form(
        r"-[bsz]+|-u\w*|--(?:branch|ignored|porcelain|short|untracked-files)(?:=\w+)?"
    ),
}


@dataclass
class Reading:
    """A harmless command, taken apart."""

    name: str
    options: list[tuple[str, ...]] = field(default_factory=list)
    """Each with its value, if that is a word of its own."""
    operands: list[str] = field(default_factory=list)
    after_dashes: list[str] = field(default_factory=list)
    after_first_operand: list[str] = field(default_factory=list)
    """BSD's programs take all of these for files."""
    unknown: str = ""
    """The first option that its form lacks."""

    def has(self, pattern: str) -> bool:
        return any(re.fullmatch(pattern, option[0], re.DOTALL) for option in self.options)


def read_harmless(part: Part) -> Reading | None:
    """None if the program is not one of these."""
    words = [word.text for word in part]
    if words[:2] == ["git", "--no-pager"]:
        del words[1]
    length = 2 if words[0] == "git" else 1
    reading = Reading(" ".join(words[:length]))
    if " " in words[0] or not (form := FORMS.get(reading.name)):
        return None
    rest = iter(words[length:])
    for word in rest:
        taken: tuple[str, ...] = (word,)
        is_late = bool(reading.operands)
        if word == "--" and reading.name != "find":  # find goes on reading its tests
            reading.after_dashes = list(rest)
        elif word == "-" or not word.startswith("-"):
            reading.operands.append(word)
        elif re.fullmatch(form.flag, word, re.DOTALL):
            reading.options.append(taken)
        elif re.fullmatch(form.before_value, word):
            reading.options.append(taken := (word, next(rest, "")))
        else:
            reading.unknown = reading.unknown or word
        if is_late:
            reading.after_first_operand += taken
    return reading
