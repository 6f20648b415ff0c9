import pytest

from bob_tui.core.errors import UsageError
from bob_tui.core.forms import PROFILES, REVIEWERS, Owner
from bob_tui.core.queries import AddEntry, ChangeSetting, ListEntries, ListSettings, RemoveEntry
from bob_tui.core.settings.loader import load_settings
from bob_tui.core.settings.reviewers import BUILT_IN, Reviewer, all_reviewers
from tests.core.settings.test_reviewers import entry, own

SECURITY, ARCHITECTURE, A = (Owner(REVIEWERS, name) for name in ("security", "Architecture", "A"))
WORK = '[[models]]\nname = "Work"\nendpoint = "localhost:1"\nmodel = "big"\n'


@pytest.fixture
async def ask(bob):
    await bob.start()
    return bob.client.query


def saved(file):
    return {reviewer.name: reviewer for reviewer in all_reviewers(load_settings(file)[0])}


@pytest.mark.parametrize(
    "top",
    ["", "controlAgents.autoFix = false\n", "control_agents = {profiles = []}\n"],
)
async def test_a_built_in_is_changed_one_setting_at_a_time_and_reset(ask, bob, file, top):
    file.write_text(top + file.read_text())
    await ask(ChangeSetting(SECURITY, ("enabled",), "false"))
    await ask(ChangeSetting(SECURITY, ("model_profile_name",), "LOCAL"))
    await ask(ChangeSetting(Owner(), ("control_agents", "enabled"), "true"))
    assert "systemPrompt" not in file.read_text()
    status = (await bob.snapshot()).status
    assert (status.gate, status.reviewers) == (True, 2)

    await ask(ChangeSetting(SECURITY, ("system_prompt",), "Mind\nSQL."))
    assert saved(file)["Security"] == Reviewer("Security", "Mind\nSQL.", "Local", False)
    await ask(ChangeSetting(SECURITY, ("system_prompt",), None))
    assert saved(file)["Security"] == Reviewer("Security", BUILT_IN["Security"], "Local", False)
    listed = [(e.is_built_in, e.is_changed, e.is_off) for e in await ask(ListEntries(REVIEWERS))]
    assert listed == [(True, False, False), (True, True, True), (True, False, False)]

    await ask(RemoveEntry(SECURITY))
    assert saved(file)["Security"] == Reviewer("Security", BUILT_IN["Security"])


async def test_switching_a_built_in_off_and_on_leaves_no_trace(ask, file):
    before = file.read_text()
    for text in ("false", "true"):
        await ask(ChangeSetting(SECURITY, ("enabled",), text))
    assert file.read_text() == before


async def test_an_own_reviewer_is_added_renamed_and_removed(ask, file):
    before = file.read_text()
    needed = [s.name for s in await ask(ListSettings(Owner(REVIEWERS))) if s.is_required]
    assert needed == ["name", "systemPrompt"]
    await ask(AddEntry(REVIEWERS, ("A", "Look.")))
    await ask(ChangeSetting(A, ("name",), "Speed"))
    assert saved(file)["Speed"] == Reviewer("Speed", "Look.")
    await ask(RemoveEntry(Owner(REVIEWERS, "Speed")))
    assert file.read_text() == before


async def test_reviewers_follow_a_renamed_profile_and_let_go_of_a_removed_one(ask, configure, file):
    named = {"modelProfileName": "work"}
    configure(WORK + entry("Security", **named) + entry("A", systemPrompt="a", **named))
    await ask(ChangeSetting(Owner(PROFILES, "Work"), ("name",), "Office"))
    assert [each.profile for each in saved(file).values()] == ["", "Office", "", "Office"]
    await ask(RemoveEntry(Owner(PROFILES, "Office")))
    assert [each.profile for each in saved(file).values()] == [""] * 4


async def test_a_profile_that_a_variables_reviewer_uses_keeps_its_name(ask, monkeypatch):
    entries = '[{"name": "Security", "modelProfileName": "Local"}]'
    monkeypatch.setenv("BOB_CONTROL_AGENTS__PROFILES", entries)
    with pytest.raises(UsageError, match='BOB_CONTROL_AGENTS__PROFILES names "Local"'):
        await ask(ChangeSetting(Owner(PROFILES, "Local"), ("name",), "Mine"))


@pytest.mark.parametrize(
    ("query", "words"),
    [
        (ListSettings(Owner(REVIEWERS)), "switch one off first"),
        (AddEntry(REVIEWERS, ("F", "f")), "switch one off first"),
        (ChangeSetting(SECURITY, ("enabled",), "true"), "switch one off first"),
        (ChangeSetting(ARCHITECTURE, ("enabled",), None), "switch one off first"),
        (RemoveEntry(SECURITY), "switch one off first"),
        (AddEntry(REVIEWERS, ("codequality", "f")), "is taken"),
        (ChangeSetting(A, ("name",), "architecture"), "is taken"),
        (ChangeSetting(SECURITY, ("name",), "Safety"), "is built in"),
        (ChangeSetting(A, ("system_prompt",), None), "systemPrompt cannot be empty"),
        (ChangeSetting(A, ("model_profile_name",), "Gone"), "should be one of: Local"),
    ],
)
async def test_a_refusal_changes_nothing(ask, configure, file, query, words):
    configure(own("ABCDE") + entry("Security", enabled=False))
    before = file.read_text()
    with pytest.raises(UsageError, match=words):
        await ask(query)
    assert file.read_text() == before


async def test_editing_a_built_in_that_made_way_pushes_no_other_out(ask, configure, file):
    configure(own("ABCD"))
    await ask(ChangeSetting(ARCHITECTURE, ("system_prompt",), "Layers."))
    assert [name for name, each in saved(file).items() if not each.enabled] == ["Architecture"]


async def test_a_projects_reviewers_stay_off_the_users_pages(bob, workspace):
    (workspace / ".bob").mkdir()
    (workspace / ".bob/config.toml").write_text(own("A"))
    assert (await bob.start(trust=True)).status.reviewers == 4
    assert [each.name for each in await bob.client.query(ListEntries(REVIEWERS))] == list(BUILT_IN)
