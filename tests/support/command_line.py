"""BOB's command line in the test's own process, for all that needs no signal and no terminal."""

import os
import signal
import sys
from contextlib import ExitStack, contextmanager
from subprocess import CompletedProcess

import pytest

from bob_tui.cli.main import main
from bob_tui.core import redaction
from bob_tui.core.logs import log


@contextmanager
def kept_from_pytest(number):
    """If BOB does not take this signal, the test fails, where the whole run would end."""

    def miss(*_):
        pytest.fail(f"BOB did not take {signal.strsignal(number)}")

    earlier = signal.signal(number, miss)
    try:
        yield
        assert signal.getsignal(number) is miss
    finally:
        signal.signal(number, earlier)


@pytest.fixture
def cli(workspace, configure, capfd, monkeypatch, tmp_path):
    """Each run begins as a new process does: with no key seen, and no log open."""
    monkeypatch.chdir(workspace)

    def run(*arguments, piped=""):
        (tmp_path / "piped").write_bytes(piped if isinstance(piped, bytes) else piped.encode())
        capfd.readouterr()
        with ExitStack() as undo, (tmp_path / "piped").open() as stdin:
            patch = undo.enter_context(pytest.MonkeyPatch.context())
            undo.callback(signal.signal, signal.SIGINT, signal.getsignal(signal.SIGINT))
            undo.callback(os.close, earlier := os.dup(0))
            undo.callback(os.dup2, earlier, 0)
            os.dup2(stdin.fileno(), 0)
            patch.setattr(sys, "stdin", stdin)
            patch.setattr(redaction, "_keys", ())
            patch.setattr(log, "handlers", list(log.handlers))
            undo.callback(log.setLevel, log.level)
            undo.callback(lambda: [handler.close() for handler in log.handlers])
            try:
                code = main(list(arguments))
            except SystemExit as stop:
                code = stop.code
        return CompletedProcess(arguments, code, *capfd.readouterr())

    return run
