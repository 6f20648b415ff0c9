import subprocess

import pytest

from tests.support.instances import chat
from tests.support.warm import run_bob, start_bob

__all__ = ["chat"]


@pytest.fixture
def cli(workspace, configure):
    def run(*arguments, piped=""):
        return run_bob(*arguments, cwd=workspace, piped=piped)

    return run


@pytest.fixture
def spawn(workspace, configure):
    started = []

    def spawn(*arguments, stdin=subprocess.DEVNULL):
        pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(start_bob(*arguments, cwd=workspace, text=True, **pipes))
        return started[-1]

    yield spawn
    for process in started:
        with process:
            process.kill()
