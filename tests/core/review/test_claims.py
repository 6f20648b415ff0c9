import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core.review.claims import (
    DETAIL_CHARS,
    MOST_FINDINGS,
    TITLE_CHARS,
    file_meant,
    read_claims,
)
from bob_tui.core.review.panel import UnreadableAnswer
from bob_tui.core.review.rules import FINDINGS_FORM
from bob_tui.core.reviews import SEVERITIES

BATCH = ["src/Cart.py", "src/util.py", "a/b.py", "odd\\name:7"]
SCOPE = [*BATCH, "lib/util.py", "b.py", "x/twin.py", "y/twin.py", "lib/far.py"]


def read(*items):
    return read_claims(json.dumps({"findings": items}), "")


def one(**fields):
    return read({"file": "a.py", "title": "Leak", **fields}).items[0].finding


@pytest.mark.parametrize(
    ("named", "meant"),
    [
        ("./src/Cart.py", "src/Cart.py"),
        ("b/src/Cart.py", "src/Cart.py"),
        ("/shop/src/Cart.py", "src/Cart.py"),
        (".\\src\\Cart.py", "src/Cart.py"),
        ("`SRC/cart.py`", "src/Cart.py"),
        ("cart.py:12-14", "src/Cart.py"),
        ("util.py", "src/util.py"),
        ("lib/util.py", "lib/util.py"),
        ("a/b.py", "a/b.py"),
        ("odd\\name:7", "odd\\name:7"),
        ("far.py", "lib/far.py"),
        ("twin.py", ""),
        ("other/util.py", ""),
        ("../src/Cart.py", ""),
        ("art.py", ""),
        ("/", ""),
    ],
)
def test_the_file_that_a_name_means(named, meant):
    assert file_meant(named, Path("/shop"), BATCH, SCOPE) == meant


@pytest.mark.parametrize("line", [12, 12.0, "12", "12-14", "L12", "+12", [12, 14]])
def test_ways_to_give_a_line(line):
    assert one(line=line).line == 12


@pytest.mark.parametrize("line", [None, 0, -3, True, "top", float("inf")])
def test_what_is_no_line(line):
    assert one(line=line).line is None


@pytest.mark.parametrize(
    ("word", "severity"),
    [("Critical", "error"), (" high", "error"), ("minor", "info"), ("medium", "warning")],
)
def test_other_words_for_severities(word, severity):
    assert one(severity=word).severity == severity
    assert one().severity == "warning"


@pytest.mark.parametrize(
    "answer",
    [
        '{"findings": ["all is well"]}',
        '{"findings": [{}]}',
        '{"findings": [{"title": "Leak"}]}',
        '{"findings": "none"}',
        '{"findings": null}',
        '{"findings": [{"file": "a.py", "title": "Le',
        FINDINGS_FORM.replace("<number>", "1"),
    ],
)
def test_junk_is_not_clean(answer):
    with pytest.raises(UnreadableAnswer):
        read_claims(answer, "")


def test_a_batch_of_one_file_need_not_be_named():
    assert read_claims('{"findings": [{"title": "Leak"}]}', "", "a.py").items[0].file == "a.py"


def test_past_the_limit_the_worst_stay_and_the_rest_is_counted():
    mild = [{"file": "a.py", "title": f"No. {n}"} for n in range(MOST_FINDINGS)]
    claims = read(*mild, "junk", {"file": "a.py", "title": "Worst", "severity": "error"})
    assert (len(claims.items), claims.dropped) == (MOST_FINDINGS, 2)
    assert claims.items[0].finding.title == "Worst"


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just("x\n" * 3000),
    lambda inner: st.lists(inner, max_size=2),
    max_leaves=3,
)
FIELDS = st.sampled_from(["severity", "line", "title", "detail", "suggestion"])


@given(st.dictionaries(FIELDS, VALUES))
def test_any_values_give_a_bounded_finding_or_are_counted(fields):
    claims = read({"file": "good.py", "title": "Leak"}, {"file": "a.py", **fields})
    assert len(claims.items) + claims.dropped == 2
    for finding in (claim.finding for claim in claims.items):
        assert finding.severity in SEVERITIES
        assert finding.line is None or finding.line > 0
        assert 0 < len(finding.title) <= TITLE_CHARS
        assert "\n" not in finding.title
        assert len(finding.detail) <= DETAIL_CHARS
