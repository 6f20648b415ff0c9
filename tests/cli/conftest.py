import subprocess

import pytest

from tests.support.instances import chat
from tests.support.terminal import BOB
from tests.support.waiting import LIMIT_SECONDS

__all__ = ["chat"]


@pytest.fixture
def cli(workspace, configure):
    def run(*arguments, piped=""):
        options = {"capture_output": True, "encoding": "utf-8", "timeout": LIMIT_SECONDS}
        return subprocess.run([*BOB, *arguments], cwd=workspace, input=piped, **options)

    return run


@pytest.fixture
def spawn(workspace, configure):
    started = []

    def spawn(*arguments, stdin=subprocess.DEVNULL):
        pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen([*BOB, *arguments], cwd=workspace, text=True, **pipes))
        return started[-1]

    yield spawn
    for process in started:
        with process:
            process.kill()
