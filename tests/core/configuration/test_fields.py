import pytest
from pydantic import BaseModel

from bob_tui.core import queries, wire
from bob_tui.core.errors import UsageError
from bob_tui.core.forms import PROFILES, PROMPTS, Owner
from bob_tui.core.settings.model import Profile, Settings

LOCAL = Owner(PROFILES, "Local")
SAMPLES = {
    "autoSummarizeThreshold": "0.5",
    "endpoint": "https://models.example/v1?api-version=1",
    "searxngUrl": "http://localhost:8888",
    "url": "http://localhost:3128",
    "localServers": "http://localhost:1\nhttp://localhost:2",
    "headers": "X-One: a: b\nX.Two: #",
    "keys": "help: f9, ctrl+g\nquit: f10",
    "apiKeyEnv": "MY_KEY",
    "contextWindow": "32000",
    "maxOutputTokens": "100",
    "inputPrice": "0.25",
    "outputPrice": "3",
}


@pytest.fixture
async def ask(bob, monkeypatch):
    """Queries and replies cross as JSON."""
    monkeypatch.delenv("BOB_SETUP__LOCAL_SERVERS")  # nothing here looks for servers
    await bob.start()

    async def ask(query):
        reply = await bob.client.query(wire.decode(wire.encode(query)))
        for item in reply or ():
            assert wire.decode(wire.encode(item)) == item
        return reply

    return ask


async def shown(ask, owner, path):
    return next(s for s in await ask(queries.ListSettings(owner)) if s.path == path)


def paths_of(model, at=()):
    for name, info in model.model_fields.items():
        is_section = isinstance(info.annotation, type) and issubclass(info.annotation, BaseModel)
        yield from paths_of(info.annotation, (*at, name)) if is_section else [(*at, name)]


def another_value(setting):
    if sample := SAMPLES.get(setting.name.rpartition(".")[2]):
        return sample
    if setting.kind in ("switch", "choice"):
        return next(c for c in setting.choices or ("true", "false") if c != setting.value)
    if setting.value.isdigit():
        return str(int(setting.value) + 1)
    return {"lines": "git status\né 'x'", "long text": 'One "é"\n\n  """ \\'}.get(
        setting.kind, "é#"
    )


@pytest.mark.parametrize(("owner", "table"), [(Owner(), Settings), (LOCAL, Profile)])
async def test_every_setting_is_listed_changed_and_restored(ask, owner, table, home):
    before = (home / "bob/config.toml").read_text()
    settings = await ask(queries.ListSettings(owner))
    assert {s.path for s in settings} == {p for p in paths_of(table) if p[0] != "azure"}
    assert all(setting.help for setting in settings)
    for setting in settings:
        if setting.kind in ("entries", "key") or setting.name in (
            "name",
            "planning.activeConnection",
        ):
            continue
        await ask(queries.ChangeSetting(owner, setting.path, another_value(setting)))
        changed = await shown(ask, owner, setting.path)
        assert (changed.value, changed.is_default) == (another_value(setting), False)
        original = setting.value if setting.is_required else None
        await ask(queries.ChangeSetting(owner, setting.path, original))
    assert await ask(queries.ListSettings(owner)) == settings
    assert (home / "bob/config.toml").read_text().startswith(before)


@pytest.mark.parametrize(
    ("owner", "path", "typed", "value"),
    [
        (LOCAL, "context_window", " 128,000 ", "128000"),
        (LOCAL, "auth_method", "Azure Identity", "azureIdentity"),
        (LOCAL, "supports_tool_calling", "No", "false"),
        (LOCAL, "endpoint", "\ufefflocalhost:1/v1\r\n", "http://localhost:1/v1"),
        (LOCAL, "api_key_env", "$AZURE_OPENAI_API_KEY_2", "AZURE_OPENAI_API_KEY_2"),
        (LOCAL, "system_prompt", "a\r\n\r\nb\r\n", "a\n\nb"),
        (LOCAL, "max_tool_rounds", " ", "100"),
        (Owner(), "terminal.allow_commands", " ls \r\n\r\npwd", "ls\npwd"),
        (Owner(), "setup.local_servers", "", ""),
        (Owner(), "active_system_prompt", "sql/postgresql", "SQL / PostgreSQL"),
    ],
)
async def test_values_count_as_people_type_them(ask, owner, path, typed, value):
    await ask(queries.ChangeSetting(owner, tuple(path.split(".")), typed))
    assert (await shown(ask, owner, tuple(path.split(".")))).value == value


@pytest.mark.parametrize(
    ("owner", "path", "typed", "words"),
    [
        (LOCAL, "max_tool_rounds", "0", "maxToolRounds should be from 1 to 200"),
        (LOCAL, "context_window", "32k", "contextWindow should be a valid integer"),
        (LOCAL, "input_price", "0,250", "inputPrice should be a valid number"),
        (LOCAL, "input_price", "nan", "inputPrice should be a finite number"),
        (LOCAL, "api_type", "grpc", "apiType should be 'auto'"),
        (LOCAL, "endpoint", "ftp://x", "endpoint should be a URL"),
        (LOCAL, "endpoint", "http://local\thost", "endpoint should be a URL"),
        (LOCAL, "endpoint", "http://h/v1?a=1&api-key=abc", "would put a key into"),
        (LOCAL, "model", None, "model cannot be empty"),
        (LOCAL, "model", "a\nb", "model takes one line"),
        (LOCAL, "model", "\ud800", "model should be a valid string"),
        (LOCAL, "system_prompt", "\ud800", "systemPrompt should be a valid string"),
        (LOCAL, "headers", "no colon", "one Name: value a line"),
        (LOCAL, "headers", "X: é", "printable ASCII"),
        (LOCAL, "api_key_env", "gsk_Ab3dEf6hIj9kLm2nOp5qRs8t", "not the key itself"),
        (LOCAL, "api_key_env", "abcdef0123456789abcdef0123456789", "not the key itself"),
        (LOCAL, "name", "n" * 201, "1 to 200 characters"),
        (LOCAL, "colour", "red", "not a setting"),
        (Owner(), "models", None, "not a setting"),
        (Owner(), "active_model", "Gone", "activeModel should be one of: Local"),
        (Owner(), "active_system_prompt", "Gone", "should be one of: Default"),
        (Owner(PROFILES, "Gone"), "model", "m", "no longer in the settings"),
        (Owner(PROMPTS, "Gone"), "prompt", "p", "no longer in the settings"),
        (Owner(PROMPTS, "Python"), "name", "Snake", "is built in"),
    ],
    ids=ascii,
)
async def test_a_bad_value_is_refused_with_the_file_untouched(ask, home, owner, path, typed, words):
    before = (home / "bob/config.toml").read_bytes()
    with pytest.raises(UsageError, match=words):
        await ask(queries.ChangeSetting(owner, (path,), typed))
    assert (home / "bob/config.toml").read_bytes() == before


async def test_a_new_entry_shows_what_it_needs_and_the_defaults(ask):
    settings = await ask(queries.ListSettings(Owner(PROFILES)))
    assert [s.name for s in settings if s.is_required] == ["name", "endpoint", "model"]
    assert {s.name: s.value for s in settings}["maxToolRounds"] == "100"


async def test_a_variable_that_wins_is_named(ask, monkeypatch):
    monkeypatch.setenv("BOB_TERMINAL__SHELL", "zsh")
    setting = await shown(ask, Owner(), ("terminal", "shell"))
    assert (setting.value, setting.variable) == ("zsh", "BOB_TERMINAL__SHELL")
