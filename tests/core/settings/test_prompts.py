import pytest

from bob_tui.core import commands
from bob_tui.core.errors import UsageError
from bob_tui.core.settings.loader import load_settings
from bob_tui.core.settings.model import Profile, Settings
from bob_tui.core.settings.prompts import BUILT_IN, prompt_in_use
from tests.support.model import says

SQL = "SQL / PostgreSQL"


@pytest.mark.parametrize(
    ("active", "profiles", "picked", "name", "text"),
    [
        ("Default", "", "", "Default", BUILT_IN["Default"]),
        ("Default", "python", "", "Python", BUILT_IN["Python"]),
        ("Default", "Be brief.", "", "P's prompt", "Be brief."),
        ("mine", "Be brief.", "", "Mine", "My text."),
        ("Mine", "Python", "sql/postgresql", SQL, "My SQL."),
        ("Mine", "Be brief.", "Default", "Default", BUILT_IN["Default"]),
        ("Gone", "Python", "Gone too", "Python", BUILT_IN["Python"]),
    ],
)
def test_the_pick_wins_then_the_active_prompt_then_the_profiles(
    active, profiles, picked, name, text
):
    own = [{"name": "Mine", "prompt": "My text."}, {"name": "sql/PostgreSQL", "prompt": "My SQL."}]
    settings = Settings(active_system_prompt=active, system_prompts=own)
    profile = Profile(name="P", endpoint="localhost", model="m", system_prompt=profiles)
    assert prompt_in_use(settings, profile, picked) == (name, text)


def test_two_prompts_that_differ_only_in_spacing_are_refused(home):
    entry = '[[systemPrompts]]\nname = "{}"\nprompt = "x"\n'
    (home / "config.toml").write_text(entry.format("My own") + entry.format("myown"))
    with pytest.raises(UsageError, match="2 prompts named"):
        load_settings(home / "config.toml")


async def test_a_pick_counts_from_the_next_request_and_survives_a_resume(bob, model, configure):
    configure('systemPrompt = "Speak like a pirate."')
    model.script(says("One."), says("Two."), says("Three."))
    await bob.turn(text="first")
    bob.send(commands.PickPrompt("python"))
    await bob.turn(text="second")
    assert (await bob.start(resume="latest")).status.prompt == "Python"
    await bob.turn(text="third")

    prompts = [model.sent("system", request)[0] for request in range(3)]
    assert ["pirate" in prompt for prompt in prompts] == [True, False, False]
    assert [BUILT_IN["Python"] in prompt for prompt in prompts] == [False, True, True]
    assert model.sent("user") == ["first", "second", "third"]
    assert model.sent("assistant") == ["One.", "Two."]
    assert (await bob.start()).status.prompt == "Local's prompt"


async def test_unknown_prompts_are_named_beside_the_known(bob, monkeypatch):
    monkeypatch.setenv("BOB_ACTIVE_SYSTEM_PROMPT", "Rust")
    await bob.start()
    bob.send(commands.PickPrompt("Go"))
    warning, error = await bob.notices()
    assert ("names Rust" in warning, '"Go"' in error, SQL in error) == (True, True, True)
    assert (await bob.snapshot()).status.prompt == "Default"
