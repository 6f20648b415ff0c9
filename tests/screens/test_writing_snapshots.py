"""The draft's pickers and the queue, at a small and a large size."""

from dataclasses import replace

import pytest
from textual.events import Paste

from bob_tui.core import events
from bob_tui.core.draft_queries import FindFiles, FoundFiles, RecallPrompts
from bob_tui.core.drafts.index import FileIndex
from bob_tui.core.drafts.listing import tabulate
from bob_tui.core.library_queries import ListLibrary, Loaded, Offered
from bob_tui.core.state import QueuedPrompt
from tests.screens.test_snapshots import BUSY, OPENING, STATUS, Recording
from tests.support.headless import at_both_sizes, looks_as_before, new_app

PATHS = (
    *(
        "cart/",
        "cart/total.py",
        "tests/test_total.py",
        "docs/totals and tax.md",
        "docs/合計/total.md",
    ),
    "web/" + "storefront/checkout/components/" * 3 + "TotalRow.tsx",
)
LIBRARY = Loaded(
    commands=(Offered("release", "Tag a version and write its notes", "release.md", "<version>"),),
    skills=(
        Offered("pdf-forms", "Fills in PDF forms [AcroForm]. " + "Use it for invoices. " * 6, "a"),
        Offered("migrations", "Writes and checks database migrations", "b"),
    ),
)
PROMPTS = ("Why is the tax rounded twice?", "/mode ask", "Add a test for tax\non vouchers")
QUEUE = (
    QueuedPrompt(0, "use Decimal, not float", after_turn=False),
    QueuedPrompt(1, "then update the changelog\nand the version", after_turn=True),
    QueuedPrompt(2, "!pytest -q", after_turn=True),
    QueuedPrompt(3, "explain the change to me as you would to a customer " * 3, after_turn=True),
    QueuedPrompt(4, "commit it", after_turn=True),
)
IDLE, QUEUED = events.Snapshot(STATUS, OPENING), events.Snapshot(BUSY, OPENING, queue=QUEUE)
SCENES = {
    "files": (IDLE, [("Look at @tot",)]),
    "commands": (IDLE, [("/re",)]),
    "skills": (IDLE, ["$"]),
    "shell": (IDLE, [("!git log",)]),
    "history": (IDLE, ["ctrl+r", ("tax",)]),
    "paste": (IDLE, [("Why? ",), Paste("Traceback\n" * 40)]),
    "queue": (QUEUED, [("my draft",), "up", "up"]),
    "queue-editing": (QUEUED, ["up", "enter"]),
    "queue-paused": (replace(QUEUED, status=STATUS, queue=QUEUE[:2]), []),
}


class Writing(Recording):
    def send(self, command):
        pass

    async def query(self, request):
        match request:
            case FindFiles(letters):
                return FoundFiles(tuple(FileIndex(tabulate(PATHS)).find(letters)))
            case ListLibrary():
                return LIBRARY
            case RecallPrompts():
                return PROMPTS


@at_both_sizes
@pytest.mark.parametrize("scene", SCENES)
def test_writing(snap_compare, scene, size):
    snapshot, steps = SCENES[scene]
    assert looks_as_before(snap_compare, new_app(Writing([snapshot])), steps, size)
