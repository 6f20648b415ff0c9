import pytest

from tests.support.terminal import Terminal


@pytest.fixture
def start(workspace, configure):
    opened = []

    def start(*arguments, size=(80, 24), ready="· Local"):
        opened.append(Terminal(workspace, *arguments, size=size))
        opened[-1].see(ready)
        return opened[-1]

    yield start
    for terminal in opened:
        terminal.close()


@pytest.fixture
def config(home, configure):
    return home / "bob/config.toml"
