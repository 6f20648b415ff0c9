import json
import os
import sys
import termios

import pytest

from tests.support import terminal
from tests.support.terminal import ENTER, ctrl
from tests.support.waiting import is_gone, pid_in, wait_until

# On a thread, and deaf to a hang-up, as in the app.
HOST = """
import concurrent.futures, json, os, signal, sys, termios
from bob_tui.screens.relay import run_attended

signal.signal(signal.SIGHUP, signal.SIG_IGN)
modes = termios.tcgetattr(0)
with concurrent.futures.ThreadPoolExecutor() as threads:
    result = threads.submit(run_attended, sys.argv[1:]).result()
with open("result", "w") as file:
    json.dump(result, file)
sys.exit(os.isatty(0) and termios.tcgetattr(0) != modes)
"""


@pytest.fixture
def attend(workspace, monkeypatch):
    monkeypatch.setattr(terminal, "BOB", [sys.executable, "-c", HOST])
    opened = []

    def start(command, program="bash"):
        opened.append(terminal.Terminal(workspace, program, "-c", command, size=(91, 17)))
        return opened[-1]

    yield start
    for screen in opened:
        screen.close()


@pytest.fixture
def result(workspace):
    def read(screen):
        assert screen.exit_code() == 0, screen.text
        return tuple(json.loads((workspace / "result").read_text()))

    return read


def test_a_password_is_passed_on_but_never_shown_or_kept(attend, result):
    screen = attend("read -sp Password: word </dev/tty; echo ${#word}; read name; exit 3")
    screen.see("Password:")
    screen.press("hush", ENTER)
    screen.see("Password:4")
    screen.press("Ada", ENTER)
    assert result(screen) == (3, "Password:4\r\nAda\r\n")
    assert b"hush" not in screen.output


def test_ctrl_c_reaches_only_the_command(attend, result):
    screen = attend("echo ready; read x")
    screen.see("ready")
    assert not termios.tcgetattr(screen.fd)[3] & termios.ISIG
    screen.press(ctrl("c"))
    assert result(screen)[0] == 130


def test_the_size_follows_the_real_terminal(attend, result):
    screen = attend('stty size; until [ "$(stty size)" = "30 100" ]; do sleep 0.01; done')
    screen.see("17 91")
    screen.resize(100, 30)
    assert result(screen)[0] == 0


def test_a_child_that_keeps_writing_does_not_hold_it_up(attend, result):
    code, output = result(attend("trap '' HUP; echo last; yes $'\\a' & exit 2"))
    assert (code, output[:4]) == (2, "last")


def test_only_the_last_megabyte_is_kept(attend, result, monkeypatch):
    screen = attend("head -c 1500000 /dev/zero; echo end")
    monkeypatch.setattr("pyte.ByteStream.feed", lambda *_: None)  # too slow for a flood
    _, output = result(screen)
    assert (len(output), output[-5:]) == (2**20, "end\r\n")


def test_a_pipeline_ends_quietly(attend, result):
    assert result(attend("yes | head -1")) == (0, "y\r\n")


def test_a_missing_program_is_named(attend, result):
    assert result(attend("", "nowhere")) == (127, "nowhere: No such file or directory\r\n")


def test_the_command_ends_when_the_real_terminal_goes(attend, result, workspace):
    screen = attend("trap '' HUP; echo $$ > pid; sleep 300")
    pid = wait_until(lambda: pid_in(workspace / "pid"))
    with open(os.devnull) as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), screen.fd)
    assert result(screen)[0] == 137
    assert is_gone(pid)
