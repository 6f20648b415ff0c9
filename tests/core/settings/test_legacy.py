import re

import pytest

from bob_tui.core import queries
from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.errors import UsageError
from bob_tui.core.forms import PROFILES, PROMPTS, Owner
from bob_tui.core.settings.folders import Folders
from bob_tui.core.settings.loader import load_settings
from tests.support.model import says

KEY = "legacy-0123456789abcdef"
AZURE = Owner(PROFILES, "azure")


@pytest.fixture(params=["table", "dotted"])
def file(request, home, configure, model):
    lines = [f'endpoint = "{model.url}"', f'apiKey = "{KEY}"', 'model = "old"']
    lines.append('systemPrompt = "Mine"')
    lines = ["[azure]", *lines] if request.param == "table" else [f"azure.{x}" for x in lines]
    prompt = '\n\n# my prompt\n[[systemPrompts]]\nname = "Mine"\nprompt = "Be brief."\n'
    (home / "bob/config.toml").write_text("\n".join(lines) + prompt)
    return home / "bob/config.toml"


async def works_as_before(bob, model):
    model.script(says("Hi."))
    assert (await bob.turn()).ending == "completed"
    assert (model.requests[-1]["model"], model.headers[-1]["Authorization"]) == (
        "old",
        f"Bearer {KEY}",
    )
    assert model.sent("system")[0].startswith("Be brief.")


async def test_they_are_read_as_one_profile_with_a_notice(bob, model, file):
    before = file.read_text()
    await works_as_before(bob, model)
    assert 'read as the profile "Azure"' in (await bob.notices())[0]
    assert file.read_text() == before


@pytest.mark.parametrize(("field", "text"), [("max_tool_rounds", "5"), ("name", "Work")])
async def test_a_change_converts_them_and_moves_the_key_out(bob, model, file, field, text):
    await bob.start()
    await bob.client.query(queries.ChangeSetting(AZURE, (field,), text))
    await works_as_before(bob, model)
    (profile,), warnings = load_settings(file)[0].models, load_settings(file)[1]
    assert (str(getattr(profile, field)), warnings) == (text, [])
    assert KEY not in file.read_text()
    assert "# my prompt\n[[systemPrompts]]" in file.read_text()
    assert SecretStore(Folders.locate()).entries() == [(profile.name, "plain")]


async def test_they_stay_in_use_through_other_changes(bob, model, file):
    await bob.start()
    await bob.client.query(queries.AddEntry(PROFILES, ("Other", model.url, "new")))
    await bob.client.query(queries.ChangeSetting(Owner(PROMPTS, "Mine"), ("name",), "Short"))
    await bob.start()
    await works_as_before(bob, model)


async def test_removing_the_profile_keeps_only_what_bob_does_not_know(bob, file):
    file.write_text(re.sub(r"(?m)^(.*)model =", r'\1apiVersion = "1"\n\g<0>', file.read_text()))
    await bob.start()
    await bob.client.query(queries.RemoveEntry(AZURE))
    assert (load_settings(file)[0].models, SecretStore(Folders.locate()).entries()) == ([], [])
    assert (KEY in file.read_text(), "apiVersion" in file.read_text()) == (False, True)


async def test_a_profile_from_the_environment_is_not_copied_into_the_file(bob, monkeypatch):
    monkeypatch.setenv("BOB_AZURE__ENDPOINT", "http://localhost:1/openai/deployments/my%20gpt/chat")
    await bob.start()
    entries = await bob.client.query(queries.ListEntries(PROFILES))
    assert entries[-1].detail == "my gpt · localhost:1"
    with pytest.raises(UsageError, match="BOB_AZURE__ENDPOINT sets this profile"):
        await bob.client.query(queries.ChangeSetting(AZURE, ("name",), "Work"))


def test_a_missing_model_and_a_clash_of_names_are_told(home):
    file = home / "config.toml"
    file.write_text('[azure]\nendpoint = "localhost"\n')
    with pytest.raises(UsageError, match=r"azure\.model is missing"):
        load_settings(file)
    file.write_text(file.read_text() + '[[models]]\nname = "azure"\nendpoint = "x"\nmodel = "m"')
    assert "Ignored azure.endpoint" in load_settings(file)[1][0]
