"""Characters on their way to the terminal and from it."""

import ast
import random
import re
from pathlib import Path

import pytest
from rich.cells import cell_len
from wcwidth import wcwidth

import bob_tui
from bob_tui.cli.characters import fit
from bob_tui.cli.keyboard import Keyboard

PIECES = ["a", " ", "ü", "u\u0308", "漢", "✓", "╭", "“", "👍", "👍🏽", "❤️", "👩‍💻", "🏳️‍🌈", "1️⃣", "€"]


@pytest.mark.parametrize("encoding", ["utf-8", "ascii", "latin-1"])
def test_a_terminal_that_measures_by_character_gets_the_width_that_was_planned(encoding):
    chance = random.Random(7)
    for _ in range(300):
        text = "".join(chance.choices(PIECES, k=8))
        sent = fit(f"\x1b[1m{text}\x1b[0m", encoding, has_symbols=encoding == "utf-8")
        seen = re.sub(r"\x1b\[\d+m", "", sent.encode(encoding).decode(encoding))
        assert sum(map(wcwidth, seen)) == cell_len(text), text
        assert not re.search("[\u200d\ufe0f\U0001f3fd]", seen)


@pytest.mark.parametrize(
    ("text", "encoding", "sent"),
    [
        ("╭─ ✓ Grüße 漢", "latin-1", "+- + Grüße ??"),
        ("u\u0308", "latin-1", "ü"),
        ("👩\x1b[0m\u200d💻!", "utf-8", "👩\x1b[0m!"),
        ("\x1b[0m\u0301", "utf-8", "\x1b[0m\u0301"),
        ("“ü", "ascii", '\x1b[4m"\x1b[24m\x1b[4mu\x1b[24m'),
    ],
)
def test_stand_ins(text, encoding, sent):
    assert fit(text, encoding, has_symbols=False) == sent


def test_each_symbol_of_the_screens_has_a_stand_in():
    package = Path(bob_tui.__file__).parent
    files = [*package.glob("screens/**/*.py"), *package.glob("widgets/**/*.py")]
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_text())))
    texts = (node.value for node in nodes if isinstance(node, ast.Constant))
    symbols = {c for text in texts if isinstance(text, str) for c in text if c.isprintable()}
    assert "✓" in symbols
    assert {c for c in symbols if fit(c, "ascii", has_symbols=False) == "?"} <= {"?", "␍"}


@pytest.mark.parametrize("end", ["\x07", "\x1b\\"])
def test_answers_are_taken_out_wherever_they_are_cut(end):
    sent = f"bü\x1b]11;rgb:ffff/f0f0/0{end}c\x1b[?62;22c\x1b[Ad".encode()
    for cut in range(1, len(sent)):
        answers = []
        keyboard = Keyboard("utf-8", answers.append)
        keyboard.awaits_answer = True
        assert keyboard.take(sent[:cut]) + keyboard.take(sent[cut:]) == "büc\x1b[Ad"
        assert [answer and answer.hex for answer in answers] == ["#FFF000", None]


def test_a_key_that_begins_like_an_answer_comes_through():
    keyboard = Keyboard("utf-8", print)
    keyboard.awaits_answer = True
    assert (keyboard.take(b"\x1b"), keyboard.take(b"")) == ("", "\x1b")
    assert keyboard.take(b"\x1b]") + keyboard.take(b"x") == "\x1b]x"
