import subprocess
from datetime import date

import pytest

from bob_tui.core.memory import names
from bob_tui.core.memory.folder import MemoryFolder
from bob_tui.core.settings.folders import Folders
from bob_tui.core.settings.model import Settings
from bob_tui.core.workspace.paths import Workspace


@pytest.fixture(autouse=True)
def set_day(monkeypatch):
    def set_day(day):
        monkeypatch.setattr(names, "today", lambda: date(2030, 5, day))

    set_day(20)
    return set_day


@pytest.fixture
def put(workspace):
    def put(name, content="text\n"):
        path = workspace / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return put


@pytest.fixture
def told():
    return []


@pytest.fixture
def open_folder(workspace, told):
    """Each call stands for another BOB."""

    def open_folder(**memory):
        settings = Settings(memory=memory)
        space = Workspace(workspace, Folders.locate(), workspace.parent / "output")
        return MemoryFolder(space, lambda: settings, lambda: True, lambda _, t: told.append(t))

    return open_folder


@pytest.fixture
def git(workspace):
    def git(*arguments):
        command = ["git", *arguments]
        return subprocess.run(
            command, cwd=workspace, check=True, capture_output=True, text=True
        ).stdout

    git("init", "-q")
    return git
