import threading

import pytest

from bob_tui.core.reviews import ReviewRequest, Skipped
from bob_tui.core.settings.folders import Folders
from bob_tui.core.sources.scope import select
from bob_tui.core.sources.screen import Screen
from bob_tui.core.workspace.paths import Workspace


class Chosen:
    def __init__(self, selection):
        self.selection = selection
        sources = list(selection.documents())
        self.skipped = {each.path: each.reason for each in sources if isinstance(each, Skipped)}
        self.files = {each.path: each for each in sources if not isinstance(each, Skipped)}


@pytest.fixture
def choose(workspace):
    def choose(mode="", *paths, root=workspace, **refs):
        folders = Folders.locate()
        screen = Screen(Workspace(root, folders, folders.data / "output"), ".bob")
        return Chosen(select(screen, ReviewRequest(mode, paths, **refs), threading.Event()))

    return choose
