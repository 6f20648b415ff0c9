"""Reads a reviewer's JSON out of prose or a code fence. Nothing is repaired or guessed."""

import json
import re
from collections.abc import Iterator
from typing import Any

from bob_tui.core.frozen import frozen
from bob_tui.core.review.panel import UnreadableAnswer
from bob_tui.core.sanitise import well_formed

MOST_ANSWER_CHARS = 500_000
_MOST_FALSE_STARTS = 200
_REASONING_CHARS, _SUGGESTION_CHARS, _MOST_SUGGESTIONS = 2000, 500, 10
_OPENING = re.compile(r'\{\s*"')
_NO_LETTERS = re.compile(r"\\[nrt]|[\W_]")
_OBJECTION = re.compile(
    r"reject|refus|\bden(?:y|ied)|unsafe|insecure|disapprov|(?:not|n['’]t|never) (?:\w+ )?"
    r"(?:approv|answer|accept|safe|land|merge)",
    re.IGNORECASE,
)


@frozen
class Judgement:
    approved: bool
    reasoning: str = ""
    suggestions: tuple[str, ...] = ()


def objects_with(key: str, answer: str, material: str) -> list[dict[str, Any]]:
    """The outermost objects with the key, one at least, and their keys in lower case.

    Code can hold a planted verdict. So none counts that the answer only quotes from `material`,
    and no approval in the midst of words that object. A refusal always counts.
    """
    if len(answer) > MOST_ANSWER_CHARS:
        raise UnreadableAnswer("is too long")
    found, rest, at = [], [], 0
    for start, end, value in _objects(answer):
        if key in value:
            found.append((answer[start:end], value))
            rest.append(answer[at:start])
            at = end
    around = " ".join((*rest, answer[at:]))
    # What was read may be the inside of a broken object that says something else.
    if re.search(rf"""["']{key}["']\s*:""", around, re.IGNORECASE):
        raise UnreadableAnswer("is not valid JSON")
    is_bare = len(found) == 1 and around.strip().strip("`").strip().lower() in ("", "json")
    # A bare answer with no words of its own is what was asked for, whatever the code holds.
    quotable = "" if is_bare and not found[0][1].get("reasoning") else _letters(material)
    own = [v for text, v in found if v[key] is False or _letters(text) not in quotable]
    if _OBJECTION.search(around) and all(value[key] is True for value in own):
        raise UnreadableAnswer("does not give one clear verdict")
    if not own:
        raise UnreadableAnswer(f'has no JSON object with "{key}"')
    return own


def read_verdict(answer: str, material: str) -> Judgement:
    verdicts = objects_with("approved", answer, material)
    refusal = next((each for each in verdicts if each["approved"] is False), None)
    if not (refusal or all(each["approved"] is True for each in verdicts)):
        raise UnreadableAnswer('gives "approved" as something other than true or false')
    verdict = refusal or verdicts[-1]
    advice = verdict.get("suggestions") or []
    items = advice if isinstance(advice, list) else [advice]
    suggestions = filter(None, (as_text(x, _SUGGESTION_CHARS) for x in items[:_MOST_SUGGESTIONS]))
    reasoning = as_text(verdict.get("reasoning"), _REASONING_CHARS)
    return Judgement(refusal is None, reasoning, tuple(suggestions))


def as_text(value: object, chars: int) -> str:
    """Models put lists and objects where a string was asked for."""
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    text = well_formed(text.strip())
    return text if len(text) <= chars else f"{text[: chars - 1]}…"


def _letters(text: str) -> str:
    """What stays the same when it is escaped, wrapped or set in a comment."""
    return _NO_LETTERS.sub("", text).casefold()


def _objects(answer: str) -> Iterator[tuple[int, int, dict[str, Any]]]:
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_without_doubles)
    at, false_starts = 0, 0
    while opening := _OPENING.search(answer, at):
        try:
            value, at = decoder.raw_decode(answer, opening.start())
        except (ValueError, RecursionError):
            at, false_starts = opening.end(), false_starts + 1
            if false_starts > _MOST_FALSE_STARTS:
                return
        else:
            yield opening.start(), at, value


def _without_doubles(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in pairs:
        if values.setdefault(key.strip().lower(), value) != value:
            raise ValueError(f"{key} is given twice")
    return values
