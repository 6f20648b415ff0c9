"""Reading mcp.json as other programs write it and as people save it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core.integrations.mcp.config import FILE_BYTES, read_configs

CLEAN = '{\n"mcpServers": {\n"shop": {"command": "serve", "args": ["--port", "80"]}\n}\n}\n'


@pytest.fixture
def read(home):
    def read(data):
        (home / "mcp.json").write_bytes(data if isinstance(data, bytes) else data.encode())
        return read_configs(home / "mcp.json", None)

    return read


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff{CLEAN}",
        CLEAN.replace("\n", "\r\n\r\n  "),
        f"// ours\n{CLEAN}".replace("]}", "],}"),
        CLEAN.replace("mcpServers", "servers"),
        CLEAN.replace("mcpServers", "MCPServers").replace("command", "Command"),
        CLEAN.replace('"shop"', '" shop "').replace('"80"', "80"),
        CLEAN.replace('"args"', '"alwaysAllow": ["x"], "env": null, "args"'),
        CLEAN.replace('"args"', '"env": {"UNSET": null}, "args"'),
    ],
)
def test_the_same_entry_is_read_from_each_way_of_saving_it(read, text):
    assert read(text) == read(CLEAN) and read(text)[0][0].entry.args == ["--port", "80"]


def test_an_escaped_emoji_is_one_character(read):
    (config,), _ = read(CLEAN.replace('"80"', json.dumps("✅😀")))
    assert config.entry.args == ["--port", "✅😀"]


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (CLEAN.encode("utf-16"), "save it again as UTF-8"),
        (CLEAN[:-3], "not valid JSON (line"),
        ('{"shop": {"command": "serve"}}', 'should read {"mcpServers"'),
        ('{"servers": {"a": {}, "A": {}}}', 'two servers are named "A"'),
        ("[" * 5000, "nested too deeply"),
        (" " * (FILE_BYTES + 1), "limit of 100 KB"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_used_is_named_with_its_cause(read, data, problem):
    configs, [told] = read(data)
    assert not configs and told.startswith("~/mcp.json is skipped") and problem in told


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ({}, "needs a command or a url"),
        ({"type": "Streamable-HTTP", "command": "x"}, "needs a url"),
        ({"command": "x", "args": "a b"}, "args"),
        ("serve", "should be an object"),
    ],
)
def test_a_bad_entry_spoils_no_other(read, entry, problem):
    (bad, good), told = read(json.dumps({"servers": {"bad": entry, "good": {"command": "x"}}}))
    assert problem in bad.problem and not good.problem and not told


WORDS = st.sampled_from(["mcpServers", "command", "args", "env", "url", "type", "http", "", "\0"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)


@given(JSON)
def test_any_entry_is_usable_or_has_a_problem(read, entry):
    [config], _ = read(json.dumps({"mcpServers": {"one": entry}}))
    assert config.problem or config.entry.command or config.entry.url


@pytest.mark.parametrize("off", [{"enabled": " False "}, {"Disabled": " yes "}])
def test_a_server_is_switched_off_however_that_is_typed(read, off):
    [config], told = read(json.dumps({"servers": {"shop": {"command": "x", **off}}}))
    assert (config.entry.disabled, told) == (True, [])


def test_a_slip_in_a_field_warns_and_other_programs_fields_do_not(read):
    others = dict.fromkeys(("disabledTools", "headersHelper", "timeout", "dev", "description"), 1)
    entry = {"command": "x", "arg": [], "environment": {}, **others}
    assert read(json.dumps({"servers": {"shop": entry}}))[1] == [
        'Ignored arg of "shop" in ~/mcp.json: unknown field. Did you mean args?',
        'Ignored environment of "shop" in ~/mcp.json: unknown field. Did you mean env?',
    ]
