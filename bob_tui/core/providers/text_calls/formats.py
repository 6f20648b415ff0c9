"""The tagged formats, in the order in which they are tried."""

from bob_tui.core.frozen import frozen
from bob_tui.core.providers.text_calls.parameters import DSML, GLM, QWEN, Style

NAME = r"(?P<name>[\w.-]{1,64})"


@frozen
class Format:
    header: str
    """A pattern. If it names the tool, arguments follow; if not, whole calls as JSON."""
    closing: str = ""
    """A pattern, for the formats that have a closing tag."""
    parameters: Style | None = None


_CHANNEL = r"<\|channel\|>\w+"

FORMATS = (
    # Llama 3.1 and Qwen3-Coder
    Format(
        rf"(?:<tool_call>\s*)?<function={NAME}>",
        r"</function>(?:\s*</tool_call>)?|</tool_call>",
        QWEN,
    ),
    # GLM 4.5 and later
    Format(rf"<tool_call>\s*{NAME}(?=\s*(?:<(?!tool_call>|function)|{{|\Z))", "</tool_call>", GLM),
    # Hermes, Functionary, LM Studio, GLM's tokens, Llama's tag
    Format("<tool_call>", "</tool_call>"),
    Format("<function_call>", "</function_call>"),
    Format(r"\[TOOL_REQUEST]", r"\[END_TOOL_REQUEST]"),
    Format(r"<\|function_call\|>", r"(?=<\|(?:observation|function_call)\|>)"),
    Format(r"<\|python_tag\|>"),
    # Mistral, new and old
    Format(rf"\[TOOL_CALLS]\s*{NAME}\s*(?:\[CALL_ID]\w+)?(?:\[ARGS]|(?={{))"),
    Format(r"\[TOOL_CALLS]"),
    # Qwen-Agent
    Format(rf"✿FUNCTION✿:?\s*{NAME}\s*✿ARGS✿:?"),
    # DeepSeek V3 and V3.1
    Format(
        r"(?:<｜tool▁calls▁begin｜>\s*)?<｜tool▁call▁begin｜>\s*(?:function<｜tool▁sep｜>)?"
        rf"{NAME}(?:<｜tool▁sep｜>)?",
        r"<｜tool▁call▁end｜>(?:\s*<｜tool▁calls▁end｜>)?",
    ),
    # DeepSeek V3.2 and V4
    Format(
        rf'(?:<｜DSML｜(?:function|tool)_calls>\s*)?<｜DSML｜invoke name="{NAME}">',
        r"</｜DSML｜invoke>(?:\s*</｜DSML｜(?:function|tool)_calls>)?",
        DSML,
    ),
    # Kimi K2
    Format(
        r"(?:<\|tool_calls_section_begin\|>\s*)?<\|tool_call_begin\|>\s*(?:functions\.)?"
        rf"{NAME}(?::\d+)?\s*<\|tool_call_argument_begin\|>",
        r"<\|tool_call_end\|>(?:\s*<\|tool_calls_section_end\|>)?",
    ),
    # gpt-oss
    Format(
        rf"(?:<\|start\|>assistant\s*)?(?:{_CHANNEL}\s*)?to=functions\.{NAME}\s*"
        rf"(?:{_CHANNEL}\s*)?(?:<\|constrain\|>\s*)?(?:json\s*)?<\|message\|>",
        r"<\|call\|>",
    ),
)
