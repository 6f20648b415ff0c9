from hypothesis import given
from hypothesis import strategies as st
from rich.text import Text

from bob_tui.widgets.pager import LazySection
from bob_tui.widgets.render.layout import Block
from bob_tui.widgets.viewport import Viewport


def section(*blocks, on_draw=lambda: None):
    def block(lines):
        return Block(lambda _: on_draw() or [Text(line) for line in lines])

    return LazySection(lambda: [block(lines) for lines in blocks])


def visible(viewport):
    return [row.strip.text.rstrip() for row in viewport.frame().rows]


@given(
    st.lists(st.lists(st.integers(0, 4), max_size=3), max_size=8),
    st.lists(st.integers(-9, 9), max_size=10),
    st.booleans(),
)
def test_scrolling_behaves_as_over_one_long_list(shape, moves, follows):
    viewport, lines = Viewport(follows=follows), []
    viewport.height = 5
    for key, sizes in enumerate(shape):
        blocks = [[f"{key}.{b}.{n}" for n in range(size)] for b, size in enumerate(sizes)]
        viewport.put(key, section(*blocks))
        lines += [line for block in blocks for line in block]
    lowest = max(len(lines) - 5, 0)
    top = lowest if follows else 0
    for move in moves:
        viewport.scroll(move)
        top = min(max(top + move, 0), lowest)
        frame = viewport.frame()
        assert visible(viewport) == lines[top : top + 5]
        assert (frame.more_above, frame.more_below) == (top > 0, top < lowest)


def test_only_what_is_in_view_is_drawn_and_growth_or_a_resize_moves_nothing():
    viewport, draws = Viewport(follows=True), []
    viewport.height = 3
    for key in range(1, 10_001):
        viewport.put(key, section([f"message {key}"], on_draw=lambda: draws.append(1)))
    viewport.scroll(-10)
    viewport.put(0, section(["older"]))
    viewport.put(10_001, section(["newer"]))
    viewport.width = 40

    assert visible(viewport) == ["message 9988", "message 9989", "message 9990"]
    assert len(draws) < 25
