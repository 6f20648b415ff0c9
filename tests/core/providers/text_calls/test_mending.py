import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core.providers.text_calls.mending import MAX_SCALARS, mend_arguments

texts = st.text("ab \n\t\"'\\{}[],:`ä😀", max_size=12)
values = st.recursive(
    texts | st.integers() | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)
objects = st.dictionaries(texts, values, min_size=1, max_size=3)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ('{"a": [1, 2,],}', {"a": [1, 2]}),
        ("{'a': 'it\\'s', 'b': True, 'c': None}", {"a": "it's", "b": True, "c": None}),
        ('{"a": "one\n\ttwo\n"}', {"a": "one\n\ttwo\n"}),
        ('{a: "x" b: -1.5}', {"a": "x", "b": -1.5}),
        (r'{"a": "\d+ C:\users"}', {"a": r"\d+ C:\users"}),
        ("""{'a': 'd = {"x": 1, "y": [2]}'}""", {"a": 'd = {"x": 1, "y": [2]}'}),
        (json.dumps('{"a": 1}'), {"a": 1}),
        (json.dumps("{'a': 1,}"), {"a": 1}),
    ],
)
def test_complete_arguments_are_mended(text, meant):
    assert json.loads(mend_arguments(text)) == meant


@pytest.mark.parametrize(
    "text",
    [
        '{ "valid" : 1 }',
        "",
        '{"command": "rm -r build/tm',
        '{"a": {"b": 1}',
        '{"a": }',
        '{"a": rm -r}',
        '{"a": "say "hi" now"}',
        '{"a": "x" "y"}',
        '{"a": 1}{"a": 2}',
        "[1,]",
        json.dumps('{"a": "cut'),
        pytest.param('{"a":' * 3000 + "1," + "}" * 3000, id="deep"),
        pytest.param('{"a": [' + "1," * MAX_SCALARS + "]}", id="long"),
    ],
)
def test_anything_else_is_left_as_it_is(text):
    assert mend_arguments(text) == text


@given(objects)
def test_mending_changes_no_value(value):
    for sloppy in (json.dumps(value)[:-1] + ",}", repr(value)):
        assert json.loads(mend_arguments(sloppy)) == value


@given(objects)
def test_cut_off_arguments_are_never_mended(value):
    valid = json.dumps(value)
    for whole in (valid, json.dumps(value, indent=1), json.dumps(valid), repr(value)):
        for length in range(len(whole)):
            assert mend_arguments(whole[:length]) == whole[:length]
