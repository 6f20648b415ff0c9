"""The words of a draft that a picker completes, and what it offers for them."""

import re
from collections.abc import Sequence

from bob_tui import actions
from bob_tui.core.frozen import frozen
from bob_tui.core.library_queries import Loaded
from bob_tui.core.wording import meant_command
from bob_tui.widgets.picker import Suggestion

_LONGEST = 400
_COMMAND_SO_FAR = re.compile(r"(/)([\w.:-]*)")
_WORD_SO_FAR = re.compile(
    r"""(?<![^\s(\[{<,;:"'„“‘«*]) (@) (?: "([^"]*) | ([^\s",;]*) ) $
      | (?<!\S) (\$) ([\w.:-]*) $""",
    re.VERBOSE,
)
_COMMAND = re.compile(r"\s*/(\w[\w.:-]*)(?:\s+(.*))?", re.DOTALL)
_NEEDS_QUOTES = re.compile(r"""[\s,;']|:\d|[.:!?)\]}]$""")


@frozen
class Word:
    sign: str
    letters: str
    start: tuple[int, int]
    end: tuple[int, int]


def word_at(line: str, row: int, column: int) -> Word | None:
    """The one that ends at the cursor."""
    if line[column : column + 1].isalnum():
        return None
    found = None if row else _COMMAND_SO_FAR.fullmatch(line, 0, column)
    if not (found := found or _WORD_SO_FAR.search(line, max(column - _LONGEST, 0), column)):
        return None
    sign, letters = (group for group in found.groups() if group is not None)
    return Word(sign, letters, (row, found.start()), (row, column))


def parse_command(text: str) -> tuple[str, str] | None:
    """Its name and its arguments, which may span lines. /etc/hosts is no command."""
    found = _COMMAND.fullmatch(text)
    return (found[1].lower(), (found[2] or "").strip()) if found else None


def nearest_command(name: str, library: Loaded) -> str:
    names = [each.name for each in actions.ACTIONS] + [each.name for each in library.commands]
    return meant_command(name, names)


def suggest_commands(letters: str, library: Loaded) -> list[Suggestion]:
    built_in = [
        Suggestion(f"/{action.name}", action.usage, action.help, action.key_label)
        for action in actions.ACTIONS
    ]
    own = [
        Suggestion(
            f"/{command.name}",
            f"/{command.name} {command.argument_hint}".rstrip(),
            command.description or command.source,
            "MCP" if command.is_served else "yours",
        )
        for command in library.commands
    ]
    return _named([*built_in, *own], letters)


def suggest_skills(letters: str, library: Loaded) -> list[Suggestion]:
    skills = [Suggestion(f"${s.name}", f"${s.name}", s.description) for s in library.skills]
    is_variable = letters.isupper() or letters[:1].isdigit()  # $HOME, or $5
    named = _named(skills, letters)
    return [each for each in named if not is_variable or each.text.startswith(f"${letters}")]


def suggest_file(path: str) -> Suggestion:
    """The quote stays open after a folder, so that the path can go on."""
    closing = "" if path.endswith("/") else '"'
    mention = f'@"{path}{closing}' if _NEEDS_QUOTES.search(path) else f"@{path}"
    return Suggestion(mention, path, is_path=True)


def _named(suggestions: Sequence[Suggestion], letters: str) -> list[Suggestion]:
    letters = letters.lower()

    def rank(suggestion: Suggestion) -> tuple[bool, bool]:
        name = suggestion.text[1:].lower()
        return name != letters, not name.startswith(letters)

    return sorted((each for each in suggestions if letters in each.text[1:].lower()), key=rank)
