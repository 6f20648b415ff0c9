from hypothesis import given, settings
from hypothesis import strategies as st

from bob_tui.core.findings.places import Version

COMMON = st.sampled_from(["", "}", "    return", "pass", "x += 1"])


def place(old, line, new):
    before = Version("".join(f"{row}\n" for row in old))
    after = Version("".join(f"{row}\n" for row in new))
    return after.place_of(line, before.digest, lambda _: before.outline)


@settings(max_examples=200)
@given(st.lists(COMMON, max_size=12), st.lists(COMMON, max_size=12), st.data())
def test_a_line_that_is_unique_is_found_wherever_it_goes(above, below, data):
    old = [*above, "eval(text)", *below]
    new = data.draw(st.permutations([*data.draw(st.lists(COMMON, max_size=20)), "\teval( text )"]))
    found = place(old, len(above) + 1, new)
    assert (found.line, found.is_intact) == (new.index("\teval( text )") + 1, True)


@settings(max_examples=200)
@given(st.lists(COMMON, min_size=1, max_size=15), st.lists(COMMON, max_size=15))
def test_a_place_is_in_the_file_and_no_two_lines_share_an_intact_one(old, new):
    places = [place(old, line, new) for line in range(1, len(old) + 1)]
    for row, found in zip(old, places, strict=True):
        assert found.line in range(1, len(new) + 1) if new else found.line is None
        assert set(found.lines) <= set(range(1, len(new) + 1))
        assert not found.is_intact or new[found.line - 1] == row
    intact = [found.line for found in places if found.is_intact]
    assert len(set(intact)) == len(intact)


@settings(max_examples=200)
@given(st.lists(st.lists(COMMON.filter(bool), max_size=4), min_size=1, max_size=5), st.data())
def test_common_lines_follow_their_function_when_functions_change_places(bodies, data):
    old = [
        [(f"def f{n}():", n, 0), *((row, n, at) for at, row in enumerate(body, 1))]
        for n, body in enumerate(bodies)
    ]
    before, after = (
        [row for block in blocks for row in block]
        for blocks in (old, data.draw(st.permutations(old)))
    )
    texts = [row[0] for row in before], [row[0] for row in after]
    for line, row in enumerate(before, 1):
        assert place(texts[0], line, texts[1]).line == after.index(row) + 1


def test_a_rewritten_line_gives_the_lines_that_replaced_it():
    found = place(["a", "b", "c"], 2, ["new", "a", "b1", "b2", "c"])
    assert (found.lines, found.line, found.is_intact) == (range(3, 5), 3, False)
