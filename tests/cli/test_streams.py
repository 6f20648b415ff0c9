"""Standard streams that are closed, full or no longer read, and a system that BOB cannot use."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from bob_tui.cli.streams import write_all
from tests.support.command_line import cli
from tests.support.model import call, says
from tests.support.terminal import BOB
from tests.support.waiting import LIMIT_SECONDS, is_gone, pid_in, wait_until

__all__ = ["cli"]

# macOS has no /dev/full, and a file that is open only for reading fails as well.
FULL = ">/dev/full" if Path("/dev/full").exists() else "</dev/null"
ON_WINDOWS = """
import os, sys
sys.modules |= dict.fromkeys(["fcntl", "termios", "tty", "pty", "pwd", "grp", "resource"])
import _signal
del os.fork, os.uname, os.setsid, os.geteuid, _signal.SIGHUP, _signal.SIGTSTP, _signal.SIGQUIT
sys.platform = "win32"
import bob_tui.__main__
"""


def in_shell(script, *arguments, **options):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(["sh", "-c", script, "sh", *BOB, *arguments], **pipes | options)


def outcome(process):
    output, errors = process.communicate(timeout=LIMIT_SECONDS)
    return process.returncode, output or b"", errors


@pytest.mark.parametrize("redirection", [">&-", f"1{FULL}"], ids=["closed", "full"])
def test_a_result_that_cannot_be_written_is_one_sentence(redirection):
    code, _, errors = outcome(in_shell(f'"$@" {redirection}', "--version"))
    assert (code, errors.count(b"\n")) == (1, 1)
    assert errors.startswith(b"The output cannot be written (")


def test_a_reader_that_has_gone_fails_quietly_even_where_the_writer_passes_over_it():
    reading, writing = os.pipe()
    os.close(reading)
    assert outcome(in_shell('"$@"', "--help", stdout=writing)) == (1, b"", b"")
    os.close(writing)


@pytest.mark.parametrize("redirection", ["2>&- <&-", f"2{FULL}"], ids=["closed", "full"])
def test_a_remark_that_cannot_be_written_changes_neither_stdout_nor_the_exit_code(redirection):
    assert outcome(in_shell(f'"$@" {redirection}', "instances", "stop", "x")) == (2, b"", b"")


def test_an_output_that_does_not_block_is_waited_for():
    with subprocess.Popen(["wc", "-c"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader:
        os.set_blocking(reader.stdin.fileno(), False)
        write_all(reader.stdin.fileno(), bytes(3_000_000))
        assert int(reader.communicate()[0]) == 3_000_000


def test_under_nohup_a_run_has_no_input_and_outlasts_a_hang_up(configure, model, workspace):
    model.script(says("Still ", hold := model.hold(), "here."))
    process = in_shell('trap "" HUP; exec "$@" 0>/dev/null', "run", "go", cwd=workspace)
    wait_until(lambda: model.requests or process.poll())
    process.send_signal(signal.SIGHUP)
    hold.set()
    assert outcome(process) == (0, b"Still here.\n", b"")


def test_a_run_whose_reader_leaves_ends_its_commands_and_is_saved(cli, spawn, model, workspace):
    command = call("run_command", command="echo $$ > pid; sleep 300", background=True)
    model.script(says(command), says(hold := model.hold(), "Unread.", model.hold()))
    process = spawn("run", "--trust", "--auto-approve", "--format", "stream-json", "go")
    pid = wait_until(lambda: len(model.requests) == 2 and pid_in(workspace / "pid"))
    assert json.loads(process.stdout.readline())["type"] == "tool_use"
    process.stdout.close()
    hold.set()
    assert (process.wait(LIMIT_SECONDS), process.stderr.read(), is_gone(pid)) == (1, "", True)
    assert json.loads(cli("--list-tasks").stdout)["status"] == "paused"


def test_on_windows_it_says_to_use_wsl_before_it_needs_anything_of_unix():
    done = subprocess.run([sys.executable, "-c", ON_WINDOWS, "run", "go"], capture_output=True)
    assert (done.returncode, done.stdout) == (2, b"")
    assert done.stderr == b"BOB does not run on Windows itself; use it inside WSL.\n"
