import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import ValidationError
from markdown_it import MarkdownIt

from bob_tui.cli.reports import write_report
from bob_tui.cli.reports.markdown import inline
from bob_tui.core.redaction import remember
from bob_tui.core.reviews import Finding, ReviewReport, Skipped
from tests.support.sarif import valid_run

FORMATS = ("pretty", "json", "sarif", "markdown")
MARKDOWN = MarkdownIt("commonmark").enable(("table", "strikethrough"))
FOUND = Finding("1", "Security", "error", "src/a b.py", 7, "Builds SQL", "From input.", "Bind it.")
OTHERS = (
    Finding("2", "Code Quality", "info", "ü.py", None, "Leaks a file"),
    replace(FOUND, id="3", title="Was meant", status="dismissed"),
    replace(FOUND, id="4", title="Was mended", status="fixed"),
)
WHOLE = ReviewReport(
    "all files", "main", (FOUND, *OTHERS), ("src/a b.py", "ü.py"), (Skipped("x.png", "binary"),)
)
PIECES = [
    *"`*_#<>[]()!|~\\&@:/.- \t\n\r",
    *("```", "a", "1", "www.example.com", "<b>", "&amp;", "[a](b)", "\n# ", "\n/merge", "{0}"),
    *("\x1b[2J", "\x85", "\u2028", "\udce9", "\xa0"),
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join)


def written(name, report=WHOLE):
    return write_report(name, report, Path("/src/my shop"))


def saying(text):
    finding = Finding("1", f"a{text}", "error", f"a{text}", 1, f"a{text}", text, text)
    return ReviewReport(text, "", (finding,), (f"a{text}",), (Skipped(f"b{text}", text),), (text,))


def test_markdown_has_the_open_findings_and_the_coverage():
    assert written("markdown", replace(WHOLE, findings=(FOUND, OTHERS[1]))).split("\n\n") == [
        "## Review of all files",
        "Open: 1 error (0 new). 2 files reviewed, 1 skipped. 1 dismissed finding is left out.",
        "### Security",
        "#### ✗ Error: Builds SQL",
        "In `src/a b.py:7`",
        "**Why:** From input.",
        "**Fix:** Bind it.",
        "### Skipped",
        "- `x.png`: binary",
        "### Reviewed",
        "- `src/a b.py`\n- `ü.py`",
    ]


def test_markdown_says_where_a_long_list_is_cut():
    text = written("markdown", ReviewReport("all files", reviewed=tuple(map(str, range(5000)))))
    assert text.endswith("- `99`\n- and 4,900 more, which `--format json` lists")


@pytest.mark.parametrize("name", FORMATS)
def test_only_json_has_what_is_dismissed_or_fixed(name):
    shown = [each.title in written(name) for each in WHOLE.findings]
    assert shown == [True, True, name == "json", name == "json"]


def test_sarif_has_rules_levels_places_and_coverage():
    run = valid_run(written("sarif"))
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == ["security", "code-quality"]
    assert run["originalUriBaseIds"] == {"SRCROOT": {"uri": "file:///src/my%20shop/"}}
    assert [each["location"]["uri"] for each in run["artifacts"]] == ["src/a%20b.py", "%C3%BC.py"]
    places = [each["locations"][0]["physicalLocation"] for each in run["results"]]
    assert [place["region"]["startLine"] for place in places] == [7, 1]
    assert [
        (each["ruleId"], each["level"], each["message"]["text"]) for each in run["results"]
    ] == [
        ("security", "error", "Builds SQL\n\nFrom input.\n\nFix: Bind it."),
        ("code-quality", "note", "Leaks a file"),
    ]
    (invocation,) = run["invocations"]
    (note,) = invocation["toolExecutionNotifications"]
    assert invocation["executionSuccessful"] and note["message"]["text"] == "Skipped x.png: binary"


@pytest.mark.parametrize(("right", "wrong"), [('"note"', '"info"'), ("a%20b", "a b")])
def test_the_schema_notices_a_wrong_level_or_uri(right, wrong):
    with pytest.raises(ValidationError):
        valid_run(written("sarif").replace(right, wrong))


@pytest.mark.parametrize("cause", [{"failures": ("Security: down",)}, {"was_interrupted": True}])
@pytest.mark.parametrize("reviewed", [(), ("a.py",)])
def test_no_format_shows_a_broken_review_as_clean(cause, reviewed):
    report = ReviewReport("all files", reviewed=reviewed, **cause)
    for text in (written("pretty", report), written("markdown", report)):
        assert "The review is incomplete." in text
        assert not re.search("No open|nothing to", text)
    assert json.loads(written("json", report))["problems"]
    (invocation,) = valid_run(written("sarif", report))["invocations"]
    assert invocation["executionSuccessful"] is False
    assert invocation["toolExecutionNotifications"][0]["level"] == "error"


@pytest.mark.parametrize("name", FORMATS)
def test_a_known_key_is_masked(name):
    remember(key := "sk-review/0123456789")
    report = ReviewReport("", skipped=(Skipped("a", f"refused {key}"),), failures=(key,))
    assert "0123456789" not in written(name, report)


@settings(max_examples=200)
@given(TEXTS)
def test_outside_text_makes_no_markdown_and_nothing_that_a_host_links(text):
    def shape(report):
        blocks = MARKDOWN.parse(written("markdown", report))
        words = [word for block in blocks for word in block.children or ()]
        assert {word.type for word in words} <= {
            "text",
            "code_inline",
            "strong_open",
            "strong_close",
        }
        prose = " ".join(word.content for word in words if word.type == "text")
        assert not re.search(r"[@#/&<]|www\.", prose)
        assert sum(word.type == "strong_open" for word in words) <= 2
        return [b.type for b in blocks if b.type not in ("fence", "inline") and b.tag != "p"]

    assert shape(saying(text)) == shape(saying("a"))


def test_inline_text_reads_as_it_was_written():
    text = "Calls `eval(a, b)`, so @ann's *args (see #1) reach <b>x.y</b>."
    words = MARKDOWN.parseInline(inline(text))[0].children
    assert "".join(word.content for word in words) == text.replace("`", "")


@given(TEXTS)
def test_outside_text_starts_no_line_and_holds_no_control_code_in_pretty(text):
    lines = written("pretty", saying(text)).split("\n")
    assert all(line.replace("\t", "").replace("\xa0", "").isprintable() for line in lines)
    own = [line for line in lines if not line.startswith(("    │", "    →"))]
    assert len(own) == len(written("pretty", saying(" ")).split("\n"))


@settings(max_examples=30)
@given(TEXTS)
def test_json_carries_any_text_unchanged_and_sarif_stays_valid(text):
    assert json.loads(written("json", saying(text)))["findings"][0]["detail"] == text
    assert len(valid_run(written("sarif", saying(text)))["results"]) == 1


@pytest.mark.parametrize(
    ("title", "text"),
    [("a[0] is {0}", "a[0] is {{0}}"), (r"[see](1) \d", r"\[see\](1) \\d"), (r"\[", r"\\\[")],
)
def test_sarif_text_has_no_links_or_placeholders(title, text):
    report = replace(WHOLE, findings=(replace(OTHERS[0], title=title),))
    assert valid_run(written("sarif", report))["results"][0]["message"]["text"] == text
