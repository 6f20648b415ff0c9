import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core.sanitise import clean, mask, one_line, reveal

HARMFUL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
hostile = st.text(st.sampled_from("\x1b[]0;1m\x07\\\x9b\x9d\r\n\u202e\ud83d\udc80aP"))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\x1b[2J\x1b[Hb", "ab"),
        ("a\x1b]0;title\x07b", "ab"),
        ("a\x1b]52;c;aGk=\x1b\\b", "ab"),
        ("a\x9b31mb", "ab"),
        ("a\x1b]never closed\nnext", "anever closed\nnext"),
        ("a\r\nb\rc\td", "a\nb\nc\td"),
        ("list[int] [/tmp/x] ä 你好 👩‍💻", "list[int] [/tmp/x] ä 你好 👩‍💻"),
    ],
)
def test_clean_drops_controls_and_keeps_text(text, shown):
    assert clean(text) == shown


def test_colour_can_be_kept():
    assert clean("\x1b[31mred\x1b[0m\x1b[2J", keep_colour=True) == "\x1b[31mred\x1b[0m"


def test_reveal_spells_out_what_could_mislead():
    assert reveal("ls\r\x1b[2Krm \u202e\u200b\udcfc") == "ls␍␛[2Krm ‹U+202E›‹U+200B›‹FC›"


@given(hostile)
def test_nothing_harmful_is_left(text):
    assert not HARMFUL.search(clean(text) + reveal(text) + mask(text) + one_line(text))
    assert len(mask(text)) == len(text)
