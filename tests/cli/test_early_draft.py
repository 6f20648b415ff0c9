"""Typing while Textual loads, in a real pseudo-terminal."""

import os
import sys

import pyte
import pytest

from bob_tui.cli.early_draft import PLACEHOLDER
from tests.support.model import says
from tests.support.terminal import BACKSPACE, ENTER, ESCAPE, ctrl, is_cooked, left_changed, paste

pytestmark = pytest.mark.slow

# Textual's import waits until the test opens a named pipe.
SLOW_DISK = """
import sys
class Gate:
    def find_spec(self, name, *_):
        if name == "textual":
            exec(open({gate!r}).read())
sys.meta_path.insert(0, Gate())
from bob_tui.cli.main import main
sys.exit(main())
"""


@pytest.fixture
def loading(chat, monkeypatch, tmp_path):
    """Opens a terminal, whose `go_on` lets the import run."""
    os.mkfifo(gate := tmp_path / "gate")
    program = [sys.executable, "-c", SLOW_DISK.format(gate=str(gate))]
    monkeypatch.setattr("tests.support.terminal.BOB", program)

    def loading(*arguments, **variables):
        terminal = chat(*arguments, ready=PLACEHOLDER, **variables)
        terminal.go_on = lambda code="": gate.write_text(code)
        return terminal

    return loading


@pytest.mark.parametrize(
    "arguments", [(), ("chat", "--trust"), ("--mode", "ask"), ("--instance-id", "new")]
)
def test_keys_show_at_once_and_all_reach_the_app(loading, model, arguments):
    model.script(says("Fine."))
    terminal = loading(*arguments)
    terminal.press("oops", ctrl("u"), "grüßx", BACKSPACE, " wrong", ctrl("w"), paste("日本"))
    terminal.see("› grüß 日本")
    terminal.press("\x1b[H", "> ", ENTER, "next")
    terminal.see("› next")
    terminal.go_on()
    terminal.see("Fine.", "› next")
    assert model.requests[0]["messages"][-1]["content"] == "> grüß 日本"


@pytest.mark.parametrize(
    ("keys", "shown"),
    [("/mdoe\r", "Did you mean /mode?"), ("/help\r", "Ctrl+J"), ("@no\t", "› @notes.md ")],
)
def test_keys_that_need_the_session_wait_for_it(loading, workspace, keys, shown):
    (workspace / "notes.md").touch()
    terminal = loading()
    terminal.press(keys)
    terminal.go_on()
    terminal.see(shown)


def test_an_enter_from_before_the_first_paint_sends(chat, model, monkeypatch):
    # BOB starts once a whole line waits in the terminal, which is still cooked.
    late = "import select; print('Go'); select.select([0], [], []); import bob_tui.__main__"
    monkeypatch.setattr("tests.support.terminal.BOB", [sys.executable, "-c", late])
    model.script(says("Fine."))
    terminal = chat(ready="Go")
    terminal.press("hello" + ENTER)
    terminal.see("Fine.")
    assert model.sent("user") == ["hello"]


def test_escape_and_a_later_f_are_not_alt_f(loading):
    terminal = loading()
    terminal.press("x")
    terminal.see("› x")
    terminal.press(ctrl("u"), ESCAPE)
    terminal.see(PLACEHOLDER)
    terminal.resize(80, 24)  # it is noticed only in a pause
    terminal.until(lambda: terminal.screen.display[20].endswith("╮"))
    assert terminal.text.count("╭") == 1
    terminal.press("fix")
    terminal.go_on()
    terminal.see("· Local", "› fix")


def test_the_draft_never_leaves_its_place_as_the_app_takes_over(loading):
    terminal = loading()
    terminal.press("steady")
    terminal.see("› steady")
    place, before = terminal.find("› steady"), len(terminal.output)
    box = terminal.screen.display[place[1] - 1 : place[1] + 2]
    terminal.go_on()
    terminal.see("· Local")
    assert terminal.screen.display[place[1] - 1 : place[1] + 2] == box
    assert b"\x1b[?1049" not in terminal.output[before:]

    screen = pyte.Screen(terminal.screen.columns, terminal.screen.lines)
    stream = pyte.ByteStream(screen)
    stream.feed(bytes(terminal.output[:before]))
    for piece in bytes(terminal.output[before:]).split(b"\x1b"):
        stream.feed(b"\x1b" + piece if piece and not piece.endswith(b"u") else b"")
        row = screen.buffer[place[1]]
        assert "".join(row[place[0] + x].data for x in range(8)) == "› steady"


@pytest.mark.parametrize("how", ["Ctrl+C", "SIGTERM", "fault", "quit"])
def test_any_end_gives_the_terminal_back(loading, how):
    terminal = loading()
    if how == "Ctrl+C":
        terminal.press("abc")
        terminal.press(ctrl("c"))
    elif how == "SIGTERM":
        terminal.process.terminate()
    elif how == "fault":
        terminal.go_on("raise ValueError('broken')")
    else:
        terminal.press(ctrl("q"))
        terminal.go_on()
    codes = {"Ctrl+C": 130, "SIGTERM": 130, "fault": 1, "quit": 0}
    assert terminal.exit_code() == codes[how]
    assert is_cooked(terminal)
    assert left_changed(terminal) == []
    assert (b"ValueError: broken" in terminal.output.rpartition(b"1049l")[2]) == (how == "fault")


def test_a_long_or_hostile_paste_stays_text_inside_the_box(loading):
    terminal = loading(LC_ALL="C")
    terminal.press(paste("x" * 300 + "\x1b]0;title\x07\x1b[2J\nend"))
    terminal.see("]0;title  [2J end")
    row = terminal.screen.display[terminal.find("end")[1]]
    assert row.startswith("| > xxx") and row.endswith(" |")
    assert terminal.output.isascii()
