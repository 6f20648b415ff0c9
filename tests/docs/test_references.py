import pytest
from pydantic.alias_generators import to_camel

from bob_tui.core.settings.model import Settings
from docs import generate


@pytest.mark.parametrize("columns", ["20", "200"])
def test_the_references_are_those_of_the_code(columns, monkeypatch):
    monkeypatch.setenv("COLUMNS", columns)
    stored = {path: path.read_text("utf-8") for path in generate.FOLDER.glob("*.md")}
    assert stored == generate.pages(), "docs/reference/ is stale; run make docs"


def test_every_setting_has_a_row_with_its_meaning():
    page = generate.pages()[generate.FOLDER / "settings.md"]
    rows = [line.split("|")[1:-1] for line in page.splitlines() if line.startswith("| `")]
    schema = Settings.model_json_schema()
    names = [
        f" `{to_camel(name)}` "
        for model in (schema, *schema["$defs"].values())
        for name, field in model["properties"].items()
        if "$ref" not in field.get("items", field)
    ]
    assert sorted(row[0] for row in rows) == sorted(names)
    assert [row[0] for row in rows if not row[-2].strip()] == []


def test_a_range_is_given_with_both_ends():
    page = generate.pages()[generate.FOLDER / "settings.md"]
    assert "| `autoSummarizeThreshold` | `0.7` | number, at least 0, at most 1 |" in page
