"""What the pages tell people to type is something that BOB accepts."""

import json
import re
import shlex
from itertools import takewhile

import pytest

from bob_tui import actions
from bob_tui.cli.arguments import parse
from bob_tui.core.configuration.unknown_names import unknown_names
from bob_tui.core.integrations.mcp.config import read_configs
from bob_tui.core.settings.loader import load_settings
from bob_tui.core.settings.model import Settings
from docs import generate
from tests.support.manual import ROOT, fences, spans

CLOUD = '[[models]]\nname = "Cloud"\nendpoint = "https://example.invalid"\nmodel = "any"\n'
ONLY_IN_PLAIN = {"status"}
OWN_COMMANDS = {"fix"}
NOT_COMMANDS = {"anthropic", "close", "lib", "messages", "models", "responses", "tmp"}


def bob_lines():
    lines = [line for _, script in fences("sh") for line in script.splitlines()]
    for line in (*lines, *(text for _, text in spans())):
        if found := re.search(r"(?:^|[|{] )bob (.*)", line):
            words = shlex.split(found[1].replace('"$@";', ";"), comments=True)
            yield list(takewhile(lambda word: word not in ("<", ">", "|", ";"), words))


def is_accepted(words):
    try:
        parse(words)
    except SystemExit as end:
        return end.code == 0
    return True


def test_every_bob_line_parses():
    lines = set(map(tuple, bob_lines()))
    assert ("review", "--base", "origin/$TARGET", "--head", "HEAD") in lines
    assert [words for words in lines if not is_accepted(list(words))] == []


@pytest.fixture
def default_keys():
    yield
    actions.rebind(())


def test_every_toml_example_loads_without_a_warning(tmp_path, default_keys):
    warnings = {}
    for number, (page, text) in enumerate(fences("toml")):
        (tmp_path / "config.toml").write_text(text + CLOUD * ("[[models]]" not in text), "utf-8")
        settings, said = load_settings(tmp_path / "config.toml")
        said += (*unknown_names(settings), *actions.rebind(settings.ui.keys.items()))
        warnings[page, number] = said
    assert warnings
    assert {where: said for where, said in warnings.items() if said} == {}


def test_every_json_example_parses_and_those_of_servers_load(tmp_path):
    servers = []
    for _, text in fences("json"):
        if json.loads(text).keys() & {"servers", "mcpServers"}:
            (tmp_path / "mcp.json").write_text(text, "utf-8")
            found, warnings = read_configs(tmp_path / "mcp.json", None)
            assert not warnings
            servers += found
    assert servers
    assert [server.problem for server in servers if server.problem] == []


def test_every_slash_command_exists():
    named = {found[1] for _, text in spans() if (found := re.match(r"/([a-z-]+)( |$)", text))}
    assert {
        name for name in named if not actions.find(name)
    } == ONLY_IN_PLAIN | OWN_COMMANDS | NOT_COMMANDS


def test_every_dotted_setting_exists():
    page = generate.pages()[generate.FOLDER / "settings.md"]
    known = set()
    for section, rows in re.findall(r"^## `\[+([\w.]+)\]+`\n\n((?:\|.*\n)+)", page, re.MULTILINE):
        known |= {section, *(f"{section}.{name}" for name in re.findall(r"\n\| `(\w+)`", rows))}
    sections = {name.replace("_", "") for name in Settings.model_fields}
    dotted = (re.match(r"(\w+)\.(?!json|md|py)\w+", text) for _, text in spans())
    named = {found[0] for found in dotted if found and found[1].lower() in sections}
    assert "ui.keys" in named
    assert named - known == set()


def test_every_make_target_exists():
    texts = (text for _, text in (*fences("sh"), *spans()))
    named = {name for text in texts for name in re.findall(r"^make ([\w-]+)", text, re.MULTILINE)}
    assert "run" in named
    assert named <= set(re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE))


def test_the_quoted_error_messages_are_in_the_source():
    page = (ROOT / "docs/troubleshooting.md").read_text("utf-8")
    cells = re.findall(r'^\| (".*?) \|', page, re.MULTILINE)
    quotes = [quote for cell in cells for quote in re.findall(r'"(.*?)"', cell)]
    source = "".join(path.read_text("utf-8") for path in ROOT.glob("bob_tui/**/*.py"))
    joined = re.sub(r'"\n\s*f?"', "", source)
    assert quotes
    assert [quote for quote in quotes if quote not in joined] == []
