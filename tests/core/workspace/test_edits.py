import os
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core.atomic import write_bytes
from bob_tui.core.errors import ToolError
from bob_tui.core.workspace import files
from bob_tui.core.workspace.edits import edit_text, replace_text, rewrite
from bob_tui.core.workspace.paths import Place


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
        ("a\nb\nc\r\n", "c", "c\nd", "a\nb\nc\r\nd\r\n"),
        ("a\r\r\nb\r\r\n", "a\nb\n", "a\nB\n", "a\r\r\nB\r\r\n"),
        ("a\rb\r", "a\nb", "a\nb\nc", "a\rb\rc\r"),
        ("a\rb\r", "a\rb", "A\rb", "A\rb\r"),
        ("a\rb\nc\n", "b\nc", "b\nC", "a\rb\nC\n"),
        ("\ufeffx\n", "\ufeffx", "\ufeffy", "\ufeffy\n"),
        ("\ufeffx\n", "x", "\ufeffy", "\ufeffy\n"),
        ("\ufeffx\n", "\ufeffx", "y", "\ufeffy\n"),
        ("x\n", "\ufeffx", "\ufeffy", "y\n"),
        ("a\n\ufeffb\n", "\ufeffb", "b", "a\nb\n"),
        ("ä x \udcfc", "ä x", "ä y", "ä y \udcfc"),
        ("a b\na  b\n", "a b", "c", "c\na  b\n"),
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
        ("x # f\udcfcr", "f\ufffdr", "f\ufffdr!", "bytes that old_text cannot name"),
        ("x", "x", "\0", "NUL"),
        ("", "x", "y", "The file is empty"),
        ("\ufeffx", "\ufeff", "y", "empty"),
        ("a\rb\n", "a\nb", "c", "not in the file"),
        ("alpha   beta\nalpha\tbeta\n", "alpha beta", "z", r"at line 1, 2\), and that is more"),
        ("max = 10\n", "x  = 1", "y", "not in the file"),
        ("a\n\nb\n", " \n", "y", "not in the file"),
        ("\ta\n", "    a", "    a\n      b", "not certain"),
        ("    a\n", "        a", "        a\n    b", "not certain"),
        ("    a  b\n", "a b", "a\n    b", "not certain"),
        ("a\n\tb\n", "a\nb", "a\nb\nc", "not certain"),
        ("a \n\tb\n", "a\n", "a\n    c\n", "not certain"),
        ("a\n  b\n", "    a\n      b", "c\n    a\n      b", "not certain"),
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


@pytest.mark.parametrize(
    ("text", "old", "new", "result"),
    [
        ("if x:\n\ty()\n", "if x:\n    y()", "if x:\n    z()", "if x:\n\tz()\n"),
        ("\ty\r\n", "    y", "    if z:\n        y", "\tif z:\r\n\t\ty\r\n"),
        ("a\n    b\n", "a\n\tb", "a\n\tb\n\t\tc", "a\n    b\n        c\n"),
        ("a\n    b\n", "a\n  b", "a\n  b\n    c", "a\n    b\n        c\n"),
        ("  a\n    b\n", "a\n  b", "a\n  b\n    c\nd", "  a\n    b\n      c\n  d\n"),
        ("  a \n    b\n", "a\n    b", "A\n    b\n  c", "  A\n    b\n  c\n"),
        ("a  \r\nb\t=\t1 \nc", "a\nb = 1\nc", "a\nb = 1\nC", "a  \r\nb\t=\t1 \nC"),
        ("x = f(a,  b)  # c\n", "f(a, b)", "g(a)", "x = g(a)  # c\n"),
        ("\ta  b; c\n", "a b; c", "d", "\td\n"),
        ("\ta  b;c\n", "a b;", "", "\tc\n"),
        ("a\n\tb\n\tc\n", "    b\n", "", "a\n\tc\n"),
        ("a \n\tb\n", "\n    b", "\n    c", "a \n\tc\n"),
        ("a\n\t\nb\n", "a\n\nb", "a\n\nc", "a\n\t\nc\n"),
        ("a  b \n", "a b", "a b\nc", "a  b \nc\n"),
    ],
)
def test_a_loose_match_keeps_the_files_whitespace_and_is_reported(text, old, new, result):
    edited = edit_text(text, old, new)
    assert edited.text == result
    assert "loose" in edited.note


def test_the_note_names_the_lines_and_only_a_loose_match_has_one():
    text = "a\nif x:\n\ty()\n"
    note = edit_text(text, "if x:\n    y()\n", "if x:\n    z()\n").note
    assert "lines 2–3" in note
    assert "given the file's indentation" in note
    assert edit_text(text, "y()", "z()").note == ""


def test_replace_all_is_never_loose():
    with pytest.raises(ToolError, match="needs an exact match"):
        edit_text("a  b\n", "a b", "c", everywhere=True)


@pytest.mark.parametrize("old", ["", "total = 3", "total", "total  ="])
@pytest.mark.parametrize("may_quote", [True, False])
def test_a_refusal_quotes_the_nearest_lines_only_if_it_may(old, may_quote):
    text = "one\r\n\ttotal = 1\r\n" + "total = 2 # " * 1000 + "\n" + f"{'x' * 1000}\n" * 100
    with pytest.raises(ToolError, match=r"[Ll]ine 2") as refusal:
        edit_text(text, old, "total = 4", may_quote=may_quote)
    told = str(refusal.value)
    assert ("\n1:one\n2:\ttotal = 1\n" in told) == ("total" in told) == may_quote
    assert len(told) < 3000


@pytest.mark.parametrize(
    ("text", "new", "result"),
    [
        ("a\r\nb\r\n", "A\nb", "A\r\nb\r\n"),
        ("a\r\nb", "A\nb\n", "A\r\nb"),
        ("a\nb", "a\nb\n", "a\nb\n"),
        ("a\nb\n", "a\nb", "a\nb"),
        ("a\n", "b", "b"),
        ("a\n", "", ""),
        ("a\rb\r", "a\nc\n", "a\rc\r"),
        ("\ufeffa\n", "\ufeffb\n", "\ufeffb\n"),
    ],
)
def test_a_rewrite_keeps_the_ending_of_a_last_line_that_stays(text, new, result):
    assert rewrite(text, new) == result


def test_a_rewrite_cannot_make_a_file_binary():
    with pytest.raises(ToolError, match="NUL"):
        rewrite("a", "\0")


def test_a_loose_edit_lands_as_the_exact_one_would_or_is_refused():
    dice, landed = random.Random(4), 0
    for _ in range(2000):
        own, written = dice.sample(["\t", "    ", "  "], 2)
        rows = [(dice.randrange(4), f"line{n} = x;") for n in range(6)]
        start = dice.randrange(6)
        old = rows[start : dice.randint(start + 1, 6)]
        new = [row for row in old if dice.random() < 0.7]
        new.insert(dice.randint(0, len(new)), (dice.randrange(5), "added;"))
        ending = dice.choice(["\n", "\r\n"])

        def spell(rows, unit, ending="\n"):
            return "".join(unit * depth + line + ending for depth, line in rows)

        text = spell(rows, own, ending)
        try:
            edited = edit_text(text, spell(old, written), spell(new, written))
        except ToolError as refusal:
            assert "not certain" in str(refusal)
            continue
        if edited.note:
            landed += 1
            assert edited.text == text.replace(spell(old, own, ending), spell(new, own, ending))
    assert landed > 1000


def test_generated_edits_of_real_files_change_nothing_else(workspace):
    dice = random.Random(4)
    for number in range(200):
        file, twin = workspace / f"file{number}", workspace / f"twin{number}"
        fillers = [
            b"",
            b" \t",
            b"f\xfcr",
            "ä😀".encode(),
            b"\r.",
            b"\x0c",
            b"\xe2\x80\xa8",
            b"\xc3",
        ]
        rows = [
            b"%b<%d>%b" % (dice.choice(fillers), n, dice.choice([b"\n", b"\r\n"])) for n in range(5)
        ]
        before = dice.choice([b"", b"\xef\xbb\xbf"]) + b"".join(rows) + dice.choice([b"", b"end"])
        file.write_bytes(before)
        os.chown(file, *((4321, 4322) if os.geteuid() == 0 else (-1, os.getegid())))
        file.chmod(dice.choice([0o600, 0o640, 0o755, 0o2775, 0o4755]))
        dice.choice([twin.hardlink_to, twin.symlink_to])(file)
        was, mark = file.stat(), f"<{dice.randrange(5)}>"

        text = files.read_text(Place(file, file.name, True, False, False, False, False))
        write_bytes(file, files.to_bytes(replace_text(text, f"{mark}\n", "new\n")))

        assert file.read_bytes() == twin.read_bytes() == before.replace(mark.encode(), b"new")
        for kept in ("st_mode", "st_uid", "st_gid", "st_nlink"):
            assert getattr(file.stat(), kept) == getattr(was, kept)
    assert len(os.listdir(workspace)) == 400
