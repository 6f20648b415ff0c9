import json

import pytest

from bob_tui.core.errors import UsageError
from bob_tui.core.settings.layers import load_layers
from bob_tui.core.settings.reviewers import (
    BUILT_IN,
    Reviewer,
    enabled_reviewers,
    reviewer_warnings,
)

MODELS = """\
models = [
  {name = "Local", endpoint = "localhost:1", model = "a"},
  {name = "Büro GPT", endpoint = "localhost:2", model = "b"},
]
"""
GATE = "[controlAgents]\nenabled = true\n"
USUAL = list(BUILT_IN)


def entry(name, **values):
    lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in values.items())
    return f'[[controlAgents.profiles]]\nname = "{name}"\n{lines}'


def own(names):
    return "".join(entry(name, systemPrompt=f"Look for {name}.") for name in names)


def names(layers):
    return [reviewer.name for reviewer in enabled_reviewers(layers.settings)]


@pytest.fixture
def load(home, workspace):
    def load(user, project=""):
        (home / "config.toml").write_text(MODELS + user, encoding="utf-8")
        (workspace / ".bob").mkdir(exist_ok=True)
        (workspace / ".bob/config.toml").write_text(project, encoding="utf-8")
        return load_layers(home / "config.toml", workspace)

    return load


def test_an_entry_of_the_extension_changes_the_built_in_of_its_name(load):
    values = {"systemPrompt": "Achte auf SQL.\nKurz.", "modelProfileName": "Büro GPT"}
    layers = load(GATE + entry(" security", **values, enabled=True, isBuiltIn=True))
    assert names(layers) == USUAL
    assert enabled_reviewers(layers.settings)[1] == Reviewer("Security", *values.values())
    assert (layers.warnings, list(reviewer_warnings(layers.settings))) == ((), [])


@pytest.mark.parametrize(
    ("text", "expected", "left_out"),
    [
        (own("ABC"), [*USUAL, *"ABC"], ""),
        (own("ABCD") + entry("codequality", enabled=False), [*USUAL[1:], *"ABCD"], ""),
        (own("ABCDEF") + "".join(entry(n, enabled=False) for n in USUAL), [*"ABCDEF"], ""),
        (own("ABC") + entry("D", systemPrompt="d", enabled=False), [*USUAL, *"ABC"], ""),
        (own("ABCD"), [*USUAL[:2], *"ABCD"], "Architecture"),
        (own("ABCDE") + entry("Security"), ["Security", *"ABCDE"], "Code Quality, Architecture"),
        (own("ABCDEF"), [*"ABCDEF"], "Code Quality, Security, Architecture"),
    ],
    ids=range(7),
)
def test_six_are_on_at_most_and_built_ins_that_make_way_are_named(load, text, expected, left_out):
    layers = load(text)
    assert names(layers) == expected
    told = [f"are off: {left_out}. " in each for each in reviewer_warnings(layers.settings)]
    assert told == [True] * bool(left_out)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (own("ABCDEF") + entry("Security"), "has 7 reviewers that are on, and 6 is the most"),
        (own(["My own", "myown"]), '2 reviewers named "myown"'),
        (entry("Securty", enabled=False), 'no systemPrompt for "Securty".*Code Quality, Security'),
        (entry("Mine", systemPrompt=" ", isBuiltIn=True), 'no systemPrompt for "Mine"'),
        (entry(" "), r"controlAgents.profiles\[0\].name cannot be empty"),
        ('[controlAgents.profiles]\nname = "A"', r"each reviewer with \[\[controlAgents.profiles"),
        ("controlAgents.maxRetries = 11", "controlAgents.maxRetries should be from 0 to 10"),
    ],
    ids=range(7),
)
def test_a_fault_is_named(load, text, words):
    with pytest.raises(UsageError, match=rf"config\.toml.*{words}"):
        load(text)


async def test_a_model_profile_that_does_not_exist_is_a_warning_at_the_start(bob, configure):
    configure(entry("Security", modelProfileName="Gone"))
    await bob.start()
    assert await bob.notices() == [
        'The modelProfileName of the reviewer "Security" names Gone, which is not one of: Local.'
    ]


def test_a_profile_is_found_by_a_name_with_other_spaces(load):
    settings = load(entry("Security", modelProfileName="büro\xa0 GPT")).settings
    assert settings.find_profile(enabled_reviewers(settings)[1].profile).model == "b"
    assert not list(reviewer_warnings(settings))


def test_variables_win_over_both_files_and_are_named_in_a_fault(load, monkeypatch):
    monkeypatch.setenv("BOB_CONTROL_AGENTS__MAX_RETRIES", "1")
    monkeypatch.setenv("BOB_CONTROL_AGENTS__ENABLED", "false")
    monkeypatch.setenv("BOB_CONTROL_AGENTS__PROFILES", '[{"name": "V", "systemPrompt": "v"}]')
    layers = load(GATE + own("A"), f"{GATE}maxRetries = 9\nautoFix = false\n{own('B')}")
    section = layers.settings.control_agents
    assert (section.enabled, section.max_retries, section.auto_fix) == (False, 1, False)
    assert names(layers) == [*USUAL, "V"]
    monkeypatch.setenv("BOB_CONTROL_AGENTS__PROFILES", '[{"name": "V"}]')
    with pytest.raises(UsageError, match=r"In BOB_CONTROL_AGENTS__PROFILES, .* no systemPrompt"):
        load("")


def test_a_projects_entries_merge_with_the_users_by_name(load):
    user = entry("A", systemPrompt="mine", modelProfileName="Local")
    project = own("BCD") + entry("a", systemPrompt="ours") + entry("Security", enabled=False)
    layers = load(user, GATE + project)
    assert names(layers) == ["Code Quality", "Architecture", *"ABCD"]
    assert enabled_reviewers(layers.settings)[2] == Reviewer("A", "ours", "Local")
    assert (layers.settings.control_agents.enabled, layers.project_warnings) == (True, ())


def test_a_project_adds_to_the_users_gate_and_may_repeat_what_is_so(load):
    user = GATE + entry("Architecture", enabled=False) + own("A")
    layers = load(user, GATE + entry("Architecture", enabled=True) + own("AB"))
    assert (names(layers), layers.project_warnings) == ([*USUAL, *"AB"], ())


@pytest.mark.parametrize(
    ("project", "name", "why"),
    [
        ("controlAgents.enabled = false", "enabled", "cannot switch it off"),
        (entry("SECURITY", enabled=False), "profiles[0].enabled", "cannot switch Security off"),
        (entry("A", enabled="no"), "profiles[0].enabled", "cannot switch A off"),
        (own(["Security"]), "profiles[0].systemPrompt", "cannot replace Security's prompt"),
        (entry("A", modelProfileName="Local"), "profiles[0].modelProfileName", "choose A's model"),
        (entry("C", modelProfileName=""), "profiles[0].modelProfileName", "choose C's model"),
        (own("D"), "profiles[0]", "6 reviewers are on"),
        (entry("Theirs", enabled=False), "profiles[0]", 'no reviewer named "Theirs"'),
    ],
    ids=range(8),
)
def test_a_project_cannot_weaken_the_users_gate(load, project, name, why):
    layers = load(f'{GATE}{own("ABC")}modelProfileName = "Local"', project)
    (warning,) = layers.project_warnings
    assert warning.startswith(f"Ignored controlAgents.{name} in .bob/") and why in warning
    assert layers.settings.control_agents.model_dump() == layers.own.control_agents.model_dump()


def test_what_does_not_fit_this_users_settings_is_left_out_and_stops_nothing(load):
    layers = load(own("ABCDE"), entry("F", systemPrompt="f", modelProfileName="Ours") + own("G"))
    assert enabled_reviewers(layers.settings)[5:] == [Reviewer("F", "f")]
    assert [warning.partition(": ")[2] for warning in layers.project_warnings] == [
        'you have no profile named "Ours".',
        "6 reviewers are on, which is the most.",
    ]


@pytest.mark.parametrize("text", ["controlAgents = 1", "controlAgents.profiles = [{}]", own("AA")])
def test_a_projects_broken_section_is_named(load, text):
    with pytest.raises(UsageError, match=r"\.bob/config\.toml"):
        load("", text)


async def test_a_gate_without_reviewers_says_so(bob, configure):
    off = '[[controlAgents.profiles]]\nname = "{}"\nenabled = false\n'
    names = ("Code Quality", "Security", "Architecture")
    configure("[controlAgents]\nenabled = true\n" + "".join(map(off.format, names)))
    await bob.start()
    assert "controlAgents.enabled has no effect" in " ".join(await bob.notices())


def test_a_reviewer_wrongly_marked_as_built_in_is_a_warning(load):
    def warnings(name, mark):
        text = entry(name, systemPrompt="Look.", isBuiltIn=mark)
        return list(reviewer_warnings(load(text).settings))

    assert warnings("Securty", False) == warnings("security", True) == []
    [warning] = warnings("Securty", True)
    assert '"Securty" has isBuiltIn = true, but the built-in ones are: Code Quality' in warning
