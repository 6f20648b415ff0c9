import pytest

from bob_tui.core.permissions.trust import record_trust, recorded_trust
from bob_tui.core.settings.folders import Folders
from tests.support.terminal import Terminal


@pytest.fixture
def start(workspace, configure):
    opened = []

    def start(*arguments, size=(80, 24), ready="· Local", is_new_folder=False):
        if not is_new_folder and recorded_trust(Folders.locate(), workspace) is None:
            record_trust(Folders.locate(), workspace, trusted=False)
        opened.append(Terminal(workspace, *arguments, size=size))
        opened[-1].see(ready)
        return opened[-1]

    yield start
    for terminal in opened:
        terminal.close()


@pytest.fixture
def config(home, configure):
    return home / "bob/config.toml"
