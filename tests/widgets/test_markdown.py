import pytest
from hypothesis import given
from hypothesis import strategies as st

from bob_tui.widgets import theme
from bob_tui.widgets.render.layout import slices
from bob_tui.widgets.render.markdown_stream import MarkdownStream


def blocks(*pieces):
    stream = MarkdownStream()
    for piece in pieces:
        stream.feed(piece)
        stream.blocks()
    return stream.blocks()


def drawn(*pieces, width=30):
    return [line for block in blocks(*pieces) for line in block.draw(width)]


def shown(text, width=30):
    return [line.plain.rstrip() for line in drawn(text, width=width)]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("# Title\nOne **two**\nthree", ["Title", "", "One two", "three"]),
        ("<div> list[int] [/x] __init__", ["<div> list[int] [/x] __init__"]),
        ("[a]: b", ["[a]: b"]),
        ("[docs](http://d.example)", ["docs (http://d.example)"]),
        (
            "- a\n  - b\n\n3. c\n\n   d\n\n4. e",
            ["• a", "  • b", "", "3. c", "", "   d", "", "4. e"],
        ),
        ("1. a\n   ```\n   x\n\n     y\n   ```", ["1. a", "", "    x", "", "      y"]),
        ("````md\n```\n**x**\n```\n````", [" ```", " **x**", " ```"]),
        ("So:\n\n    if x:\n        *y*", ["So:", "", " if x:", "     *y*"]),
        ("> a\n> b", ["│ a", "│ b"]),
        ("|a|b|\n|-|-:|\n|one|2|", ["a     b", "───  ──", "one   2"]),
        ("```\n" + "x" * 30, [" " + "x" * 28, " xx"]),
    ],
)
def test_markdown_is_drawn_without_losing_text(text, lines):
    assert shown(text) == lines


markdown = st.lists(
    st.sampled_from(
        [*"\n\n\n *_`>|#-\t\r[]()\x1b你", "```", "py", "word", "1. ", "|-|-|", "    ", "&#27;"]
    ),
    max_size=60,
).map("".join)


@given(markdown, st.integers(1, 9), st.integers(1, 40))
def test_a_stream_looks_the_same_however_it_is_cut(text, step, width):
    whole = drawn(text, width=width)
    assert drawn(*(text[at : at + step] for at in range(0, len(text), step)), width=width) == whole
    assert not any("\x1b" in line.plain or "\n" in line.plain for line in whole)


@pytest.mark.parametrize(
    "text",
    [
        "```python\n" + "x = 1\n" * 3000,
        "- item\n" * 3000,
        "word " * 30_000,
        "x" * 150_000,
        "|a|b|\n|-|-|\n" + "|1|2|\n" * 3000,
    ],
    ids=["code", "list", "line", "word", "table"],
)
def test_only_a_small_last_block_is_drawn_again_as_text_grows(text):
    stream = MarkdownStream()
    stream.feed(text)
    before = stream.blocks()
    stream.feed("more")
    fresh = [block for block in stream.blocks() if block not in before]
    assert 0 < sum(len(block.draw(200)) for block in fresh) <= 200 < len(shown(text, 200))


def test_a_string_keeps_its_colour_where_a_long_block_is_cut():
    lines = drawn(
        "```python\n" + "x = 1\n" * 38 + '"""\n' + "import inside\n" * 9 + '"""\nimport x'
    )
    colours = [
        {span.style.color.name for span in line.spans if getattr(span.style, "color", None)}
        for line in lines
    ]
    assert colours[-3] == {theme.GREEN}
    assert colours[-1] == {theme.PURPLE}


def test_endless_nesting_is_still_shown():
    assert "deep" in "".join(shown("*" * 1500 + "deep" + "*" * 1500, width=4000))


@given(st.lists(st.sampled_from(["\n", "a" * 700, "b", "\n" * 30]), max_size=40).map("".join))
def test_slices_lose_no_text(text):
    pieces = list(slices(text))
    assert "".join(pieces).replace("\n", "") == text.replace("\n", "")
    assert all(len(piece) <= 4000 and piece.count("\n") < 40 for piece in pieces)
