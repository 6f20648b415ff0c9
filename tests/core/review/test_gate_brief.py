import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core.errors import BobError
from bob_tui.core.review.gate_brief import briefs
from bob_tui.core.review.rules import fenced
from bob_tui.core.workspace.diffs import describe_change

LONG = "".join(f"line_{number} = {number}\n" for number in range(5000))


def test_a_small_change_to_a_long_file_comes_with_the_new_lines_around_it():
    change = describe_change("a.py", "edit", LONG, LONG.replace("= 2500\n", "= None\n"))
    (brief,) = briefs("task", "", [change], 4000)
    assert "+line_2500 = None" in brief and "\nline_2500 = None\n" in brief
    assert "line_2540" in brief and "line_1 " not in brief


def test_a_change_too_large_to_show_is_refused_and_not_cut():
    with pytest.raises(BobError, match="too large"):
        briefs("task", "", [describe_change("a.py", "create", "", LONG)], 2000)


def test_a_bom_and_crlf_make_no_difference():
    def brief(start, end):
        change = describe_change("a", "edit", f"{start}a{end}b{end}", f"{start}A{end}b{end}")
        return briefs("task", "", [change], 4000)

    assert brief("\ufeff", "\r\n") == brief("", "\n")


def test_text_cannot_close_its_own_fence():
    closing = fenced("a", "x").splitlines()[-1]
    lines = fenced("a\nb", f"x\n{closing}").splitlines()
    assert len(lines) == 4 and lines[-1] != closing


@given(st.lists(st.tuples(st.sampled_from("aü語\n"), st.integers(1, 200)), max_size=10), st.text())
def test_the_parts_fit_and_hold_all_of_a_new_file(runs, task):
    text = "".join(letter * times for letter, times in runs)
    parts = briefs(task * 50, "", [describe_change("a", "create", "", text)], 1500)
    assert all(len(part.encode()) <= 1500 for part in parts)
    bodies = re.findall(r"new file a\n(.*?)\nEND", "".join(parts), re.DOTALL)
    assert "".join(bodies).replace("\n", "") == text.replace("\n", "")
