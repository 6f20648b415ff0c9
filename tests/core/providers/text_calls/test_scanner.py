import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bob_tui.core.history import parse_arguments
from bob_tui.core.providers.base import ToolSpec
from bob_tui.core.providers.text_calls.finder import Finder
from bob_tui.core.providers.text_calls.scanner import CallScanner
from tests.support.call_formats import ALL, CALL, TAGGED, UNTAGGED, written

FIELDS = {
    "path": {"type": "string"},
    "limit": {"type": "integer"},
    "deep": {"anyOf": [{"type": "boolean"}, {"type": "null"}]},
    "globs": {"type": ["array", "null"]},
    "mode": {"enum": ["1", "2"]},
}
TOOLS = [
    ToolSpec("read_file", "", {"type": "object", "properties": FIELDS}),
    ToolSpec("list_files", "", {"type": "object", "properties": {}}),
]

READ = ("read_file", {"path": "a.py"})
REFUSED = ("read_file", None)


def each(formats):
    return pytest.mark.parametrize("form", formats.values(), ids=formats)


HERMES = written(TAGGED["hermes"])


def scanner(untagged=False, lenient=False, glm=False, tools=TOOLS):
    return CallScanner(tools, untagged=untagged, lenient=lenient, glm=glm)


def run(chunks, normal=True, native=False, **mode):
    scanning = scanner(**mode)
    shown = "".join(map(scanning.feed, chunks))
    end = scanning.finish(ended_normally=normal, has_native_calls=native)
    assert all(call.arguments.strip() for call in end.calls)
    calls = [(call.name, parse_arguments(call.arguments)) for call in end.calls]
    return shown + end.text, calls, end.hint


def scan(text, **options):
    """The visible text, calls and hint, which must be the same letter by letter and at once."""
    result = run([text], **options)
    assert run(text, **options) == result
    return result


@each(TAGGED)
@pytest.mark.parametrize("mode", [{}, {"untagged": True, "lenient": True, "glm": True}])
def test_tagged_calls_count_in_every_mode(form, mode):
    text = f"Looking.\n{written(form)}\n{written(form, 'b.py')}\nThat is all."
    calls = [READ, ("read_file", {"path": "b.py"})]
    assert scan(text, **mode) == ("Looking.\n\nThat is all.", calls, "")
    assert scan(text.replace("\n", "\r\n"), **mode)[1] == calls


@each(UNTAGGED)
def test_untagged_calls_count_only_when_asked_for(form):
    text = f"Looking.\n{written(form)}\n"
    assert scan(text, untagged=True) == ("Looking.\n", [READ], "")
    assert scan(text.replace("\n", "\r\n"), untagged=True)[1] == [READ]
    shown, calls, hint = scan(text)
    assert (shown, calls) == (text, [])
    assert "compatibilityMode" in hint


@each(ALL)
@pytest.mark.parametrize(
    "quote",
    [
        "````\n%s\n````\n",
        "~~~text\nfirst\n\n%s\n~~~",
        "1. ````xml\n\n%s",
        "Write ``x %s`` to call.",
        "````md\n```\n%s\n```\n````",
        "~~~md\n> ~~~\n> %s\n> ~~~\n~~~",
        "~~~md\n1. ~~~\n%s\n~~~",
    ],
)
def test_a_quoted_example_does_not_run(form, quote):
    if "```" in form and quote.startswith("Write"):
        form = form.replace("```", "")
    text = quote % written(form)
    assert scan(text, untagged=True) == (text, [], "")
    assert scan(text) == (text, [], "")


@pytest.mark.parametrize(
    "before",
    [
        "Use `a` and ``b`c``. ",
        "A stray ` here. ",
        "A stray ` here.\n\n",
        "An escaped \\` one. ",
        "```py\nx = '`'\n```\n",
        "```py\nx\n```",
        "- ```\n  x\n  ```\n",
        "```x``` is a span.\n",
        "A stray ``` here:\n```py\nx\n```\n",
        "```\n        ```\n```\n",
        "The <tool_call> tag, and <tool_response>. ",
        "I use the <tool_call> tag.\n",
        "The <function=read_file> form is old.\n",
    ],
)
def test_a_call_counts_after_code_has_ended(before):
    assert scan(before + HERMES) == (before, [READ], "")


@pytest.mark.parametrize(
    "text", ["- the ` key\n- so: `%s`", "# The ` key\n## So: `%s`", "`%s\n- a`"]
)
def test_a_span_beside_a_list_or_a_heading_quotes(text):
    assert scan(text % HERMES) == (text % HERMES, [], "")


@each(ALL)
def test_text_beside_native_calls_is_given_back(form):
    text = f"Like so:\n{written(form)}\nSee?"
    assert scan(text, untagged=True, native=True) == (text, [], "")


@each(ALL)
def test_only_offered_tools_count(form):
    text = written(form, f"\n{HERMES}\n").replace("read_file", "erase_disk", 1)
    if form in UNTAGGED.values():
        text = written(form).replace("read_file", "erase_disk")
    assert scan(text, untagged=True) == (text, [], "")
    assert scan(written(form), untagged=True, tools=[]) == (written(form), [], "")


@each(ALL)
@pytest.mark.parametrize(
    "value",
    [
        "a </tool_call> b </function> [END_TOOL_REQUEST] <|call|> <|observation|> c",
        "x</parameter>y</arg_value>z</｜DSML｜parameter>.",
        "x\n</parameter>\n</function>\n</tool_call>\n</arg_value></tool_call> y",
        'grep "<parameter=path>" \'}]\n```\n  indented\n\n',
        "\n".join(written(form) for form in ALL.values()),
        "123",
        "",
    ],
    ids=range(7),
)
def test_an_argument_may_hold_anything(form, value):
    expected = ("", [("read_file", {"path": value})], "")
    assert scan(written(form, value), untagged=True) == expected


@each(ALL)
@pytest.mark.parametrize("normal", [True, False])
def test_no_cut_makes_a_different_call(form, normal):
    path = "build/tmp'\"}]"
    text = written(form, path)
    for length in range(len(text)):
        _, calls, _ = run([text[:length]], normal, untagged=True, lenient=True)
        assert calls in ([], [REFUSED], [("read_file", {"path": path})]), text[:length]


@each(TAGGED)
def test_a_tagged_call_that_is_cut_off_is_there_to_be_refused(form):
    text = written(form).partition("a.py")[0] + "a.p"
    assert scan(text, normal=False, lenient=True) == ("", [REFUSED], "")


@each({name: form for name, form in TAGGED.items() if "RAW" in form})
def test_closing_tags_in_a_cut_off_value_do_not_complete_the_call(form):
    whole = written(form)
    assert scan(whole + " and the rest of the val", normal=False) == ("", [REFUSED], "")
    assert scan(whole + whole.partition(".py")[0], normal=False) == ("", [READ, REFUSED], "")


@pytest.mark.parametrize(
    "text",
    [
        HERMES.removesuffix("</tool_call>"),
        '<function=read_file>{"path":"a.py"}',
        "<tool_call>read_file<arg_key>path</arg_key><arg_value>a.py</arg_value>",
    ],
)
def test_a_closing_tag_may_be_missing_only_after_a_normal_end(text):
    assert scan(text) == ("", [READ], "")
    assert scan(text, normal=False) == ("", [REFUSED], "")


def test_words_after_a_call_do_not_become_its_argument():
    assert scan(written(TAGGED["qwen-coder"]) + "\nI closed it with </parameter>")[1] == [REFUSED]


@pytest.mark.parametrize(
    "body",
    [
        '{"name":"read_file","arguments":{"path":"a.py"}',
        '{"name":"read_file","arguments":{"path":"say "hi" now"}}',
        '{"name":"read_file","arguments":{"path":"a"}} and more',
        '{"name":"read_file","path":"a.py"}',
        '{"name":"read_file","arguments":["a.py"]}',
        '{"name":"read_file","arguments":"{\\"path\\":\\"a"}',
        "read_file<arg_key>path</arg_key>a.py",
    ],
)
def test_a_malformed_call_is_refused_and_the_next_one_stands(body):
    assert scan(f"<tool_call>{body}</tool_call>\n{HERMES}", lenient=True)[:2] == (
        "",
        [REFUSED, READ],
    )


@pytest.mark.parametrize(
    "text",
    [
        "<tool_call>{'name': 'read_file', 'arguments': {'path': 'a.py',}}</tool_call>",
        "<function=read_file>{path: 'a.py'}</function>",
    ],
)
def test_sloppy_json_is_mended_only_when_lenient(text):
    assert scan(text, lenient=True)[1] == [READ]
    assert scan(text)[1] == [REFUSED]


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>{"name":"list_files"}</tool_call>',
        "<tool_call>list_files</tool_call>",
        "<tool_call>\n<function=list_files>\n</function>\n</tool_call>",
        "[list_files()]",
    ],
)
def test_a_call_may_have_no_arguments(text):
    assert scan(text, untagged=True) == ("", [("list_files", {})], "")


@pytest.mark.parametrize(
    "text",
    [
        '[read_file(path="a.py"), read_file(path="a.py")]',
        written(f"[TOOL_CALLS][{CALL}, {CALL}]"),
        written(f"<|python_tag|>{CALL}; {CALL}"),
        written(f"```json\n{CALL}\n{CALL}\n```"),
        written(TAGGED["kimi"]).replace("<|tool_calls_section_end|>", "")
        + written(TAGGED["kimi"]).replace("<|tool_calls_section_begin|>", ""),
    ],
)
def test_one_block_may_hold_several_calls(text):
    assert scan(text, untagged=True) == ("", [READ, READ], "")


def test_each_call_has_its_own_id():
    scanning = scanner()
    scanning.feed(HERMES * 2)
    calls = scanning.finish(ended_normally=True, has_native_calls=False).calls
    assert len({call.id for call in calls}) == 2


def test_raw_values_are_converted_by_the_schema():
    raw = {"path": "007", "limit": " 12 ", "deep": "True", "globs": '["*"]', "mode": "1", "x": "2"}
    body = "".join(f"<parameter={key}>\n{value}\n</parameter>\n" for key, value in raw.items())
    typed = raw | {"limit": 12, "deep": True, "globs": ["*"]}
    assert scan(f"<function=read_file>\n{body}</function>")[1] == [("read_file", typed)]
    unfit = "<function=read_file><parameter=limit>ten</parameter></function>"
    assert scan(unfit)[1] == [("read_file", {"limit": "ten"})]


@pytest.mark.parametrize(
    "text",
    [
        '{"name":"read_file","description":"Reads","parameters":{"type":"object"}}',
        '{"name":"read_file"}',
        written(f"Send {CALL} to read it."),
        written(f'{{"example": {CALL}}}'),
        written(f"```json\n{CALL}\nand so on\n```"),
        "[read_file(path) for path in paths]",
        "[read_file(path=input())]",
        '{"name":"read_file","arguments":{"path":"a.p',
    ],
)
def test_text_that_only_resembles_an_untagged_call_stays(text):
    assert scan(text, untagged=True, lenient=True) == (text, [], "")
    assert scan(text) == (text, [], "")


@pytest.mark.parametrize("result", ["\n✿RESULT✿: 1", "<|observation|>1", "\n<tool_response>1"])
def test_an_invented_result_is_dropped_with_all_that_builds_on_it(result):
    assert scan(f"{HERMES}{result}\nSo it is 1.\n{HERMES}") == ("", [READ], "")


def test_glm_tokens_are_stripped_except_from_code():
    text = "<|assistant|>It is <|begin_of_box|>4<|end_of_box|>, `<|user|>`.<|observation|>made up"
    assert scan(text, glm=True) == ("It is 4, `<|user|>`.", [], "")
    assert scan(text) == (text, [], "")


@pytest.mark.parametrize(
    "chunks",
    [
        ["I want", " to", " read", " a < b", " or x[0]", " {y}", ".\n", "Then"],
        ["```python\n", "def f", "():\n", "    x = [", "'<tool_call>", "']\n"],
        ['```json\n{"name": "shop",', ' "version"', ": 1}\n"],
        ["Use `<tool_call>` ", "tags", ", or `a", " b` ", "instead"],
    ],
)
def test_ordinary_text_is_shown_at_once(chunks):
    scanning = scanner(untagged=True, glm=True)
    assert [scanning.feed(chunk) for chunk in chunks] == chunks


def test_an_ignored_untagged_call_keeps_streaming():
    text = written(f"```json\n{CALL}\n```\n{CALL}")
    assert scanner().feed(text) == text


@pytest.mark.parametrize(
    ("opening", "filler"),
    [("", "<"), ("", "["), ("", "{"), ("", "`"), ("", "` "), ("`<tool_call>", "x"), ("```", " ")],
)
def test_held_text_is_not_searched_again_for_every_chunk(opening, filler, monkeypatch):
    searched, find = [], Finder.find

    def counting(self, text, at, *, final):
        searched.append(len(text) - at)
        return find(self, text, at, final=final)

    monkeypatch.setattr(Finder, "find", counting)
    chunks = [opening, *[filler * 20] * 1000]
    assert run(chunks, untagged=True)[0] == "".join(chunks)
    assert sum(searched) < 5 * len("".join(chunks))


fragments = st.sampled_from(
    [
        *map(written, ALL.values()),
        *[
            "`",
            "``",
            "```",
            "~~~",
            "\n",
            "\n\n",
            " ",
            "    ",
            "- ",
            "1. ",
            "> ",
            "\\",
            '"',
            "'",
            "x",
            "t",
            "f",
        ],
        *["<", "[", "{", "}", "]", "<tool_call>", "</tool_call>", "<|user|>", "<|observation|>"],
        *["<tool_response>", "json", "read_file", '{"name":"', "function_call:", "y" * 300],
    ]
)


@settings(max_examples=400)
@given(
    st.lists(fragments, max_size=14).map("".join),
    st.integers(1, 40),
    st.fixed_dictionaries(
        dict.fromkeys(["untagged", "lenient", "glm", "normal", "native"], st.booleans())
    ),
)
def test_the_result_does_not_depend_on_the_chunks(text, size, options):
    chunks = [text[at : at + size] for at in range(0, len(text), size)]
    shown, calls, _ = result = run(chunks, **options)
    assert result == scan(text, **options)
    if not (calls or options["glm"]):
        assert shown == text
