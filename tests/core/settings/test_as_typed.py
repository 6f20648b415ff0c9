"""Every setting, from each place that can set it, in the forms that people type."""

import json
import re
from typing import Literal, get_args, get_origin

import pytest
from pydantic.alias_generators import to_camel

from bob_tui.core.errors import UsageError
from bob_tui.core.settings.layers import load_layers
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
