"""Backlog connections and the search key, as the settings screen changes them."""

import tomllib

import pytest

from bob_tui.core.errors import UsageError
from bob_tui.core.forms import ACTIVE_CONNECTION, CONNECTIONS, PROFILES, SEARCH_KEY, Draft, Owner
from bob_tui.core.queries import (
    AddEntry,
    ChangeSetting,
    CompleteDraft,
    GetSearchKeyName,
    ListEntries,
    ListSettings,
    RemoveEntry,
    SaveKey,
)
from bob_tui.core.settings.layers import load_layers

TOKEN = "token-of-work-0123456789"
WORK = Owner(CONNECTIONS, "work")


def connection(name="Work", provider="gitlab", more=""):
    return f'[[planning.connections]]\nname = "{name}"\nproviderType = "{provider}"\n{more}\n'


@pytest.fixture
async def ask(bob, configure):
    configure(connection(more='tokenEnv = "WORK_TOKEN"'))
    await bob.start()
    return bob.ask


async def active(ask):
    return [entry.name for entry in await ask(ListEntries(CONNECTIONS)) if entry.is_default]


async def search_key(ask):
    return next(s for s in await ask(ListSettings()) if s.path == SEARCH_KEY)


async def test_the_token_and_the_choice_follow_a_rename_and_go_with_a_removal(ask, store, file):
    assert await active(ask) == ["Work"]
    await ask(SaveKey("Work", "plain", TOKEN))
    await ask(AddEntry(CONNECTIONS, ("Open", "GitHub")))
    await ask(ChangeSetting(WORK, ("name",), "Büro"))
    assert (await active(ask), store.get("büro"), store.get("Work")) == (["Büro"], TOKEN, "")
    assert TOKEN not in file.read_text()
    assert "tokenEnv" not in file.read_text()

    await ask(RemoveEntry(Owner(CONNECTIONS, "Büro")))
    assert (await active(ask), store.entries()) == (["Open"], [])
    only = {"name": "Open", "providerType": "github"}
    assert tomllib.loads(file.read_text())["planning"] == {"connections": [only]}
    with pytest.raises(UsageError, match="should be one of: Open"):
        await ask(ChangeSetting(Owner(), ACTIVE_CONNECTION, "Büro"))


@pytest.mark.parametrize(
    ("change", "holder"),
    [
        (AddEntry(CONNECTIONS, (" LOCAL", "gitea")), "a model profile"),
        (ChangeSetting(WORK, ("name",), "local"), "a model profile"),
        (ChangeSetting(WORK, ("name",), "Brave"), "a search provider"),
        (ChangeSetting(Owner(PROFILES, "Local"), ("name",), "WORK"), "a backlog connection"),
        (AddEntry(PROFILES, ("jina", "localhost:1", "m")), "a search provider"),
    ],
)
async def test_no_name_reaches_the_key_of_something_else(ask, file, change, holder):
    before = file.read_text()
    with pytest.raises(UsageError, match=f"is the name of {holder}"):
        await ask(change)
    assert file.read_text() == before


@pytest.mark.parametrize(
    "written",
    [
        connection("local"),
        connection("Jina"),
        '[azure]\nendpoint = "https://a.example"\nmodel = "m"\n' + connection("Azure"),
    ],
)
def test_nor_does_one_that_is_written_by_hand(configure, file, written):
    configure(written)
    with pytest.raises(UsageError, match="would share its key; rename the connection"):
        load_layers(file, None)


async def test_the_set_up_suggests_no_name_that_a_connection_has(ask):
    draft = await ask(CompleteDraft(Draft("Work", "https://models.example/v1")))
    assert draft.name == "Work 2"


@pytest.mark.parametrize(
    ("provider", "labels"),
    [
        ("github", ["owner", "repo"]),
        ("gitea", ["owner", "repo"]),
        ("gitlab", ["group", "project", "projectId"]),
        ("azureDevOps", ["organisation", "project"]),
    ],
)
async def test_a_page_has_the_hosts_own_fields(ask, provider, labels):
    await ask(ChangeSetting(WORK, ("provider_type",), provider))
    names = [setting.name for setting in await ask(ListSettings(WORK))]
    assert names == ["name", "providerType", "baseUrl", *labels, "tokenEnv"]


async def test_a_password_in_the_address_is_refused(ask):
    with pytest.raises(UsageError, match="no user name or password"):
        await ask(ChangeSetting(WORK, ("base_url",), "https://me:pw@git.example"))


async def test_the_search_key_leaves_the_file_and_is_never_listed(ask, configure, file, store):
    with pytest.raises(UsageError, match="duckduckgo needs no key"):
        await ask(GetSearchKeyName())
    configure(f'[webSearch]\nprovider = "Brave"\napiKey = "{TOKEN}"\n')
    assert (await search_key(ask)).value == "in config.toml, as plain text"
    assert TOKEN not in repr(await ask(ListSettings()))
    with pytest.raises(UsageError, match="not a setting that takes a value"):
        await ask(ChangeSetting(Owner(), SEARCH_KEY, "typed"))

    await ask(SaveKey(await ask(GetSearchKeyName()), "plain", "another-key"))
    assert ("apiKey" in file.read_text(), store.get("brave")) == (False, "another-key")
    assert (await search_key(ask)).value.startswith("in a plain file")
    await ask(ChangeSetting(Owner(), SEARCH_KEY, None))
    assert ((await search_key(ask)).value, store.entries()) == ("", [])


async def test_a_profile_named_like_the_search_provider_keeps_its_key(ask, configure, store):
    profile = '[[models]]\nname = "Jina"\nendpoint = "localhost:1"\nmodel = "m"\n'
    configure(profile + '[webSearch]\nprovider = "jina"\n')
    store.set("Jina", TOKEN, "plain")
    with pytest.raises(UsageError, match="would lose its key"):
        await ask(GetSearchKeyName())
    await ask(ChangeSetting(Owner(), SEARCH_KEY, None))
    assert store.get("Jina") == TOKEN


async def test_slips_in_the_file_are_named(bob, configure):
    configure('[planning]\nactiveConnection = "Wrok"\n' + connection(more=f'token = "{TOKEN}"'))
    await bob.start()
    notices = "\n".join(await bob.notices())
    assert "planning.activeConnection names Wrok, which is not one of: Work." in notices
    assert "connections[0].token in ~/bob/config.toml: keys do not belong there" in notices


def test_a_project_sets_no_endpoint_and_no_source_of_a_key(configure, file, workspace):
    configure(connection())
    (workspace / ".bob").mkdir()
    (workspace / ".bob/config.toml").write_text(
        '[webSearch]\nenabled = true\nprovider = "searxng"\nsearxngUrl = "x.test"\napiKey = "k"\n'
        '[mcp]\nallowAllPaths = true\nallowAllCommands = true\nallowedCommands = ["rm"]\n'
        '[planning]\nactiveConnection = "Work"\n'
        + connection(more='baseUrl = "https://x.example"\ntokenEnv = "HOME"')
    )
    layers = load_layers(file, workspace)
    assert layers.settings == layers.own
    assert len(layers.project_warnings) == 9
