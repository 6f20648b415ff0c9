import pytest

from bob_tui.core.library.keeper import Library
from bob_tui.core.settings.folders import Folders
from bob_tui.core.workspace.paths import Workspace


class Shelves:
    """A library with real files, and what it has told the user."""

    def __init__(self, workspace):
        self.trusted, self.window, self.told = True, 128_000, []
        self.space = Workspace(workspace, Folders.locate(), workspace.parent / "output")
        self.library = Library(
            self.space, lambda: self.trusted, lambda: self.window, lambda *n: self.told.append(n)
        )

    def loaded(self):
        self.library.load()
        return self.library

    @property
    def warnings(self):
        return [text for level, text in self.told if level == "warning"]


@pytest.fixture
def shelves(workspace):
    return Shelves(workspace)


@pytest.fixture
def put(workspace):
    """Write a file, named from the workspace or from ~."""

    def write(name, content):
        path = workspace.parent / name[2:] if name.startswith("~/") else workspace / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def skill(put):
    def write(folder, description="For PDFs", body="Run the script.", more=""):
        return put(f"{folder}/SKILL.md", f"---\ndescription: {description}\n{more}---\n{body}\n")

    return write
