import pytest

from bob_tui.core import commands
from bob_tui.core.errors import UsageError
from bob_tui.core.forms import PROFILES, PROMPTS, Owner
from bob_tui.core.queries import AddEntry, ChangeSetting, ListEntries, RemoveEntry, SaveKey
from bob_tui.core.settings.loader import load_settings
from bob_tui.core.settings.prompts import BUILT_IN
from tests.core.credentials import backends
from tests.support.model import says

KEY = "sk-changes-0123456789"
LOCAL, WORK, MINE = Owner(PROFILES, "Local"), Owner(PROFILES, "work"), Owner(PROMPTS, "My own")


@pytest.fixture
async def ask(bob, model, file, store):
    """The chat is on a second profile, which has a key and a prompt of the user's own."""
    file.write_text(
        f'active_model = "WORK"\nactiveSystemPrompt = "myown"\n{file.read_text()}'
        f'[[models]]\nname = "Work"\nendpoint = "{model.url}"\nmodel = "big"\n'
        'systemPrompt = "my Own"\n[[systemPrompts]]\nname = "My own"\nprompt = "Be brief."\n'
    )
    store.set("Work", KEY, "plain")
    await bob.start()
    return bob.client.query


async def next_request(bob):
    bob.model.script(says("Done."))
    assert (await bob.turn()).ending == "completed"
    return bob.model.requests[-1]["model"], bob.model.headers[-1]["Authorization"]


async def test_changes_apply_without_a_restart(ask, bob, model):
    assert await bob.use("run_command", "once", command="echo hi") == "hi\n[exit code 0]"
    await ask(ChangeSetting(Owner(), ("terminal", "confirm_commands"), "false"))
    await ask(ChangeSetting(Owner(), ("tools", "disabled_tools"), "Delete_File"))
    await ask(ChangeSetting(WORK, ("model",), "bigger"))
    await ask(ChangeSetting(WORK, ("context_window",), "9000"))
    await ask(ChangeSetting(MINE, ("prompt",), "Be kind."))
    assert await bob.use("run_command", command="echo hi") == "hi\n[exit code 0]"
    assert (model.requests[-1]["model"], "delete_file" in model.offered()) == ("bigger", False)
    assert model.sent("system")[0].startswith("Be kind.")
    assert (await bob.snapshot()).status.context_window == 9000
    await ask(ChangeSetting(Owner(), ("active_model",), "local"))
    assert await next_request(bob) == ("scripted", None)


@pytest.mark.parametrize("name", ["Office", "WORK"])
async def test_a_renamed_profile_keeps_its_key_its_references_and_the_chat(
    ask, bob, file, store, name
):
    await ask(ChangeSetting(WORK, ("name",), f" {name} "))
    assert file.read_text().startswith(f'active_model = "{name}"\n')
    assert store.entries() == [(name, "plain")]
    assert await next_request(bob) == ("big", f"Bearer {KEY}")
    assert (await bob.start(resume="latest")).status.profile == name


async def test_a_renamed_prompt_keeps_its_references_and_a_removed_one_leaves_none(ask, bob, file):
    bob.send(commands.PickPrompt("My own"))
    await ask(ChangeSetting(MINE, ("name",), "Short"))
    settings, _ = load_settings(file)
    assert (settings.active_system_prompt, settings.profile().system_prompt) == ("Short", "Short")
    assert (await bob.snapshot()).status.prompt == "Short"
    await ask(RemoveEntry(Owner(PROMPTS, "Short")))
    assert "Short" not in file.read_text()
    assert (await bob.snapshot()).status.prompt == "Default"


async def test_a_removed_profile_takes_its_key_and_the_chat_moves_on(ask, bob, file, store):
    await ask(RemoveEntry(WORK))
    assert ("work" in file.read_text().lower(), store.entries()) == (False, [])
    assert await next_request(bob) == ("scripted", None)
    await ask(RemoveEntry(LOCAL))
    assert (await bob.turn()).problem.startswith("No model is set up yet")


async def test_a_chat_whose_profile_is_gone_says_where_it_goes_on(ask, bob, configure):
    await next_request(bob)
    configure()
    await bob.start(resume="latest")
    assert (await bob.notices())[-1].endswith('settings, so it goes on with "Local".')


async def test_a_key_in_a_locked_keyring_stops_a_rename_and_is_told_of_after_a_removal(
    ask, file, store, monkeypatch
):
    keyring = backends.Working()
    monkeypatch.setattr("keyring.get_keyring", lambda: keyring)
    store.set("Work", KEY, "keyring")
    keyring.locked, before = True, file.read_text()
    with pytest.raises(UsageError, match="keyring is locked"):
        await ask(ChangeSetting(WORK, ("name",), "Office"))
    assert file.read_text() == before
    with pytest.raises(UsageError, match=r'"Work" is removed.* bob secret rm Work'):
        await ask(RemoveEntry(WORK))
    assert [entry.name for entry in await ask(ListEntries(PROFILES))] == ["Local"]


async def test_a_rename_that_cannot_be_saved_puts_the_key_back(ask, store, monkeypatch):
    def full_disk(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("bob_tui.core.settings.writer.write_bytes", full_disk)
    with pytest.raises(UsageError, match="No space left"):
        await ask(ChangeSetting(WORK, ("name",), "Office"))
    assert store.entries() == [("Work", "plain")]


@pytest.mark.parametrize(
    "reset",
    [
        RemoveEntry(Owner(PROMPTS, "Python")),
        ChangeSetting(Owner(PROMPTS, "python"), ("prompt",), None),
    ],
)
async def test_a_built_in_prompt_is_edited_and_reset(ask, file, reset):
    async def python():
        entry = next(e for e in await ask(ListEntries(PROMPTS)) if e.name == "Python")
        return entry.detail, entry.is_changed, entry.is_default

    await ask(ChangeSetting(Owner(), ("active_system_prompt",), "Python"))
    before = file.read_text()
    await ask(ChangeSetting(Owner(PROMPTS, "Python"), ("prompt",), "Use\n2.7."))
    assert await python() == ("Use\n2.7.", True, True)
    await ask(reset)
    assert (await python(), file.read_text()) == ((BUILT_IN["Python"], False, True), before)


@pytest.mark.parametrize(
    ("query", "variable", "words"),
    [
        (ChangeSetting(WORK, ("name",), "local"), "", "is taken"),
        (ChangeSetting(WORK, ("name",), "Spare"), "", "already a key named"),
        (ChangeSetting(MINE, ("name",), "terraform/iac"), "", "is taken"),
        (ChangeSetting(WORK, ("headers",), f"X-Key: {KEY}"), "", "would put a key into"),
        (AddEntry(PROFILES, ("LOCAL", "localhost", "m")), "", "is taken"),
        (AddEntry(PROFILES, ("New", "localhost", " ")), "", "model cannot be empty"),
        (AddEntry(PROMPTS, ("MyOwn", "text")), "", "is taken"),
        (RemoveEntry(Owner(PROFILES, "Spare")), "", "no longer in the settings"),
        (RemoveEntry(WORK), "BOB_ACTIVE_MODEL=Work", "BOB_ACTIVE_MODEL names"),
        (AddEntry(PROMPTS, ("New", "text")), "BOB_SYSTEM_PROMPTS=[]", "sets this list"),
    ],
)
async def test_a_refusal_changes_neither_file_nor_keys(
    ask, file, store, monkeypatch, query, variable, words
):
    store.set("Spare", "another key", "plain")
    if variable:
        monkeypatch.setenv(*variable.split("="))
    before = file.read_text(), store.entries()
    with pytest.raises(UsageError, match=words):
        await ask(query)
    assert (file.read_text(), store.entries()) == before


async def test_a_reference_in_the_file_follows_although_a_variable_hides_it(ask, file, monkeypatch):
    monkeypatch.setenv("BOB_ACTIVE_MODEL", "Local")
    await ask(ChangeSetting(WORK, ("name",), "Office"))
    assert file.read_text().startswith('active_model = "Office"')


@pytest.mark.parametrize(("place", "keeps_command"), [("plain", False), ("memory", True)])
async def test_a_saved_key_wins_over_the_profiles_other_sources(
    ask, bob, file, place, keeps_command
):
    await ask(ChangeSetting(WORK, ("api_key_command",), "echo stale"))
    await ask(SaveKey("Work", place, " sk-fresh-0123456789\n"))
    assert await next_request(bob) == ("big", "Bearer sk-fresh-0123456789")
    assert ("stale" in file.read_text(), "fresh" in file.read_text()) == (keeps_command, False)
