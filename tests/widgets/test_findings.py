"""How findings are drawn: in the side pane, as cards, and in a diff."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.text import Text

from bob_tui.core.lines import split_lines
from bob_tui.core.progress import Todo, Todos
from bob_tui.core.reviews import Finding, FindingsSummary
from bob_tui.core.workspace.diffs import describe_change
from bob_tui.widgets import theme
from bob_tui.widgets.annotated_diff import with_lines
from bob_tui.widgets.panes import panes
from bob_tui.widgets.render import findings as finding_text
from bob_tui.widgets.render.diff import DiffDrawing
from bob_tui.widgets.render.layout import Block, with_code

PIECES = ["a", " ", "界", "🙂", "\n", "\r", "\t", "\x1b[31m", "\x1b]0;x\x07", "\x9b", "[/b]", "/"]
outside_text = st.lists(st.sampled_from(PIECES), max_size=60).map("".join)


def finding(id, agent="Security", severity="error", **more):
    return replace(Finding(id, agent, severity, "shop/orders.py", 41, f"Title {id}"), **more)


def pane_of(*first, **counts):
    (pane,) = panes((), Todos(), (), FindingsSummary(first=first, **counts))
    return pane


def rows(pane, height, width=40):
    return [line.plain.rstrip() for line in pane.lines(height, width)]


def test_there_is_no_pane_without_open_findings():
    assert panes((), Todos(), (), FindingsSummary("main", revision=3)) == []


def test_the_pane_groups_by_reviewer_and_keeps_the_worst_when_short_of_room():
    first = finding("1"), finding("2", "Quality"), finding("3", severity="info")
    pane = pane_of(*first, errors=2, infos=1)
    assert rows(pane, 6)[::2] == ["▌✗ Title 1", "▌i Title 3", "▌✗ Title 2"]
    assert rows(pane, 5) == [
        *("▌✗ Title 1", "▌  shop/orders.py:41 · Security"),
        *("▌✗ Title 2", "▌  shop/orders.py:41 · Quality"),
        "and 1 more",
    ]
    assert rows(pane, 4)[2:] == ["and 2 more"]  # never half a card


def test_the_pane_counts_what_it_was_not_sent_and_names_another_branch():
    pane = pane_of(finding("1"), errors=1200, branch="theirs", is_checked_out=False)
    expected = ["on theirs", "▌✗ Title 1", "▌  orders.py:41 · Security", "and 1,199 more"]
    assert rows(pane, len(pane.rows), 27) == expected
    assert pane.folded == "Findings 1,200 on theirs"


def test_waiting_findings_take_one_row_among_the_todos():
    waiting = (Todo("", "Release"), *(Todo(f"finding-{n:08}", "A fault") for n in range(300)))
    (pane,) = panes((), Todos((), waiting), ())
    assert rows(pane, 9) == ["Waiting for /continue", "○ Fix 300 findings", "○ Release"]
    assert pane.folded == "Todos 301 waiting"


@pytest.mark.parametrize(
    ("words", "shown", "code"),
    [
        ("`a` and `[b]**c**`", "a and [b]**c**", ["a", "[b]**c**"]),
        ("Use:\n```js\nx = `a`\n  y\n```\nThen", "Use:\nx = `a`\n  y\nThen", ["x = `a`\n  y"]),
        ("a ` b\nc ` ``d`` ```\ne", "a ` b\nc ` ``d`` ```\ne", []),
    ],
)
def test_code_in_a_reviewers_words_is_coloured_and_nothing_else_changes(words, shown, code):
    text = with_code(words)
    assert text.plain == shown
    assert [shown[span.start : span.end] for span in text.spans] == code


def test_a_narrow_heading_keeps_every_count():
    pane = pane_of(finding("1"), errors=1, warnings=2, infos=3)
    assert pane.title(41).plain == "Findings  1 error  2 warnings  3 info"
    assert pane.title(27).plain == "Findings  ✗ 1  ! 2  i 3"


@settings(max_examples=150)
@given(st.tuples(*[outside_text] * 6), st.integers(24, 90), st.sampled_from(["open", "dismissed"]))
def test_outside_text_stays_within_its_rows(texts, width, status):
    agent, file, title, detail, suggestion, reason = texts
    found = Finding("1", agent, "error", file, 7, title, detail, suggestion, status, reason, True)
    blocks = finding_text.full_blocks(found, theme.panel)
    drawn = [row for block in blocks for row in block.draw(width)]
    drawn += [*finding_text.card_rows(found, width), finding_text.origin_row(found, width)]
    for row in drawn:
        assert row.cell_len <= width
        assert row.plain.startswith("▌")
        assert row.plain.isprintable()


@settings(max_examples=150)
@given(st.data(), st.booleans())
def test_a_note_follows_its_line_wherever_that_is(data, side_by_side):
    old = [f"old{n}\n" for n in range(60)]
    new = list(old)
    for at, gone, come in data.draw(
        st.lists(st.tuples(st.integers(0, 50), st.integers(0, 5), st.integers(0, 25)), max_size=3)
    ):
        new[at : at + gone] = [f"new{at}-{n}\n" for n in range(come)]
    lines = sorted(data.draw(st.sets(st.integers(1, len(new)), max_size=6)))
    change = describe_change("a.txt", "edit", "".join(old), "".join(new))
    hunks = with_lines(change.hunks, lines, len(new))
    notes = {line: [Block(lambda _, line=line: [Text(f"note {line}")])] for line in lines}
    drawing = DiffDrawing(replace(change, hunks=hunks))
    drawn = [
        row.plain
        for hunk in hunks
        for block in drawing.blocks(hunk, side_by_side=side_by_side, notes=notes)
        for row in block.draw(100)
    ]
    assert [row for row in drawn if row.startswith("note")] == [f"note {line}" for line in lines]
    for line in lines:
        above = drawn[drawn.index(f"note {line}") - 1].split()
        assert above[-1] == new[line - 1].strip()
        assert str(line) in above
    assert [hunk for hunk in hunks if hunk in change.hunks] == list(change.hunks)
    before, after = split_lines(change.before), split_lines(change.after)
    for span in (span for hunk in hunks for span in hunk.spans if not span.changed):
        assert before[span.old_start : span.old_end] == after[span.new_start : span.new_end]
