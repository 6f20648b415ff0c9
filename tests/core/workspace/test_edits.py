import pytest
from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core.errors import ToolError
from bob_tui.core.workspace.edits import replace_text, rewrite


@pytest.mark.parametrize(
    ("text", "old", "new", "result"),
    [
        ("a\r\nb\r\nc\n", "a\nb", "a\nB", "a\r\nB\r\nc\n"),
        ("a\r\nb\r\n", "b", "b\nc", "a\r\nb\r\nc\r\n"),
        ("a\r\nb\r\n", "\nb", "\nB", "a\r\nB\r\n"),
        ("a\nb\n", "a\r\nb", "A\nB", "A\nB\n"),
        ("\ufeffx = 1\n", "x = 1", "x = 2", "\ufeffx = 2\n"),
        ("x=1\n# f\udcfcr\n", "x=1", "x=2", "x=2\n# f\udcfcr\n"),
        ("a.c\\1", "a.c", "\\g<0>", "\\g<0>\\1"),
    ],
)
def test_an_edit_changes_only_what_it_names(text, old, new, result):
    assert replace_text(text, old, new) == result


@pytest.mark.parametrize(
    ("text", "old", "new", "complaint"),
    [
        ("a\n", "", "b", "empty"),
        ("x\ny\nx\n", "x", "z", r"more than once \(at line 1, 3\)"),
        ("aaa", "aa", "b", "more than once"),
        ("if x:\n\tcall(y)\n", "if x:\n    call(z)", "z", "Line 2 comes nearest"),
        ("x # f\udcfcr", "x", "ä", "not UTF-8"),
    ],
)
def test_a_doubtful_edit_is_refused(text, old, new, complaint):
    with pytest.raises(ToolError, match=complaint):
        replace_text(text, old, new)


def test_replace_all_replaces_each():
    assert replace_text("x\r\nx\nx", "x", "y", everywhere=True) == "y\r\ny\ny"


def test_replace_all_cannot_blow_a_file_up():
    with pytest.raises(ToolError, match="10 MB"):
        replace_text("x" * 100_000, "x", "y" * 100_000, everywhere=True)


def test_a_rewrite_keeps_the_bom_and_each_lines_ending():
    assert rewrite("\ufeffa\r\nb\nc\r\n", "a\nb\nnew\nc\n") == "\ufeffa\r\nb\nnew\r\nc\r\n"


lines = st.lists(st.tuples(st.text("ab \t\x0c\udcfc"), st.sampled_from(["\n", "\r\n"])), min_size=1)


@given(st.sampled_from(["", "\ufeff"]), lines, st.data())
def test_editing_some_lines_leaves_every_other_byte(bom, rows, data):
    start = data.draw(st.integers(0, len(rows) - 1))
    end = data.draw(st.integers(start + 1, len(rows)))

    def file(changed):
        marked = (f"{'new' * (i in changed)}<{i}>{t}{e}" for i, (t, e) in enumerate(rows))
        return bom + "".join(marked)

    rows[start:end] = [(text.replace("\udcfc", ""), ending) for text, ending in rows[start:end]]
    old = [f"<{i}>{rows[i][0]}" for i in range(start, end)]
    edited = replace_text(file(()), "\n".join(old), "\n".join(f"new{line}" for line in old))
    assert edited == file(range(start, end))
