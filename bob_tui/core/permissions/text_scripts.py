"""Finds the arguments with which sed and awk write or run something, in their scripts too."""

import re
from collections.abc import Callable, Iterator

from bob_tui.core.frozen import frozen
from bob_tui.core.permissions.shell_words import Part

_BRACKETS = r"\[\^?+\]?+(?:\[:\w+:\]|[^][\n])*+\]"
_ADDRESS = rf"(?:\d++(?:~\d++)?|\$|/(?:{_BRACKETS}|\\.|[^/[\\\n])*+/I?)"
_SED_COMMAND = re.compile(
    rf"""[\s;]*+ (?: {_ADDRESS} (?: \ *,\ * (?:{_ADDRESS}|\+\d++) )? )? \ *+ !? \ *+
         (?: \{{
           | (?: [pPdDnNgGhHxlz=}}] | [qQ]\d*+
               | s (?P<mark>[/|\#,:@!%])
                   (?: (?!(?P=mark)) (?:{_BRACKETS}|\\.|[^[\\\n]) )*+ (?P=mark)
                   (?: (?!(?P=mark)) (?:\\.|[^\\\n]) )*+ (?P=mark) [gpiImM\d]*+
             ) \ *+ (?=[;\n}}]|\Z) )""",
    re.VERBOSE,
)


def _sed_only_prints(script: str) -> bool:
    script, position = script.rstrip("; \n"), 0
    while command := _SED_COMMAND.match(script, position):
        position = command.end()
    return position == len(script)


def _awk_only_prints(script: str) -> bool:
    after_print = script.partition("print")[2].replace("||", "")
    return not (
        re.search(r"system|getline|ARGV|ENVIRON|@|\\\n", script) or re.search("[>|]", after_print)
    )


@frozen
class ScriptLanguage:
    flag: str
    before_value: str
    before_script: str
    only_prints: Callable[[str], bool]

    def risky_positions(self, words: Part) -> Iterator[int]:
        script_is_due, script_follows, value_follows = True, False, False
        for position, word in enumerate(words[1:], 1):
            text = word.text
            if value_follows:
                value_follows = False
                if word.expands:
                    yield len(words)
            elif script_follows or (script_is_due and text and not text.startswith("-")):
                script_is_due = script_follows = False
                if word.expands or not self.only_prints(text):
                    yield len(words) if word.expands else position
            elif re.fullmatch(self.before_value, text):
                value_follows = True
            elif re.fullmatch(self.before_script, text):
                script_follows = True
            elif text.startswith("-") and not re.fullmatch(self.flag, text):
                yield position


LANGUAGES = {
    "sed": ScriptLanguage(
        flag=r"-[nErsuz]*|--(?:quiet|silent|regexp-extended|null-data|version)",
        before_value=r"(?!)",  # GNU's -l takes a value, but on macOS the script would follow it
        before_script=r"-[nErsuz]*e|--expression",
        only_prints=_sed_only_prints,
    ),
    "awk": ScriptLanguage(
        flag=r"-|-[Fv].+|--version",
        before_value=r"-[Fv]",
        before_script=r"-e",
        only_prints=_awk_only_prints,
    ),
}
