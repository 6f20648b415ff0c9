import pytest
from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core.workspace.diffs import describe_change
from bob_tui.widgets import theme
from bob_tui.widgets.render.diff import DiffDrawing
from bob_tui.widgets.render.syntax import ColouredFile


def draw(before, after, width=60, side_by_side=False):
    change = describe_change("a.py", "edit", before, after)
    drawing = DiffDrawing(change)
    blocks = (b for hunk in change.hunks for b in drawing.blocks(hunk, side_by_side=side_by_side))
    return [line for block in blocks for line in block.draw(width)]


def marked(lines, style):
    return [line.plain[s.start : s.end] for line in lines for s in line.spans if s.style == style]


@pytest.mark.parametrize("side_by_side", [True, False])
def test_only_the_changed_words_are_marked(side_by_side):
    lines = draw("total = a - b\n", "total = a + b\n", side_by_side=side_by_side)
    assert (marked(lines, theme.removed_word), marked(lines, theme.added_word)) == (["-"], ["+"])


@pytest.mark.parametrize(
    ("before", "after", "sign"),
    [
        ("a\n", "a", "no newline at the end"),
        ("a\n", "a\r\n", "␍"),
        ("a\n", "\ufeffa\n", "‹U+FEFF›"),
        ("ab\n", "a\rb\n", "a␍b"),
    ],
)
def test_a_change_that_has_no_ink_is_spelled_out(before, after, sign):
    assert sign in draw(before, after)[-1].plain


def test_a_change_in_a_minified_line_is_brought_into_view():
    filler = "a=1;" * 100_000
    lines = draw(f"{filler}old;{filler}", f"{filler}new;{filler}", width=400)
    assert len(lines) == 3
    assert "‹399,900 unchanged characters›" in lines[1].plain
    assert marked(lines, theme.added_word) == ["new"]


def test_a_tab_that_becomes_spaces_is_marked():
    assert marked(draw("\tcall()\n", "    call()\n"), theme.added_word) == ["    "]


@given(st.text("ab你 \t", max_size=150), st.integers(30, 90), st.booleans())
def test_long_lines_wrap_without_losing_a_character(line, width, side_by_side):
    lines = draw("=\n", f"{line}\n", width, side_by_side)[1:]
    assert all(row.cell_len <= width for row in lines)
    letters = [c for row in lines for c in row.plain if c in "ab你"]
    assert letters == [c for c in line if c in "ab你"]


def test_colour_deep_in_a_file_knows_that_it_is_inside_a_string():
    lines = ["\n", "def f():\n", '    """\n', "    import inside\n", '    """\n'] * 2000
    coloured = ColouredFile("a.py", lines)
    for index in (8003, 3, 9998):
        assert {span.style.color.name for span in coloured.line(index).spans} == {theme.GREEN}
