import json
import re

import pytest

from bob_tui.cli.arguments import parse
from bob_tui.cli.dispatch import dispatch, report
from bob_tui.core.errors import BobError
from bob_tui.core.permissions.trust import record_trust, recorded_trust
from bob_tui.core.settings.folders import Folders
from bob_tui.core.settings.spelling import all_settings, dotted

USER, PROJECT = "user file ~/bob/config.toml", "project file .bob/config.toml"


@pytest.fixture
def config(workspace, monkeypatch, capsys):
    """`bob config`, in this process."""
    monkeypatch.chdir(workspace)

    def run(*arguments):
        try:
            code = dispatch(parse(["config", *map(str, arguments)]), None, None)
        except BobError as error:
            code = report(error)
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def show(config):
    def show(*flags):
        code, out, _ = config("show", *flags)
        assert code == 0
        rows = re.findall(r"(?m)^(\S+) = (.*?) +# ([^#\n]*)$", out)
        assert len(rows) == out.count("\n")
        return {name: (value, source) for name, value, source in rows}

    return show


def test_path_names_the_file_even_before_it_exists(config, home):
    assert config("path") == (0, f"{home}/bob/config.toml\n", "")


def test_show_lists_every_setting_with_its_default(show):
    rows = show()
    assert list(rows) == [dotted(path) for path in all_settings() if path[0] != "azure"]
    assert rows["agent.timeoutSeconds"] == ("300", "default")


def test_show_names_the_layer_that_has_the_last_word(show, configure, workspace, monkeypatch):
    configure(
        'contextWindow = 9000\n[[models]]\nname = "B"\nendpoint = "b.example"\nmodel = "b"\n'
        '[terminal]\nconfirm_commands = true\nshell = "sh"\ndenyCommands = ["rm"]\n'
        '[ui.keys]\nhelp = "f2"\n'
    )
    (workspace / ".bob").mkdir()
    (workspace / ".bob/config.toml").write_text(
        'activeModel = "B"\n[[models]]\nname = "b"\nmaxToolRounds = 9\nauthMethod = "apiKey"\n'
        '[terminal]\nshell = "zsh"\ndenyCommands = ["dd"]\nallowCommands = ["make"]\n'
        "[controlAgents]\nmaxRetries = 3\nautoFix = false\n"
    )
    monkeypatch.setenv("BOB_CONTROL_AGENTS__AUTO_FIX", "true")
    monkeypatch.setenv("BOB_SESSIONS", '{"maxAgeDays": 7}')
    monkeypatch.setenv("BOB_UI__KEYS__QUIT", "f3")
    assert show()["activeModel"] == ('""', "default")
    rows = show("--trust")
    assert recorded_trust(Folders.locate(), workspace) is None
    expected = {
        "activeModel": ('"B"', PROJECT),
        "models[0].contextWindow": ("9000", USER),
        "models[0].maxToolRounds": ("100", "default"),
        "models[1].name": ('"B"', USER),
        "models[1].maxToolRounds": ("9", PROJECT),
        "models[1].authMethod": ('"apiKey"', "default"),
        "terminal.confirmCommands": ("true", USER),
        "terminal.shell": ('"sh"', USER),
        "terminal.denyCommands": ('["rm", "dd"]', f"{USER} and {PROJECT}"),
        "terminal.allowCommands": ('["make"]', f"{PROJECT}, once confirmed"),
        "controlAgents.maxRetries": ("3", PROJECT),
        "controlAgents.autoFix": ("true", "environment BOB_CONTROL_AGENTS__AUTO_FIX"),
        "sessions.maxAgeDays": ("7", "environment BOB_SESSIONS"),
        "sessions.enabled": ("true", "default"),
        "ui.keys": ('{"help" = "f2", "quit" = "f3"}', f"{USER} and environment BOB_UI__KEYS__QUIT"),
    }
    assert {name: rows[name] for name in expected} == expected
    record_trust(Folders.locate(), workspace, trusted=True)
    assert show() == rows
    assert show("--model", "local")["activeModel"] == ('"Local"', "flag --model")


def test_a_list_from_the_environment_owes_nothing_to_the_file(show, configure, monkeypatch):
    configure("maxToolRounds = 5\n")
    monkeypatch.setenv("BOB_MODELS", json.dumps([{"name": "Local", "endpoint": "x", "model": "m"}]))
    assert show()["models[0].model"] == ('"m"', "environment BOB_MODELS")
    assert show()["models[0].maxToolRounds"] == ("100", "default")


def test_show_hides_every_secret(config, show, configure, monkeypatch):
    monkeypatch.setenv("MY_KEY", "s3cret-in-a-variable")
    configure(
        'headers = {X-Team = "s3cret"}\napiKeyCommand = "echo s3cret"\napiKeyEnv = "MY_KEY"\n'
        'systemPrompt = "Use s3cret-in-a-variable"\napiKey = "s3cret"\n'
        '[webSearch]\napiKey = "s3cret"\nsearxngUrl = "s3cret@search.example"\n'
        '[proxy]\nurl = "me:s3cret@s3cret@proxy.example:3128"\n'
        '[azure]\nendpoint = "old.example"\nmodel = "m"\napiKey = "s3cret"\n',
        endpoint="https://models.example/v1?api-key=s3cret&api-version=1",
    )
    assert "s3cret" not in "".join(config("show")[1:])
    rows = show()
    assert rows["proxy.url"][0] == '"http://me:(hidden)@proxy.example:3128"'
    assert rows["models[0].endpoint"][0].endswith('?api-key=(hidden)&api-version=1"')
    assert rows["models[0].headers"][0] == '{"X-Team" = (hidden)}'
    assert rows["azure.apiKey"] == ("(hidden)", USER)
    assert rows["models[1].endpoint"] == ('"https://old.example"', USER)


def test_show_warns_as_a_start_would_and_fails_as_one_would(config, configure, workspace):
    configure('[tools]\ndisabledTools = ["DELETE_FILE", "red_file"]\n[ui]\nbel = false\n')
    (workspace / ".bob").mkdir()
    (workspace / ".bob/config.toml").touch()
    unknown, tool, project = config("show")[2].splitlines()
    assert unknown.endswith("Did you mean bell?")
    assert tool.endswith("Did you mean read_file?")
    assert "this folder is not trusted" in project
    configure("[ui]\nmouse = 3\n")
    assert config("show") == (2, "", "In ~/bob/config.toml, ui.mouse should be true or false.\n")
