"""However the model's text is cut into pieces."""

import re

from hypothesis import given
from hypothesis import strategies as st

from bob_tui.cli.lines.printer import Printer

WORDS = ["a", "word", "ü", "你" * 50, " ", "\n", "Your answer:"]
CODES = ["\x1b", "[2J", "]0;", "\x07", "\x9b", "\r", "\x08", "\u2028", "\u202e", "\ud83d"]


def streamed(capfd, pieces):
    printer = Printer()
    for piece in pieces:
        printer.stream("BOB:", piece)
    printer.end_stream("BOB:")
    return capfd.readouterr().out


@given(pieces=st.lists(st.sampled_from(WORDS)))
def test_every_word_arrives(capfd, pieces):
    assert streamed(capfd, pieces).split()[1:] == "".join(pieces).split()


@given(pieces=st.lists(st.sampled_from(WORDS + CODES)))
def test_no_code_gets_through_and_no_line_can_pass_for_bobs_own(capfd, pieces):
    text = streamed(capfd, pieces)
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u202e]", text)
    assert all(line.startswith("  ") for line in text.split("\n")[1:-1])
