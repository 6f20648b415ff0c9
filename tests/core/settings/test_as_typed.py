"""Every setting, from each place that can set it, in the forms that people type."""

import json
import re
from typing import Literal, get_args, get_origin

import pytest
from pydantic.alias_generators import to_camel

from bob_tui.core.errors import UsageError
from bob_tui.core.settings.layers import load_layers
from bob_tui.core.settings.loader import load_settings
from bob_tui.core.settings.model import Settings
from bob_tui.core.settings.project import may_set
from bob_tui.core.settings.spelling import ENTRY_NOUNS, as_model

ENTRIES = {
    "profile": {"name": "A", "endpoint": "http://localhost:1", "model": "m"},
    "prompt": {"name": "A", "prompt": "Hi"},
    "reviewer": {"name": "Security"},
    "connection": {"name": "B", "provider_type": "gitea"},
}
OWN = 'models = [{name = "A", endpoint = "http://localhost:1", model = "m"}]'
URLS = ("endpoint", "base_url", "searxng_url", "local_servers")
TEXTS = {"name": "A", "active_model": "A", "model_profile_name": "A", "url": "http://proxy:1"}
TEXTS |= {"active_system_prompt": "Python"}


def fields(model=Settings, at=()):
    for name, info in model.model_fields.items():
        path = (*at, name)
        inner = get_args(info.annotation)[0] if path in ENTRY_NOUNS else as_model(info.annotation)
        yield from fields(inner, path) if inner else [(path, info)]


def limits(info):
    return {k: getattr(m, k) for m in info.metadata for k in ("ge", "gt", "le") if hasattr(m, k)}


def forms(path, info):
    """A clean value that is not the default, and other ways to type it."""
    kind, name = info.annotation, path[-1]
    if kind is bool:
        return not info.default, [f" {not info.default} ", "No" if info.default else "YES"]
    if get_origin(kind) is Literal:
        choice = max((each for each in get_args(kind) if each != info.default), key=len)
        return choice, [f" {choice.upper()} ", re.sub("(?=[A-Z])|-", "_", choice).lower()]
    if bounds := limits(info):
        number = bounds.get("le", 2000)
        return number, [f" {number} ", float(number)]
    text = "https://host.example:8/v1" if name in URLS else TEXTS.get(name, "word")
    typed = [f" {text}\u00a0", text.partition("://")[2] or f"\t{text}"]
    if get_origin(kind) is list:
        return [text], [[each] for each in typed]
    return ({"a": text}, [{" a ": f" {text} "}]) if get_origin(kind) is dict else (text, typed)


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{k}" = {as_toml(v)}' for k, v in value.items()) + "}"
    return f"[{', '.join(map(as_toml, value))}]" if isinstance(value, list) else json.dumps(value)


@pytest.fixture(params=["~/config.toml", ".bob/config.toml", "BOB_"])
def source(request, monkeypatch):
    monkeypatch.delenv("BOB_SETUP__LOCAL_SERVERS")
    return request.param


@pytest.fixture
def reach(source):
    found = [(p, info) for p, info in fields() if source != ".bob/config.toml" or may_set(p)]
    assert len(found) > 15
    return found


@pytest.fixture
def load(source, home, workspace, monkeypatch):
    (workspace / ".bob").mkdir()

    def load(path, value, spell=to_camel):
        if noun := ENTRY_NOUNS.get(path[:-1]):
            entry = ENTRIES[noun] | {path[-1]: value}
            if noun == "profile" and source == ".bob/config.toml":
                del entry["endpoint"], entry["model"]  # only the user's file may give these
            if noun == "reviewer":
                entry.setdefault("system_prompt", "Look.")
            path, value = path[:-1], [{spell(name): each for name, each in entry.items()}]
        elif path[0] == "azure" and path[1] == "endpoint":
            path, value = path[:1], {spell(path[1]): value, "model": "m"}
        line = f"{'.'.join(map(spell, path))} = {as_toml(value)}"
        text = line if spell is to_camel else f"\ufeff\r\n  {line} \r\n"
        user, project = {"~": (text, ""), ".": (OWN, text), "B": ("", "")}[source[0]]
        (home / "config.toml").write_bytes(user.encode())
        (workspace / ".bob/config.toml").write_bytes(project.encode())
        with monkeypatch.context() as patch:
            if source == "BOB_":
                given = value if isinstance(value, str) else json.dumps(value)
                patch.setenv("BOB_" + "__".join(map(spell, path)).upper(), given)
            return load_layers(home / "config.toml", workspace if project else None)

    return load


def test_each_form_gives_what_the_clean_one_gives(load, reach):
    for path, info in reach:
        value, others = forms(path, info)
        clean = load(path, value)
        assert not [w for w in (*clean.warnings, *clean.project_warnings) if "Ignored" in w], path
        for typed, spell in zip(others, (str, str.upper), strict=False):
            assert load(path, typed, spell) == clean, (path, typed)


def test_a_number_out_of_range_is_refused_with_its_place_name_and_range(load, reach, source):
    for path, info in reach:
        bounds = limits(info)
        assert bool(bounds) == bool({int, float} & {info.annotation, *get_args(info.annotation)})
        if not bounds:
            continue
        least = bounds.get("ge", bounds.get("gt"))
        range_ = f"from {least} to {bounds['le']}" if "le" in bounds else f"than .*{least}"
        told = rf"In {re.escape(source)}\w*, \S*{to_camel(path[-1])} should be .*"
        for wrong in (least - 1, *([bounds["le"] + 1] if "le" in bounds else [])):
            with pytest.raises(UsageError, match=told + range_):
                load(path, wrong)
        with pytest.raises(UsageError, match=told + "valid"):
            load(path, True)


def test_a_misspelt_name_warns_and_suggests_the_right_one(load, reach):
    for path, info in reach:
        layers = load((*path[:-1], f"{path[-1]}z"), forms(path, info)[0])
        (warning,) = (*layers.warnings, *layers.project_warnings)
        assert f"Did you mean {to_camel(path[-1])}?" in warning


def test_each_setting_has_a_description():
    assert [path for path, info in fields() if not info.description] == []


@pytest.fixture
def own(home):
    def load(text):
        (home / "config.toml").write_text(text, encoding="utf-8")
        return load_settings(home / "config.toml")

    return load


def test_a_tool_is_named_in_any_case(own):
    typed = '[" Delete_File ", "WRITE-FILE", "editFile", "SubAgent", "MCP__Shop__get-Price"]'
    settings, _ = own(f"tools.disabledTools = {typed}\nsubAgent.tools = {typed}")
    meant = ["delete_file", "write_file", "edit_file", "subagent", "mcp__shop__get-price"]
    assert settings.tools.disabled_tools == settings.sub_agent.tools == meant


def test_a_profile_is_found_however_its_accents_are_composed(own):
    settings, _ = own('activeModel = "Bu\u0308ro"\n' + OWN.replace('"A"', '"B\u00fcro"'))
    assert settings.profile().name == "B\u00fcro"


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("ui = 3", "ui should be a table of settings"),
        ("ui.mouse = 3", "ui.mouse should be true or false"),
        ("ui.theme = [1]", "ui.theme should be 'auto'"),
        ('ui.keys = "f9"', "ui.keys should be a table of names and values"),
        ("ui.bell = False", "line 1.*true and false are in lower case"),
        (OWN.replace('"A"', '" "'), "name cannot be empty"),
    ],
)
def test_a_value_of_the_wrong_kind_is_explained(own, text, told):
    with pytest.raises(UsageError, match=f"config.toml.*{told}"):
        own(text)


@pytest.mark.parametrize("text", ["[bob.ui]\nbell = false", "bob.ui.bell = false"])
def test_the_prefix_of_vs_code_is_named_as_the_slip(own, text):
    assert 'Leave out the "bob."' in own(text)[1][0]


@pytest.mark.parametrize(
    ("variable", "told"),
    [
        ("BOB_TERMINAL_CONFIRM_COMMANDS", " Did you mean BOB_TERMINAL__CONFIRM_COMMANDS?"),
        ("BOB_MODELS__0__NAME", " Did you mean BOB_MODELS?"),
    ],
)
def test_a_variable_that_is_put_together_wrongly_is_named(own, monkeypatch, variable, told):
    monkeypatch.setenv(variable, "false")
    assert own(OWN)[1] == [f"Ignored {variable}: unknown setting.{told}"]
