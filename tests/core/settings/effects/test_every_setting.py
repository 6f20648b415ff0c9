"""A new setting needs a test of its effect, and a line in shown_by.toml that names it."""

import tomllib
from pathlib import Path
from typing import get_args

from pydantic import BaseModel
from pydantic.alias_generators import to_camel

from bob_tui.core.settings.model import Settings

TESTS = Path(__file__).parents[3]
SHOWN_BY = tomllib.loads(Path(__file__).with_name("shown_by.toml").read_text())


def leaves(model, above=""):
    for name, field in model.model_fields.items():
        kinds = (field.annotation, *get_args(field.annotation))
        if tables := [kind for kind in kinds if isinstance(kind, type(BaseModel))]:
            yield from leaves(tables[0], f"{above}{to_camel(name)}.")
        else:
            yield above + to_camel(name)


def test_each_setting_has_one_entry():
    listed = [setting for entries in SHOWN_BY.values() for setting in entries]
    assert sorted(listed) == sorted(leaves(Settings))


def test_each_entry_names_a_test_that_exists():
    missing = [
        f"{file}::{test}"
        for file, entries in SHOWN_BY.items()
        for test in entries.values()
        if f"def {test}(" not in (TESTS / file).read_text()
    ]
    assert missing == []
