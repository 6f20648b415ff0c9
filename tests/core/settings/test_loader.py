import pytest

from bob_tui.core.errors import UsageError
from bob_tui.core.settings.folders import Folders
from bob_tui.core.settings.loader import load_settings, no_profile_help

CLEAN = """\
activeModel = "Cloud"

[[models]]
name = "Local"
endpoint = "http://localhost:11434/v1"
model = "qwen3"
authMethod = "none"

[[models]]
name = "Cloud"
endpoint = "https://models.example/v1"
model = "big"
apiKeyEnv = "MY_KEY"
maxToolRounds = 7

[terminal]
confirmCommands = false
allowCommands = ["ls"]
"""


@pytest.fixture
def load(home):
    def load(text):
        (home / "config.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_settings(home / "config.toml")

    return load


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("maxToolRounds", "max_tool_rounds").replace("apiKeyEnv", "API-KEY-ENV"),
        CLEAN.replace("[terminal]", "[Terminal]").replace('"none"', '" None "'),
        CLEAN.replace('"https://models.example/v1"', '" models.example/v1 "'),
        CLEAN.replace("http://localhost", "localhost").replace("MY_KEY", "$MY_KEY"),
        CLEAN.replace("= 7", '= "7"').replace("false", '"False"'),
    ],
)
def test_settings_as_people_type_them_equal_clean_ones(load, typed):
    assert load(typed) == load(CLEAN)


def test_the_environment_wins_one_name_at_a_time(load, monkeypatch):
    assert load(CLEAN)[0].profile().name == "Cloud"
    monkeypatch.setenv("BOB_ACTIVE_MODEL", "local")
    monkeypatch.setenv("BOB_TERMINAL__CONFIRM_COMMANDS", "true")
    settings, warnings = load(CLEAN)

    assert (settings.profile().name, settings.profile("cloud").name) == ("Local", "Cloud")
    assert (settings.terminal.confirm_commands, settings.terminal.allow_commands) == (True, ["ls"])
    assert warnings == []


def test_an_unknown_name_warns_and_suggests(load):
    _, warnings = load(CLEAN.replace("confirmCommands", "confirmComands"))
    assert warnings == [
        "Ignored terminal.confirmComands in ~/config.toml: unknown setting. "
        "Did you mean confirmCommands?"
    ]


def test_a_key_in_a_profile_is_sent_to_its_proper_place(load):
    _, [warning] = load(CLEAN.replace('model = "big"', 'model = "big"\napi_key = "sk-1"'))
    assert warning.endswith("Remove it, and store it with /key or bob secret set.")


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        (CLEAN.replace("= 7", "= 900"), "models[1].maxToolRounds should be from 1 to 200"),
        (CLEAN.replace('model = "big"', ""), "models[1].model is missing"),
        (
            CLEAN.replace('"none"', '"magic"'),
            "authMethod should be 'apiKey', 'azureIdentity' or 'none'",
        ),
        (CLEAN.replace("https://", "ftp://"), "endpoint should be a URL"),
        (CLEAN.replace("11434", "port"), "endpoint should be a URL"),
        (CLEAN.replace("MY_KEY", "sk-secret"), "not the key itself"),
        (CLEAN.replace('"Local"', '"cloud"'), '2 profiles named "cloud"'),
        (CLEAN + "allow_commands = []", "terminal.allowCommands twice"),
        ('[models]\nname = "x"', "start each profile with [[models]]"),
        ("terminal = 1", "terminal should be a table"),
        ("a = = 1", "not valid TOML"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_broken_settings_give_one_line_with_the_file_and_the_fault(load, typed, complaint):
    with pytest.raises(UsageError) as caught:
        load(typed)
    message = str(caught.value)
    assert complaint in message
    assert "~/config.toml" in message
    assert "\n" not in message
    assert "sk-secret" not in message


@pytest.mark.parametrize(
    ("variable", "value"),
    [("BOB_TERMINAL__CONFIRM_COMMANDS", "maybe"), ("BOB_TERMINAL__ALLOW_COMMANDS", "ls")],
)
def test_a_broken_variable_is_blamed_and_not_the_file(load, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(UsageError, match="BOB_TERMINAL"):
        load(CLEAN)


def test_an_unknown_profile_lists_the_known(load):
    with pytest.raises(UsageError, match="Local, Cloud"):
        load(CLEAN)[0].profile("other")


def test_the_example_given_to_new_users_is_valid(load, home):
    settings, warnings = load(no_profile_help(home).partition("\n\n")[2])
    assert (settings.profile().name, warnings) == ("Local", [])


def test_without_bob_home_the_platforms_folders_are_used(home, monkeypatch):
    monkeypatch.delenv("BOB_HOME")
    config = Folders.locate().config_file
    assert config.is_relative_to(home)
    assert config.parent.name == "bob-tui"


def test_a_variable_that_is_set_may_be_named_like_a_key(load, monkeypatch):
    text = CLEAN.replace("MY_KEY", "myOpenAiKeyForProject2024")
    with pytest.raises(UsageError, match="not the key itself"):
        load(text)
    monkeypatch.setenv("myOpenAiKeyForProject2024", "value")
    assert load(text)[0].profile().api_key_env == "myOpenAiKeyForProject2024"


def test_a_variable_is_read_in_any_spelling_and_named_when_wrong(home, monkeypatch):
    monkeypatch.setenv("BOB_SUBAGENT__MAXCONCURRENT", "5")
    monkeypatch.setenv("BOB_SESSION__ENABLED", "false")
    settings, (warning,) = load_settings(home / "none.toml")
    assert settings.sub_agent.max_concurrent == 5
    assert "Did you mean sessions?" in warning
    monkeypatch.setenv("BOB_SUBAGENT__MAXCONCURRENT", "9")
    with pytest.raises(UsageError, match="In BOB_SUBAGENT__MAXCONCURRENT"):
        load_settings(home / "none.toml")


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        (
            CLEAN + 'activeSystemPrompt = "Python"',
            "Move activeSystemPrompt above the first [table]",
        ),
        ("max_age_days = 3\n" + CLEAN, "Did you mean maxAgeDays in [sessions]?"),
        ('"bob.terminal.shell" = "sh"\n' + CLEAN, "Did you mean shell in [terminal]?"),
    ],
    ids=["below", "above", "quoted"],
)
def test_a_name_in_the_wrong_table_is_shown_its_own(load, typed, advice):
    settings, [warning] = load(typed)
    assert (settings, advice in warning) == (load(CLEAN)[0], True)


def test_a_slip_in_a_required_name_is_pointed_out(load):
    with pytest.raises(UsageError, match=r"models\[0\].endpoint is missing.* Is endpiont a slip"):
        load(CLEAN.replace("endpoint", "endpiont"))


def test_only_a_variable_that_comes_close_to_a_setting_is_warned_of(load, monkeypatch):
    for name in ("BOB_TERMINAL_SHELL", "BOB_PASSPHRASE", "BOB_API_KEY"):
        monkeypatch.setenv(name, "x")
    [warning] = load(CLEAN)[1]
    assert warning.startswith("Ignored BOB_TERMINAL_SHELL:")
    assert warning.endswith("Did you mean BOB_TERMINAL__SHELL?")


def test_a_home_that_cannot_be_found_is_a_matter_of_settings(monkeypatch):
    monkeypatch.setenv("BOB_HOME", "~no-such-user/bob")
    with pytest.raises(UsageError, match="set BOB_HOME to the full path"):
        Folders.locate()
