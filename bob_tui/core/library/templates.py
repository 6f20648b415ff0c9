"""Puts a command's arguments into its prompt, in one pass, so that they stay text."""

import re
from itertools import islice

from bob_tui.core.errors import UsageError
from bob_tui.core.limits import PROMPT_BYTES, PROMPT_TOO_LARGE, prompt_fits

_MOST_ARGUMENTS = 100
_ARGUMENT = re.compile(r"""(?:"([^"]*)"|'([^']*)')(?!\S)|(\S+)""")
_PLACEHOLDER = re.compile(
    r"""(?P<escape>\\)? \$ (?: ARGUMENTS (?:\[(?P<index>\d\d?)\] | \b)
                             | (?P<number>\d\d?) (?![.,]?\d) )""",
    re.VERBOSE | re.ASCII,
)
_SHELL = re.compile(r"(?<!\S)!`[^`\n]+`")


def wants_shell(template: str) -> bool:
    return bool(_SHELL.search(template))


def fill(template: str, arguments: str, *, is_claudes: bool = False) -> str:
    """Arguments that the template has no place for are added at its end."""
    words = list(islice(_ARGUMENT.finditer(arguments), _MOST_ARGUMENTS + 1))
    # Claude Code counts from $0, but once counted from $1, and such files are still about.
    has_zero = any(m["number"] == "0" and not m["escape"] for m in _PLACEHOLDER.finditer(template))
    first = 0 if is_claudes and has_zero else 1
    unused, size = dict(enumerate(words)), 0

    def value(match: re.Match[str]) -> str:
        nonlocal size
        if match["escape"]:
            return match[0][1:]
        if match["index"] or match["number"]:
            at = int(match["index"]) if match["index"] else int(match["number"]) - first
            if not 0 <= at < len(words):
                return "" if 0 <= at < 9 else match[0]  # $50 is a price
            unused.pop(at, None)
            text = "".join(words[at].groups(""))
        else:
            unused.clear()
            text = arguments
        if (size := size + len(text)) > PROMPT_BYTES:
            raise UsageError(PROMPT_TOO_LARGE)
        return text

    prompt = _PLACEHOLDER.sub(value, template)
    if unused:
        prompt += f"\n\n{_rest(arguments, words, unused)}"
    if not prompt_fits(prompt):
        raise UsageError(PROMPT_TOO_LARGE)
    return prompt


def _rest(arguments: str, words: list[re.Match[str]], unused: dict[int, re.Match[str]]) -> str:
    """As typed, with the line breaks between them."""
    starts = [*(word.start() for word in words), len(arguments)]
    return "".join(arguments[starts[at] : starts[at + 1]] for at in unused).strip()
