import pytest
from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core.hunks import without_hunks
from bob_tui.core.workspace.diffs import describe_change
from bob_tui.core.workspace.merge import merge


def text(letters):
    return "".join(f"{letter}\n" for letter in letters)


@pytest.mark.parametrize(
    ("ancestor", "ours", "theirs", "merged"),
    [
        ("abc", "Abc", "aBc", "ABc"),
        ("abc", "abxc", "ac", "axc"),
        ("abc", "aBc", "aBc", "aBc"),
        ("abc", "xabc", "Abc", "xAbc"),
        ("axxxb", "Aaxxb", "axxbB", "AaxxbB"),  # one x was removed, not two
        ("axb", "Aaxxb", "axxbB", "AaxxbB"),
    ],
)
def test_changes_to_different_lines_both_land(ancestor, ours, theirs, merged):
    assert merge(text(ancestor), text(ours), text(theirs)) == (text(merged), True)
    assert merge(text(ancestor), text(theirs), text(ours)) == (text(merged), True)


@pytest.mark.parametrize(
    ("ancestor", "ours", "theirs"),
    [
        (text("abc"), text("aXc"), text("aYc")),
        (text("aXd"), text("aXcd"), text("abcd")),  # c would land twice
        (text("ab"), text("aXb"), text("aYb")),
        (text("abcd"), text("abXcd"), text("ad")),
        ("a\nb\n", "a\nb\nc\n", "a\nB"),
    ],
)
def test_changes_to_the_same_lines_conflict(ancestor, ours, theirs):
    assert merge(ancestor, ours, theirs) == (theirs, False)


@given(st.lists(st.tuples(st.sampled_from("-ot"), st.integers(0, 3)), max_size=30))
def test_sides_that_keep_apart_merge_exactly(rows):
    def version(sides):
        return "".join(
            (f"new {at}\r\n" * size if side in sides else f"old {at}\n") + f"fixed {at}\n"
            for at, (side, size) in enumerate(rows)
        )

    assert merge(version(""), version("o"), version("t")) == (version("ot"), True)


@given(st.text("ab\r\n"), st.text("ab\r\n"))
def test_all_hunks_or_none_give_either_side(before, after):
    change = describe_change("f", "edit", before, after)
    assert without_hunks(change, ()) == after
    assert without_hunks(change, range(len(change.hunks))) == before


def test_an_edit_stays_in_its_own_section_among_equal_ones():
    def sections(*names, edited=""):
        return "".join(f"[{n}]\non = true\nsize = {3 if n == edited else 1}\n\n" for n in names)

    merged = merge(sections(*"bcd"), sections(*"bcd", edited="b"), sections(*"abc"))
    assert merged == (sections(*"abc", edited="b"), True)
