"""How calls and special tokens begin.

Each pattern also matches its own beginning at the end of the text, so a match that reaches the
end means "wait for more". The only capturing groups are tool names.
"""

import re
from functools import cache

OBSERVATION = "<|observation|>"
INVENTED_RESULTS = (OBSERVATION, "<tool_response>", "✿RESULT✿", "✿RETURN✿")
GLM_TOKENS = (
    *("<|system|>", "<|user|>", "<|assistant|>", "<|endoftext|>"),
    *("<|begin_of_box|>", "<|end_of_box|>", "[gMASK]", "<sop>", "<eop>"),
)

# No mark begins without one of these. Words count only at the start of a line.
TRIGGER = r"[<\[{✿`~]|[tf](?:(?<=\n.)|(?<=\n .))"

_GAP = r"\s{0,40}"
_NAME = r"([\w.-]{0,64})"
_QUOTE = r"""(?:["']|\Z)"""


def _text(*choices: str) -> str:
    return _either(*("".join(rf"(?:{re.escape(c)}|\Z)" for c in choice) for choice in choices))


def _either(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"


def _key(*names: str) -> str:
    return _GAP + _QUOTE + _text(*names) + _QUOTE + _GAP + _text(":")


def _object() -> str:
    is_function = _key("type") + _GAP + _QUOTE + _text("function") + _QUOTE
    named = _key("name") + _GAP + _QUOTE + _NAME + _QUOTE
    after_id = _key("id") + r"[^,\n]{0,64}" + _text(",") + _either(is_function, named)
    wrapper = _key("tool_calls", "function", "arguments", "parameters") + _GAP + _text("{", "[")
    return _text("{") + _either(named, is_function, after_id, wrapper)


def _bare() -> str:
    listed = _text("[") + _GAP + _either(_object(), _NAME + _text("("))
    return _either(_object(), listed)


def _tagged() -> str:
    recipient = _text("to=functions.")
    channel = _text("<|channel|>") + r"\w{0,16}" + _GAP + recipient
    tags = _text(
        *("<tool_call>", "<function=", "<function_call>", "<|function_call|>", "<|python_tag|>"),
        *("[TOOL_CALLS]", "[TOOL_REQUEST]", "✿FUNCTION✿"),
        *("<｜tool▁calls▁begin｜>", "<｜tool▁call▁begin｜>"),
        *("<｜DSML｜function_calls>", "<｜DSML｜tool_calls>", "<｜DSML｜invoke "),
        *("<|tool_calls_section_begin|>", "<|tool_call_begin|>"),
    )
    header = _text("<|start|>assistant") + _GAP + _either(recipient, channel)
    return _either(tags, recipient, channel, header)


@cache
def marks(*, calls: bool, untagged: bool, glm: bool) -> re.Pattern[str]:
    """Matches what needs a look in prose: a mark, or a run that may open code."""
    patterns = ["`+", "~+", _text(*INVENTED_RESULTS)]
    if calls:
        patterns.append(_tagged())
    if calls and untagged:
        patterns += [_bare(), _text("function_call:") + _GAP + _object()]
    if glm:
        patterns.append(_text(*GLM_TOKENS))
    return re.compile(f"(?={TRIGGER}){_either(*patterns)}")


@cache
def fenced_call() -> re.Pattern[str]:
    opening = _text("```") + _text("json", "JSON", "tool_call", "") + r"[ \r]{0,8}" + _text("\n")
    name_line = _NAME + r"[ \r]{0,8}" + _text("\n") + _GAP + _text("{")
    return re.compile(opening + _GAP + _either(_bare(), name_line))
