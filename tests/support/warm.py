"""Starts BOB by forking a process that has its modules loaded already.

Loading them is most of what a short test costs. Tests of the start itself run `BOB`.
"""

import atexit
import dataclasses
import gc
import importlib
import json
import os
import pkgutil
import re
import select
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from tests.support.waiting import LIMIT_SECONDS

from_cold = True
"""The tests turn this off. Benchmarks, which share their terminal, measure a real start."""

BOB = [sys.executable, "-m", "bob_tui"]
# Python or a library reads these as it loads, so a fork would not see a test's own.
_READ_ONCE = ("PYTHON", "LANG", "LC_", "TEXTUAL", "ESCDELAY", "TZ")
_READ_LATER = ("PYTHON_KEYRING_BACKEND", "TEXTUAL_SNAPSHOT_TEMPDIR")
_AT_LOADING = {"LANG": "C.UTF-8"}
_LEFT_OUT = re.compile(r"__main__|python_server|integrations\.|mcp_server|cli\.mcp")


def suits(env):
    names = {name for name in env if name.startswith(_READ_ONCE)}.difference(_READ_LATER)
    is_usual = {name: env[name] for name in names} == _AT_LOADING
    return is_usual and not from_cold and sys.platform == "linux"  # see `waiter.fork` for macOS


def start_bob(*arguments, env=None, **options):
    """As `subprocess.Popen`, of which only the streams and `cwd` count."""
    start = Forked if suits(env := env or os.environ) else subprocess.Popen
    return start([*BOB, *arguments], env=env, **options)


def run_bob(*arguments, piped="", timeout=LIMIT_SECONDS, **options):
    """As `subprocess.run`. The output is text if `piped` is."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    encoding = "utf-8" if isinstance(piped, str) else None
    with start_bob(*arguments, encoding=encoding, **pipes, **options) as process:
        try:
            output = process.communicate(piped, timeout)
        finally:
            process.kill()
    return subprocess.CompletedProcess(arguments, process.returncode, *output)


class Forked(subprocess.Popen):
    """With `start_new_session`, its stdin becomes its terminal and all three of its streams."""

    def _execute_child(self, command, *details):
        (cwd, env), pipes, takes_terminal = details[4:6], details[9:15], details[20]
        given = (pipes[0], pipes[3], pipes[5])
        streams = [own if stream == -1 else stream for own, stream in enumerate(given)]
        job = [command[len(BOB) :], cwd or Path.cwd(), dict(env), takes_terminal]
        self._line, far = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with far:
            message = json.dumps(job, default=str).encode()
            socket.send_fds(_server(), [message], [far.fileno(), *streams])
        self._close_pipe_fds(*pipes)
        self.pid = int(self._line.recv(100))

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def wait(self, timeout=None):
        if self.returncode is None:
            if not select.select([self._line], [], [], timeout and max(timeout, 0))[0]:
                raise subprocess.TimeoutExpired(self.args, timeout)
            with self._line:
                self.returncode = int(self._line.recv(100))
        return self.returncode


@cache
def _server():
    near, far = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with far:
        command = [sys.executable, "-P", __file__, str(far.fileno())]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "pass_fds": [far.fileno()]}
        server = subprocess.Popen(command, env=_AT_LOADING, process_group=0, **pipes)
    atexit.register(lambda: (near.close(), server.communicate()))
    return near


def load_modules():
    from pydantic import BaseModel

    import bob_tui
    from bob_tui.cli.main import _tune_python

    _tune_python()
    for module in pkgutil.walk_packages(bob_tui.__path__, "bob_tui."):
        if not _LEFT_OUT.search(module.name):
            for item in vars(importlib.import_module(module.name)).values():
                # BOB completes both kinds of class on their first use.
                if isinstance(item, type) and item.__module__ == module.name:
                    dataclasses.is_dataclass(item)
                    if issubclass(item, BaseModel):
                        item.model_rebuild()
    gc.freeze()


def _await_job(jobs):
    """Returns only in a child that is to be BOB."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        job, descriptors, _, _ = socket.recv_fds(jobs, 1 << 17, 4)
        if not job:
            os._exit(0)
        if not os.fork():
            jobs.close()
            _fork_and_report(*descriptors)
            return json.loads(job)
        for descriptor in descriptors:
            os.close(descriptor)


def _fork_and_report(line, *streams):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    pid = os.fork()
    for number, stream in enumerate(streams):
        if not pid:
            os.dup2(stream, number)
        os.close(stream)
    if pid:
        with suppress(OSError):  # the test may have ended
            os.write(line, b"%d" % pid)
            os.write(line, b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        os._exit(0)
    os.close(line)


def _main():
    load_modules()
    jobs = socket.socket(fileno=int(sys.argv[1]))
    sys.argv[1:], folder, env, takes_terminal = _await_job(jobs)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if takes_terminal:
        os.login_tty(0)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    importlib.import_module("bob_tui.__main__")


if __name__ == "__main__":
    _main()
