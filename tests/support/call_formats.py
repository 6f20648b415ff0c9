"""One call of read_file in each format that models write."""

import json
import re

CALL = '{"name":"read_file","arguments":ARGS_JSON}'
DSML = (
    '<｜DSML｜function_calls>\n<｜DSML｜invoke name="read_file">\n'
    '<｜DSML｜parameter name="path" string="true">RAW</｜DSML｜parameter>\n'
    "</｜DSML｜invoke>\n</｜DSML｜function_calls>"
)
CLOSED = {
    "llama": "<function=read_file>ARGS_JSON</function>",
    "functionary": f"<function_call>{CALL}</function_call>",
    "hermes": f"<tool_call>\n{CALL}\n</tool_call>",
    "hermes-fenced": f"<tool_call>\n```json\n{CALL}\n```\n</tool_call>",
    "qwen-coder": "<tool_call>\n<function=read_file>\n<parameter=path>\nRAW\n</parameter>\n"
    "</function>\n</tool_call>",
    "glm-4.5": "<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>RAW</arg_value>\n"
    "</tool_call>",
    "glm-4.7": "<tool_call>read_file<arg_key>path</arg_key><arg_value>RAW</arg_value></tool_call>",
    "deepseek-3": "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read_file\n"
    "```json\nARGS_JSON\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "deepseek-3.1": "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read_file<｜tool▁sep｜>ARGS_JSON"
    "<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "deepseek-3.2": DSML,
    "deepseek-4": DSML.replace("function_calls", "tool_calls"),
    "kimi": "<|tool_calls_section_begin|><|tool_call_begin|>functions.read_file:0"
    "<|tool_call_argument_begin|>ARGS_JSON<|tool_call_end|><|tool_calls_section_end|>",
    "gpt-oss": "<|channel|>commentary to=functions.read_file <|constrain|>json<|message|>"
    "ARGS_JSON<|call|>",
    "gpt-oss-to-first": "to=functions.read_file<|channel|>commentary json<|message|>"
    "ARGS_JSON<|call|>",
    "gpt-oss-header": "<|start|>assistant to=functions.read_file<|channel|>commentary<|message|>"
    "ARGS_JSON<|call|>",
    "lm-studio": f"[TOOL_REQUEST]{CALL}[END_TOOL_REQUEST]",
}
TAGGED = CLOSED | {
    "qwen-agent": "✿FUNCTION✿: read_file\n✿ARGS✿: ARGS_JSON",
    "glm-tokens": f"<|function_call|>{CALL}",
    "mistral-old": f"[TOOL_CALLS][{CALL}]",
    "mistral-old-space": f"[TOOL_CALLS] [{CALL}]",
    "mistral-new": "[TOOL_CALLS]read_file[ARGS]ARGS_JSON",
    "mistral-new-space": "[TOOL_CALLS] read_file[ARGS]ARGS_JSON",
    "llama-tag": '<|python_tag|>{"name":"read_file","parameters":ARGS_JSON}<|eom_id|>',
}
UNTAGGED = {
    "openai": '{"tool_calls":[{"id":"c1","type":"function","function":'
    '{"name":"read_file","arguments":ENCODED}}]}',
    "object": CALL,
    "name-last": '{\n  "arguments": ARGS_JSON,\n  "name": "read_file"\n}',
    "array": f"[{CALL}]",
    "fenced": f"```json\n{CALL}\n```",
    "markdown": "```\nread_file\nARGS_JSON\n```",
    "glm-inline": f"function_call: {CALL}",
    "pythonic": "[read_file(path=PYTHON)]",
}
ALL = TAGGED | UNTAGGED


def written(form, path="a.py"):
    arguments = json.dumps({"path": path})
    parts = {
        "ARGS_JSON": arguments,
        "ENCODED": json.dumps(arguments),
        "RAW": path,
        "PYTHON": repr(path),
    }
    return re.sub("|".join(parts), lambda match: parts[match[0]], form)
