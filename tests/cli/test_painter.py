"""Whatever the painter leaves out, a terminal emulator ends up with the right screen."""

import random

import pyte
import pytest
from rich.cells import cell_len, set_cell_size

from bob_tui.cli.capabilities import erases_in_colour
from bob_tui.cli.painter import Painter, Pen
from tests.support.model import call, says
from tests.support.terminal import ENTER, ctrl

WIDTH, HEIGHT = 40, 12
PENS = [
    Pen(),
    Pen("", "31"),
    Pen("", "32", "44"),
    Pen("", "", "44"),
    Pen("1", "33", "45"),
    Pen("4", "31"),
    Pen("1;7"),
]
WORDS = ["a", "token ", " ", " " * 14, "日本語", "e\u0301", "ü", "│", "x" * 9, "🙂"]


class Emulator:
    def __init__(self):
        self.screen = pyte.Screen(WIDTH, HEIGHT)
        self.feed = pyte.Stream(self.screen).feed
        self.feed("\x1b[?7l")


def looks(screen):
    """The ink of a bare blank cannot be seen."""
    cells = (screen.buffer[y][x] for y in range(screen.lines) for x in range(screen.columns))
    return [(" ", c.bg) if c.data == " " and not (c.underscore or c.reverse) else c for c in cells]


def random_row(rng, width=WIDTH):
    runs, room = [], width
    while room:
        text = "".join(rng.choices(WORDS, k=rng.randint(1, 3)))
        text = set_cell_size(text, room) if cell_len(text) > room else text
        runs.append((text, rng.choice(PENS)))
        room -= cell_len(text)
    return runs


def painted_in_full(rows):
    emulator = Emulator()
    for y, runs in enumerate(rows):
        emulator.feed(f"\x1b[{y + 1}H")
        for text, pen in runs:
            emulator.feed(f"\x1b[0;{';'.join(filter(None, pen)) or 0}m{text}")
    return looks(emulator.screen)


def paint(painter, rows):
    for y, runs in enumerate(rows):
        painter.put(0, y, runs)
    return painter.flush()


@pytest.fixture
def painter():
    painter = Painter(can_erase=True)
    painter.resize(WIDTH, HEIGHT)
    return painter


def numbered(start):
    return [[(f"line {n}".ljust(WIDTH), PENS[2])] for n in range(start, start + HEIGHT)]


@pytest.mark.parametrize("can_erase", [True, False])
@pytest.mark.parametrize("seed", range(20))
@pytest.mark.slow
def test_any_run_of_changes_gives_the_screen_of_a_full_paint(seed, can_erase):
    rng, emulator, painter = random.Random(seed), Emulator(), Painter(can_erase=can_erase)
    painter.resize(WIDTH, HEIGHT)
    halves = [[random_row(rng, size) for _ in range(HEIGHT)] for size in (28, WIDTH - 28)]
    for _ in range(20):
        top, end, lines = rng.randrange(3), rng.randrange(9, HEIGHT + 1), rng.randint(-4, 4)
        region, fresh = halves[0][top:end], [random_row(rng, 28) for _ in range(abs(lines))]
        halves[0][top:end] = region[lines:] + fresh if lines >= 0 else fresh + region[:lines]
        halves[1][rng.randrange(HEIGHT)] = random_row(rng, WIDTH - 28)
        rows = [left + right for left, right in zip(*halves, strict=True)]
        output = paint(painter, rows)
        emulator.feed(output)
        assert looks(emulator.screen) == painted_in_full(rows)
        assert emulator.screen.margins in (None, (0, HEIGHT - 1))
        assert can_erase or not ("\x1b[K" in output or "X" in output)


@pytest.mark.parametrize("lines", [2, -2])
def test_rows_that_have_moved_are_not_sent_again(painter, lines):
    paint(painter, numbered(20))
    output = paint(painter, numbered(20 + lines))
    assert output.count("line") == 2
    assert "  " not in output


def test_a_typed_letter_is_all_that_is_sent(painter):
    paint(painter, numbered(0))
    painter.put(0, 3, [("line 3!".ljust(WIDTH), PENS[2])])
    assert painter.flush() == "\x1b[4;7H\x1b[32;44m!\x1b[0m"
    assert paint(painter, []) == ""


def test_what_another_program_wrote_is_painted_over(painter):
    emulator = Emulator()
    emulator.feed(paint(painter, numbered(0)) + "\x1b[5HBroadcast message from root")
    painter.forget()
    emulator.feed(painter.flush())
    assert looks(emulator.screen) == painted_in_full(numbered(0))


def test_an_accent_in_a_style_of_its_own_stays_on_its_letter(painter):
    assert "e\u0301" in paint(painter, [[("e", PENS[1]), ("\u0301f", PENS[0])]])


@pytest.mark.parametrize(
    ("variables", "erases"),
    [
        ({"TERM": "xterm-256color"}, True),
        ({"TERM": "xterm-256color", "STY": "1.pts"}, False),
        ({"TERM": "screen.xterm-256color"}, False),
        ({"TERM": "screen-256color-bce"}, True),
        ({"TERM": "screen", "TMUX": "/tmp/tmux"}, True),
        ({"TERM": "vt220"}, False),
    ],
)
def test_blanks_are_padded_where_erasing_would_lose_the_background(monkeypatch, variables, erases):
    for name in ("STY", "TMUX"):
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert erases_in_colour() == erases


def test_the_app_after_streams_panes_and_scrolling_looks_as_it_does_painted_afresh(chat, model):
    part = "## Part {0}\n\nSome **words** 日本語 {0}.\n\n```python\nx = {0}\n```\n\n"
    todos = call("manage_todo_list", todos=[{"title": "Look", "status": "completed"}])
    model.script(says(todos), says("".join(map(part.format, range(30))) + "The end."))
    terminal = chat(COLORTERM="truecolor")
    terminal.resize(120, 30)
    terminal.press("go", ENTER)
    terminal.see("The end.", "Todos")
    terminal.see_no("interrupt")
    for wheel, shown in [(64, "Part 24"), (64, "Part 23"), (65, "Part 28")]:
        while shown not in terminal.text:
            before = terminal.text
            terminal.press(f"\x1b[<{wheel};5;5M")
            terminal.until(lambda before=before: terminal.text != before)
    terminal.press("z")
    terminal.see("› z")
    assert b"\x1bM" in terminal.output
    scrolled = looks(terminal.screen)
    terminal.screen.reset()
    terminal.screen.reset_mode(pyte.modes.DECAWM)
    terminal.press(ctrl("l"))
    terminal.until(lambda: looks(terminal.screen) == scrolled)
