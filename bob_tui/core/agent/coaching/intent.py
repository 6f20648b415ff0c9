"""Tells a request for a change from a question or an errand, by its English wording."""

import re

from bob_tui.core.tools.catalogue import TOOLS

_OPENING = r"\s*(?:(?:please|now|can you|could you)\s+)*(?:{})\b(?![._(-])"
_QUESTIONS = (
    r"wh(?:at|y|ere|ich|o)|when (?:is|do|does|was)|how|is|are|does|do (?:i|we)|should"
    r"|would(?! you)|explain|describe|summari[sz]e|review|compare|suggest|(?:show|tell) me"
)
_ERRANDS = r"list (?:all|the)|run|commit|install|read|search for|(?:hello|hi|thanks)\W*$"
_ASKS = re.compile(_OPENING.format(_QUESTIONS), re.IGNORECASE)
_SENDS = re.compile(_OPENING.format(_ERRANDS), re.IGNORECASE)
_THEN_ORDERS = re.compile(
    r"(?:[.?!,;\n]|\band|\bthen|\bplease|\b(?:can|could|would) you) *(?:fix|add|change|make|update"
    r"|remove|rename|create|write|correct|implement|repair|replace|set|get)\b"
    r"|\b(?:it|they|that) (?:should|must)\b",
    re.IGNORECASE,
)
_FORBIDS = re.compile(
    r"\b(?:do not|don't|without) (?:chang|edit|modify|touch)\w* any(?:thing| files?)\b(?! else)",
    re.IGNORECASE,
)
_DICTATES = re.compile(rf"\b(?:mcp__|(?:call|use) `?(?:{'|'.join(TOOLS)})\b)", re.IGNORECASE)
_ANNOUNCES = re.compile(
    r"```|\b(?:I(?: will|'ll| need to| am going to)|let me|let's|we need to|you (?:can|should|need)"
    r"|I(?: have|'ve) (?:added|changed|fixed|updated)|should|must)\b",
    re.IGNORECASE,
)


def names_tool(request: str) -> bool:
    return bool(_DICTATES.search(request))


def is_question(request: str) -> bool:
    return bool(_ASKS.match(request))


def wants_change(request: str) -> bool:
    """A request that names a tool has said how it is to be done."""
    if _FORBIDS.search(request) or names_tool(request):
        return False
    return not (is_question(request) or _SENDS.match(request)) or bool(_THEN_ORDERS.search(request))


def speaks_of_a_change(answer: str) -> bool:
    return bool(_ANNOUNCES.search(answer))
