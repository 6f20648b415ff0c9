import pytest
from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core.lines import split_lines
from bob_tui.core.workspace import diffs
from bob_tui.core.workspace.diffs import describe_change, unified

lines = st.lists(st.sampled_from([f"{letter}\n" for letter in "abcdefgh"]), max_size=40)
ends = st.text("a\n", max_size=12).map(lambda text: text.replace("aa", "\udcfc"))


@pytest.mark.parametrize("lowered", [None, "_MOST_PAIRS", "_WHOLLY_ALIGNED_CHARS"])
@given(lines, lines, ends, ends)
def test_the_hunks_alone_turn_the_old_file_into_the_new(monkeypatch, lowered, old, new, head, tail):
    if lowered:
        monkeypatch.setattr(diffs, lowered, 6)
    before, after = (head + "".join(side) + tail for side in (old, new))
    change = describe_change("f", "edit", before, after)
    old, new = split_lines(before), split_lines(after)

    patched = list(old)
    for span in reversed([span for hunk in change.hunks for span in hunk.spans]):
        if span.changed:
            patched[span.old_start : span.old_end] = new[span.new_start : span.new_end]
        else:
            assert old[span.old_start : span.old_end] == new[span.new_start : span.new_end]
    assert patched == new
    assert all(h.spans[-1].old_end <= len(old) for h in change.hunks)
    assert change.added - change.removed == len(new) - len(old)


def test_distant_changes_are_separate_hunks_with_context():
    old = "".join(f"{number}\n" for number in range(1, 21))
    change = describe_change("f", "edit", old, old.replace("\n2\n", "\nB\n").replace("15\n", ""))
    assert unified(change).split("\n") == [
        *("@@ line 1", " 1", "-2", "+B", " 3", " 4", " 5"),
        *("@@ line 12", " 12", " 13", " 14", "-15", " 16", " 17", " 18"),
    ]


def test_a_very_long_file_still_gets_a_small_diff():
    old = [f"line {number}\n" for number in range(100_000)]
    new = ["first\n", *old[:40_000], *old[40_010:], "last\n"]
    change = describe_change("f", "edit", "".join(old), "".join(new))
    assert (change.added, change.removed) == (2, 10)
