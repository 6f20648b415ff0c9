import threading

import pytest

from bob_tui.core.mcp_server.tools import Toolbox
from bob_tui.core.settings.folders import Folders
from bob_tui.core.settings.model import Settings
from bob_tui.core.workspace.paths import Workspace
from tests.support.repository import write


class Served:
    """The tools without the protocol, which takes a second to start."""

    def __init__(self, root, output, settings):
        self.toolbox = Toolbox(Workspace(root, Folders.locate(), output), settings)

    def __call__(self, tool, /, **arguments):
        return self.toolbox.call(f"mc_{tool}", arguments, threading.Event()).text

    def run(self, command, **arguments):
        return self("run_command", command=command, **arguments)

    def output(self, command, **arguments):
        told = self.run(command, **arguments)
        assert told.endswith("[exit code 0]"), told
        return told.removesuffix("[exit code 0]")

    def refusal(self, command, **arguments):
        told = self.run(command, **arguments)
        assert told.startswith("Refused: "), told
        return told


@pytest.fixture
def served(home, workspace, monkeypatch):
    opened = []

    def served(root=workspace, terminal=None, **mcp):
        settings = Settings(mcp=mcp, terminal=terminal or {})
        opened.append(Served(root, home.parent / "output", settings))
        return opened[-1]

    yield served
    for server in opened:
        server.toolbox.close()


@pytest.fixture
def shop(home, workspace):
    """All that a client must not see holds the word PRIVATE."""
    write(home, {"outside/notes.txt": "PRIVATE outside\n"})
    files = {"a.txt": "one\ntwo\n", "src/app.py": "route('/api/items')\n", "names": "../outside"}
    write(workspace, files | {".env": "PRIVATE=1\n", "conf/site.pem": "PRIVATE key\n"})
    write(workspace, {".bobignore": "drafts/\n", "drafts/plan.md": "PRIVATE plan\n"})
    (workspace / "door").symlink_to(home / "outside")
    (workspace / "alias").symlink_to(".env")
    return workspace
