import json
import tomllib
from contextlib import suppress
from pathlib import Path

import keyring
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bob_tui.core.configuration.importing.offer import MAX_ENTRIES, read_offer
from bob_tui.core.configuration.importing.plan import Plan
from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.settings.folders import Folders
from bob_tui.core.settings.loader import load_settings
from bob_tui.core.settings.model import Profile
from bob_tui.core.settings.spelling import all_settings
from bob_tui.core.settings.vscode import MAX_BYTES
from tests.cli.test_config import config
from tests.core.credentials import backends
from tests.support.model import says

__all__ = ["config"]

SAMPLE = Path(__file__).with_name("vscode_settings.jsonc").read_text(encoding="utf-8")
KEY = "moved-key-0123456789"
WORK = {"name": "Work", "endpoint": "https://work.example/v1", "model": "m"}
BACKLOG = {"name": "Issues", "providerType": "github", "owner": "dev", "repo": "shop"}


@pytest.fixture
def file(home):
    return home / "bob/config.toml"


@pytest.fixture
def store():
    return SecretStore(Folders.locate())


@pytest.fixture
def take(config, home, file):
    def take(document, code=0):
        text = document if isinstance(document, str) else json.dumps(document)
        (home / "settings.json").write_bytes(text.encode())
        ended, out, said = config("import", home / "settings.json")
        assert ended == code, said
        written = file.read_text() if file.exists() else ""
        assert "-key-0123456789" not in out + said + written
        return out + said

    return take


def keys_in(store):
    return {name: store.get(name) for name, _ in store.entries()}


@pytest.mark.parametrize(
    "text", [SAMPLE, "\ufeff" + SAMPLE.replace("\n", "\r\n")], ids=["lf", "bom"]
)
def test_the_sample_is_taken_whole_and_a_second_run_changes_nothing(take, file, store, text):
    told = take(text)
    loaded, warnings = load_settings(file)
    assert (loaded.profile().name, loaded.profile().max_tool_rounds, warnings) == ("Küche", 40, [])
    assert loaded.system_prompts[0].prompt == 'Say little.\nNo "thanks" 🙂'
    assert (loaded.web_search.provider, loaded.web_search.enabled) == ("jina", True)
    assert (loaded.memory.daily_logs, loaded.sub_agent.max_depth) == (False, 1)
    assert keys_in(store) == {"jina": "search-key-0123456789", "Küche": "profile-key-0123456789"}
    assert told.partition("Left:\n")[2].splitlines() == [
        "  3 settings of VS Code and of other extensions.",
        "",
        "Still to do:",
        "  Keys that VS Code kept in its SecretStorage cannot be read from outside.",
        '  Store the key of "Cloud": bob secret set Cloud',
        '  Store the token of "Shop": bob secret set Shop',
        "  The keys are still in ~/settings.json as plain text; remove them there.",
    ]
    before = file.read_bytes(), store.path.read_bytes()
    assert "nothing new" in take(text)
    assert (file.read_bytes(), store.path.read_bytes()) == before


async def test_the_outdated_azure_settings_become_a_profile_that_works(take, file, bob, model):
    file.unlink()
    endpoint = f"{model.url}/openai/deployments/old"
    take({"bob.azure.endpoint": endpoint, "bob.azure.apiKey": f" {KEY} ", "bob.azure.model": ""})
    assert tomllib.loads(file.read_text()) == {
        "models": [{"name": "Azure", "endpoint": endpoint, "model": "old"}]
    }
    model.script(says("Hi."))
    assert (await bob.turn()).ending == "completed"
    assert model.headers[-1]["api-key"] == KEY


def test_what_the_user_has_is_kept_with_its_comments(take, file, store):
    own = (
        '# mine\n[[models]]\nname = "work"  # at home\nendpoint = "home.example"\nmodel = "m"\n\n'
        "[Sub_Agent]\nmax_depth = 4\n\n"
        '[[planning.connections]]\nname = "Old"\nproviderType = "gitea"\n'
    )
    file.write_text(own)
    store.set("brave", "my own search key", "plain")
    told = take(
        {
            "bob.models": [WORK | {"apiKey": KEY}],
            "bob.subAgent": {"maxDepth": 1, "enabled": False},
            "bob.webSearch": {"provider": "Brave", "apiKey": KEY},
            "bob.planning.connections": [BACKLOG],
        }
    )
    assert set(own.splitlines()) < set(file.read_text().splitlines())
    loaded = load_settings(file)[0]
    assert (loaded.sub_agent.max_depth, loaded.sub_agent.enabled) == (4, False)
    assert (len(loaded.models), loaded.planning.active_connection) == (1, "Old")
    assert keys_in(store) == {"brave": "my own search key"}
    assert "subAgent.maxDepth = 1: you have 4, which is kept." in told
    assert 'The key of "Work", as yours of that name is on another host.' in told


def test_an_outdated_profile_of_the_users_stays_in_use(take, file):
    file.write_text('[azure]\nendpoint = "old.example"\nmodel = "m"\n')
    take({"bob.models": [WORK]})
    assert load_settings(file)[0].profile().name == "Azure"


@pytest.mark.parametrize(
    "holding",
    [
        {"API_KEY": f"Bearer {KEY}"},
        {"accessToken": KEY},
        {"endpoint": f"work.example/v1?api-key={KEY}"},
        {"headers": {"Authorization": f"Bearer {KEY}", "X-Gateway-Token": "other-key-0123456789"}},
        {"apiKey": KEY, "systemPrompt": f"My key is {KEY}", "apiKeyEnv": KEY},
        {
            "key": KEY,
            "endpoint": "https://me:a-key-0123456789@work.example/v1?sig=b-key-0123456789",
        },
    ],
)
def test_a_key_anywhere_in_a_profile_goes_to_the_store_alone(take, file, store, holding):
    take({"bob.models": [WORK | holding]})
    assert load_settings(file)[0].models == [Profile(**WORK)]
    assert keys_in(store) == {"Work": KEY}


def test_holders_that_would_share_a_key_are_renamed_once(take, file, store):
    document = {
        "bob.planning.connections": [BACKLOG | {"name": "work", "token": "token-key-0123456789"}],
        "bob.planning.activeConnection": "Work",
        "bob.models": [WORK | {"apiKey": KEY}, WORK | {"name": "Jina"}],
        "bob.activeModel": "Jina",
        "bob.controlAgents.profiles": [{"name": "Security", "modelProfileName": "jina"}],
    }
    assert 'connection "work backlog", renamed as "work" is the name of a model' in take(document)
    assert "nothing new" in take(document)
    loaded = load_settings(file)[0]
    assert (loaded.planning.active_connection, loaded.active_model) == (
        "work backlog",
        "Jina model",
    )
    assert loaded.control_agents.profiles[0].model_profile_name == "Jina model"
    assert keys_in(store) == {"Work": KEY, "work backlog": "token-key-0123456789"}


def test_each_bad_value_is_left_with_its_reason_and_the_rest_is_taken(take, file, store):
    reviewers = [{"name": f"R{n}", "systemPrompt": "Look."} for n in range(7)]
    told = take(
        {
            "bob.models": [
                WORK | {"maxToolRounds": 900, "temprature": 1},
                {"name": "Half"},
                7,
                WORK,
            ],
            "bob.activeModel": "Half",
            "bob.terminal.denyCommands": [1, "rm", None],
            "bob.terminal.confirmComands": False,
            "bob.memory": 3,
            "bob.agent.timeoutSeconds": " 60 ",
            "bob.webSearch.apiKey": KEY,
            "bob.planning.connections": [BACKLOG | {"baseUrl": "my server", "token": KEY}],
            "bob.controlAgents.profiles": reviewers,
        }
    )
    loaded = load_settings(file)[0]
    assert (loaded.models, loaded.terminal.deny_commands) == ([Profile(**WORK)], ["rm"])
    assert (loaded.agent.timeout_seconds, len(loaded.control_agents.profiles)) == (60, 6)
    assert (loaded.planning.connections, keys_in(store)) == ([], {})
    for reason in (
        "models[0].maxToolRounds should be from 1 to 200",
        "models[0].temprature is not a setting",
        "All of models[1], as its endpoint is missing",
        "models[2] should be an object",
        'The second profile named "Work"',
        'activeModel = "Half": there is no profile',
        "terminal.denyCommands[2] should be a valid string",
        "Did you mean confirmCommands?",
        "memory should be an object",
        "webSearch.apiKey, as it is not clear whose it is",
        "All of planning.connections[0], as its baseUrl should be a URL",
        'The reviewer "R6"',
    ):
        assert reason in told


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{\n"bob.a": 1\n"bob.b": 2}', "it is not valid JSON (line 3"),
        ("[]", "holds no settings"),
        ("[" * 9000, "nested too deeply"),
        (" " * MAX_BYTES + "{}", "over the limit of 1 MB"),
        ({"bob.models": [{}] * (MAX_ENTRIES + 1)}, "over the limit of 100 entries"),
    ],
    ids=["comma", "list", "deep", "large", "many"],
)
def test_a_file_that_cannot_be_imported_changes_nothing(take, file, text, complaint):
    assert complaint in take(text, code=2)
    assert not file.exists()


def test_a_failure_leaves_the_settings_and_the_keys_as_they_were(take, file, store):
    file.write_text("# mine\n")
    file.chmod(0o400)
    assert "it is read-only" in take(SAMPLE, code=2)
    assert keys_in(store) == {}
    file.chmod(0o600)
    store.path.write_text("{")
    assert "secrets.json is damaged" in take(SAMPLE, code=2)
    assert (file.read_text(), store.path.read_text()) == ("# mine\n", "{")


@pytest.mark.parametrize(
    ("backend", "place"), [(backends.Working, "keyring"), (backends.ReadOnly, "plain")]
)
def test_keys_go_to_the_keyring_if_it_takes_them(take, store, monkeypatch, backend, place):
    monkeypatch.setattr(keyring.core, "_keyring_backend", backend())
    take({"bob.models": [WORK | {"apiKey": KEY}]})
    assert (store.entries(), store.get("Work")) == ([("Work", place)], KEY)


def test_a_user_who_encrypts_keys_gets_these_encrypted(take, store, monkeypatch):
    monkeypatch.setenv("BOB_PASSPHRASE", "correct horse")
    store.set("Other", "other", "encrypted")
    assert "Keys stored in the encrypted file" in take({"bob.models": [WORK | {"apiKey": KEY}]})
    assert (store.place_of("Work"), store.get("Work")) == ("encrypted", KEY)


def test_without_a_file_the_first_usual_one_with_bobs_settings_is_used(config, home, file):
    code, _, said = config("import")
    assert (code, "bob config import FILE" in said) == (2, True)
    places = {
        "shop/.vscode": '{"bob.agent.timeoutSeconds": 1}',
        ".config/Code/User": '{"editor.tabSize": 2}',
        "Library/Application Support/VSCodium/User": '{"bob.agent.timeoutSeconds": 3}',
        ".vscode-server/data/Machine": '{"bob": {"agent.timeoutSeconds": 4}}',
    }
    for folder, text in places.items():
        (home / folder).mkdir(parents=True)
        (home / folder / "settings.json").write_text(text)
    out = config("import")[1]
    assert out.startswith("Read ~/Library/Application Support/VSCodium/User/settings.json.")
    assert f"bob config import {home}/.vscode-server/data/Machine/settings.json" in out
    assert load_settings(file)[0].agent.timeout_seconds == 3


WORDS = ["Work", "Azure", "jina", "github", "h.example", "https://u:p@h?key=1", " ", "a\n\ud83d"]
FIELDS = [*Profile.model_fields, "providerType", "baseUrl", "prompt", "apiKey", "projectId"]
VALUES = st.recursive(
    st.sampled_from([*WORDS, None, True, 0, 3, -1, 0.5, 1e400, 10**400]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS), inner),
    max_leaves=4,
)
ENTRIES = st.lists(
    st.dictionaries(st.sampled_from(FIELDS), VALUES, max_size=2).map((WORK | BACKLOG).__or__),
    max_size=2,
)
NAMES = st.sampled_from([".".join(("bob", *path)) for path in all_settings()])
LISTS = st.sampled_from(["bob.models", "bob.planning.connections", "bob.controlAgents.profiles"])


@settings(max_examples=40)
@given(st.dictionaries(NAMES, VALUES, max_size=6), st.dictionaries(LISTS, ENTRIES))
def test_whatever_is_imported_loads_and_is_not_imported_again(file, store, values, lists):
    for path in (file, store.path):
        with suppress(FileNotFoundError):
            path.unlink()
    Plan(read_offer(values | lists), file, store).carry_out("plain")
    assert load_settings(file)[1] == []
    again = Plan(read_offer(values | lists), file, store)
    assert (again.taken, again.keys) == ([], {})
