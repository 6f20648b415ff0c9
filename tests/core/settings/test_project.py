import os

import pytest

from bob_tui.core.errors import UsageError
from bob_tui.core.settings.loader import load_settings
from bob_tui.core.settings.project import load_project_settings

USER = """\
models = [
  {name = "Local", endpoint = "localhost:1", model = "a"},
  {name = "Cloud", endpoint = "models.example", model = "b", apiKeyEnv = "KEY"},
]
systemPrompts = [{name = "Mine", prompt = "mine"}, {name = "Team", prompt = "old"}]
terminal = {allowCommands = ["ls"], denyCommands = ["rm"]}
tools.disabledTools = ["delete_file"]
"""
PROJECT = """\
activeModel = "Cloud"
activeSystemPrompt = "team"

[[models]]
name = "cloud"
maxToolRounds = 7

[[systemPrompts]]
name = "team"
prompt = "new"

[terminal]
allowCommands = ["pytest"]
denyCommands = ["git push", "rm"]

[tools]
disabledTools = ["open_file"]
"""


@pytest.fixture
def user_file(tmp_path):
    (tmp_path / "user.toml").write_text(USER)
    return tmp_path / "user.toml"


@pytest.fixture
def file(tmp_path):
    (tmp_path / ".bob").mkdir()
    return tmp_path / ".bob/config.toml"


@pytest.fixture
def load(tmp_path, user_file, file):
    def load(text):
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_project_settings(load_settings(user_file)[0], user_file, tmp_path)

    return load


def test_a_project_picks_tunes_and_adds(load):
    project = load(PROJECT)
    settings, profile = project.settings, project.settings.profile()

    assert (profile.name, profile.max_tool_rounds, profile.api_key_env) == ("Cloud", 7, "KEY")
    assert settings.active_system_prompt == "team"
    assert [prompt.prompt for prompt in settings.system_prompts] == ["mine", "new"]
    assert settings.terminal.deny_commands == ["rm", "git push"]
    assert settings.tools.disabled_tools == ["delete_file", "open_file"]
    assert (settings.terminal.allow_commands, project.allow_commands) == (["ls"], ("pytest",))
    assert project.warnings == ()


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + PROJECT.replace("\n", "\r\n\r\n"),
        PROJECT.replace("Commands", "_commands").replace("activeModel", "ACTIVE-MODEL"),
        PROJECT.replace("[terminal]", "[Terminal]").replace('"pytest"', '" pytest "'),
    ],
)
def test_a_file_as_people_save_it_equals_a_clean_one(load, typed):
    assert load(typed) == load(PROJECT)


def test_the_environment_wins_but_lifts_no_denial(load, monkeypatch):
    monkeypatch.setenv("BOB_ACTIVE_MODEL", "Local")
    monkeypatch.setenv("BOB_TERMINAL__DENY_COMMANDS", '["dd"]')
    settings = load(PROJECT).settings
    assert settings.profile().name == "Local"
    assert settings.terminal.deny_commands == ["dd", "git push", "rm"]


@pytest.mark.parametrize(
    ("text", "name", "why"),
    [
        ("Terminal.confirm_commands = false", "terminal.confirmCommands", "what asks"),
        ("workspace.confirmFileChanges = false", "workspace.confirmFileChanges", "what asks"),
        ('terminal.shell = "./x"', "terminal.shell", "the shell"),
        ('proxy.url = "proxy.example"', "proxy.url", "where requests go"),
        ("setup.localServers = []", "setup.localServers", "where requests go"),
        ('azure.endpoint = "a.example"', "azure.endpoint", "where requests go"),
        ("MCP.allowAllPaths = true", "mcp.allowAllPaths", "MCP"),
        ("sessions.enabled = false", "sessions.enabled", "your own settings"),
        ('activeModel = "Theirs"', "activeModel", 'no profile named "Theirs"'),
        ('activeSystemPrompt = "Theirs"', "activeSystemPrompt", 'no prompt named "Theirs"'),
        ('models = [{name = "New", endpoint = "a.example", model = "a"}]', "models[0]", "add one"),
        ('models = [{name = "Cloud", endpoint = "a.example"}]', "models[0].endpoint", "requests"),
        ('models = [{name = "Cloud", apiKeyCommand = "x"}]', "models[0].apiKeyCommand", "signs in"),
        ('models = [{name = "Cloud", headers = {a = "b"}}]', "models[0].headers", "signs in"),
        ('models = [{name = "Cloud", authMethod = "none"}]', "models[0].authMethod", "signs in"),
    ],
)
def test_what_a_project_cannot_set_is_ignored_with_the_reason(load, user_file, text, name, why):
    project = load(text)
    (warning,) = project.warnings
    assert warning.startswith(f"Ignored {name} in .bob/config.toml: ") and why in warning
    assert project.settings.model_dump() == load_settings(user_file)[0].model_dump()


@pytest.mark.parametrize(
    "text",
    [
        *("a = ", b"\xff", "terminal = 1", 'terminal.denyCommands = "rm"', "[models]\nname = 'a'"),
        *("models = [{}]", 'models = [{name = "Cloud", maxToolRounds = 0}]', "activeModel = 1"),
        pytest.param("a = " + "[" * 5000, id="deep"),
        pytest.param("#" * 1_000_001, id="huge"),
    ],
)
def test_a_broken_file_is_named(load, text):
    with pytest.raises(UsageError, match=r"\.bob/config\.toml"):
        load(text)


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: path.symlink_to(os.devnull)])
def test_only_an_ordinary_file_is_opened(tmp_path, user_file, file, make):
    make(file)
    with pytest.raises(UsageError, match=r"\.bob/config\.toml is not an ordinary file"):
        load_project_settings(load_settings(user_file)[0], user_file, tmp_path)


def test_the_users_own_file_is_not_a_project_file(tmp_path, file):
    file.write_text(USER)
    project = load_project_settings(load_settings(file)[0], file, tmp_path)
    assert (project.warnings, project.allow_commands) == ((), ())
    assert project.settings.terminal.allow_commands == ["ls"]
