from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core.reviews import ReviewProgress
from bob_tui.core.state import Verdict
from bob_tui.core.workspace.diffs import describe_change, unified
from bob_tui.widgets.bars import review_line, status_line
from bob_tui.widgets.render.entries import EntryView
from bob_tui.widgets.render.verdicts import first_lines, marks, reason_blocks, remarks
from bob_tui.widgets.render.written import written_blocks
from tests.screens.test_snapshots import APPROVES, EDIT, GATED, MISSING, OBJECTS, SIX, VERDICTS

TEXTS = st.text(st.sampled_from("ab [/]\n\r\t漢\x1b\x9b\u202e"), max_size=200)
STATES = st.sampled_from(["waiting", "approved", "rejected", "none"])
ANY_VERDICT = st.builds(Verdict, TEXTS, STATES, TEXTS, st.tuples(TEXTS), st.booleans())


def drawn(entry, *, expanded=False):
    view = EntryView(entry)
    view.expanded = expanded
    return [row.plain.strip() for block in view.blocks()[2:] for row in block.draw(78)]


def test_a_call_shows_each_verdict_and_the_start_of_what_is_wrong():
    objects = replace(OBJECTS, reasoning="\nNot checked.\nSee line 31.")
    assert drawn(replace(EDIT, verdicts=(APPROVES, objects, MISSING))) == [
        "Code Quality ✓  Security ✗  Architecture ! no verdict",
        "✗ Security: Not checked. See line 31.",
        f"! Architecture: {MISSING.reasoning}",
    ]


def test_its_details_hold_all_reasons_and_suggestions():
    text = " ".join(drawn(replace(EDIT, verdicts=VERDICTS), expanded=True))
    for verdict in VERDICTS:
        for said in (verdict.reasoning, *verdict.suggestions):
            assert " ".join(said.split()) in text


def test_no_reviewer_is_at_work_on_a_call_that_has_ended():
    entry = replace(EDIT, state="reviewing", verdicts=(Verdict("Security"),))
    assert drawn(entry) == ["Security ●"]
    assert drawn(replace(entry, state="interrupted")) == ["Security ! no verdict"]


def test_verdicts_on_an_earlier_version_say_so():
    entry = replace(EDIT, verdicts=(replace(APPROVES, is_for_earlier=True),))
    for expanded in (False, True):
        assert "for the earlier version" in drawn(entry, expanded=expanded)[0]


def test_six_long_names_each_keep_their_sign():
    assert [row.plain.count("✗") for row in marks(SIX, 72)] == [2, 2, 2]


@given(st.lists(ANY_VERDICT, max_size=6), st.integers(40, 140))
def test_any_words_stay_text_within_the_room_given(verdicts, width):
    brief = remarks(verdicts, width, 6)
    whole = [row for block in reason_blocks(verdicts, 6) for row in block.draw(width)]
    assert len(brief) <= 6
    for row in (*marks(verdicts, width), *first_lines(verdicts, width), *brief, *whole):
        assert row.plain.isprintable()
        row.rstrip()
        assert row.cell_len <= width


def test_what_a_command_wrote_has_the_line_numbers_of_the_file_as_it_is_now():
    before = "".join(f"line {n}\n" for n in range(1, 21))
    after = before.replace("line 9\n", "## x\n@@ line 1\n\x1b[2J\n")
    diff = f"## a.py\n{unified(describe_change('a.py', 'edit', before, after))}"
    rows = [row.plain.strip() for block in written_blocks(diff) for row in block.draw(40)]
    assert rows[1:3] == ["a.py", "@@ line 6"]
    assert rows[5:11] == [
        *("8   line 8", "− line 9", "9 + ## x"),
        *("10 + @@ line 1", "11 + ␛[2J", "12   line 10"),
    ]


def test_the_gate_and_the_review_control_stay_at_80_columns():
    counts = [("Findings 12", "findings"), ("Changes 3", "changes")]
    line = status_line(replace(GATED, auto_approve=True), counts, 78).plain
    assert all(part in line for part in ("(auto-approve)", "Gate on", "Review", "Findings 12"))
    line = status_line(replace(GATED, reviewers=0), [], 78).plain
    assert "Gate: no reviewers" in line
    assert "Review" not in line


def test_progress_keeps_its_figures_beside_a_long_subject():
    assert review_line(ReviewProgress("x" * 90, 7500, 15_000, 1000, 12), 78).plain.startswith(
        "█████░░░░░ 7,500/15,000 checks · 1,000 findings · ✗ 12 batches failed"
    )
    assert "checks" not in review_line(ReviewProgress("all files"), 78).plain
