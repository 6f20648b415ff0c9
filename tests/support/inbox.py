"""Findings for the screens, and a client that holds them in place of a session."""

import asyncio
from dataclasses import replace

from bob_tui.core import events
from bob_tui.core import review_queries as queries
from bob_tui.core.agent.courier import item_of
from bob_tui.core.errors import BobError
from bob_tui.core.integrations.backlog.connections import preview_item
from bob_tui.core.overviews import ChangedFile
from bob_tui.core.reviews import (
    SEVERITIES,
    BranchDiff,
    Finding,
    FindingCode,
    FindingsSummary,
    Inbox,
    Parcel,
    ReviewReport,
    ReviewSize,
)
from bob_tui.core.state import Status
from bob_tui.core.workspace.diffs import describe_change
from bob_tui.widgets.pager import Pager
from tests.support.waiting import until

ORDERS = '''\
"""Orders, as the shop stores them."""

import sqlite3

PAGE_SIZE = 50


def connect(path):
    return sqlite3.connect(path)


def page(rows, number):
    start = number * PAGE_SIZE
    return rows[start : start + PAGE_SIZE + 1]


def cancel(db, order_id):
    try:
        db.execute("DELETE FROM orders WHERE id = ?", (order_id,))
    except Exception:
        pass


def find(db, customer):
    query = f"SELECT * FROM orders WHERE customer = '{customer}'"
    return db.execute(query).fetchall()
'''
_OLD_ORDERS = ORDERS.replace('''f"SELECT * FROM orders WHERE customer = '{customer}'"''', "BY_NAME")
CHANGES = {
    change.path: change
    for change in (
        describe_change("README.md", "edit", "# Shop\n", "# The shop\n"),
        describe_change("shop/orders.py", "edit", _OLD_ORDERS, ORDERS),
        describe_change("shop/views.py", "create", "", "import orders\n\ndb = orders.connect(1)\n"),
    )
}
FINDINGS = (
    Finding(
        *("a1", "Architecture", "info", "shop/views.py", 3, "The view opens the database itself"),
        "Importing the module connects, so no test can give it another database.",
        is_stale=True,
    ),
    Finding(
        *("q1", "Code Quality", "error", "shop/orders.py", 14, "Each page has one row too many"),
        "The slice ends at start + PAGE_SIZE + 1, so the last row is also the next page's first.",
        "End it at start + PAGE_SIZE.",
    ),
    Finding("q2", "Code Quality", "warning", "shop/orders.py", None, "Nothing is ever committed"),
    Finding(
        *("q3", "Code Quality", "warning", "shop/orders.py", 20, "A failed delete is swallowed"),
        "The caller cannot tell that the order is still there.",
        status="dismissed",
        reason="Cancelling twice is allowed.",
    ),
    Finding(
        *("s1", "Security", "error", "shop/orders.py", 25, "SQL built from input"),
        "`customer` comes from the request and is put into the query as text, so a name with a "
        "quote in it can read every order.",
        "Use a parameter:\n```python\n"
        'db.execute("SELECT * FROM orders WHERE customer = ?", [customer])\n```',
    ),
    Finding("s2", "Security", "warning", "README.md", 1, "A password in the notes", status="fixed"),
)
STATUS = Status(task_id="t", workspace="~/shop", branch="main", profile="Local", trusted=True)


class Desk:
    """`held` keeps the replies to one kind of query back until `release` is set."""

    def __init__(self, findings=FINDINGS, *, branch="main", others=()):
        self.findings = {"main": (), **dict(others), branch: tuple(findings)}
        self.branch, self.revision = branch, 0
        self.report = ReviewReport("all files")
        self.sent, self.asked = [], []
        self.held, self.release = (), asyncio.Event()
        self.refused = ()
        self.events = asyncio.Queue()
        self.events.put_nowait(events.Snapshot(STATUS, findings=self.summary()))

    def summary(self):
        found = [each for each in self.findings[self.branch] if each.status == "open"]
        found.sort(key=lambda each: SEVERITIES.index(each.severity))
        counts = (sum(each.severity == severity for each in found) for severity in SEVERITIES)
        is_own = self.branch == "main"
        return FindingsSummary(self.branch, is_own, *counts, tuple(found[:20]), self.revision)

    def change(self, findings, branch=None):
        self.findings[branch or self.branch] = tuple(findings)
        self.revision += 1
        self.events.put_nowait(events.FindingsChanged(self.summary()))

    def all(self, kind):
        return [request for request in self.asked if isinstance(request, kind)]

    def send(self, command):
        self.sent.append(command)

    async def subscribe(self):
        while True:
            yield await self.events.get()

    async def query(self, request):
        self.asked.append(request)
        if isinstance(request, self.refused):
            raise BobError("The database is locked.")
        reply = self._reply(request, getattr(request, "branch", None) or self.branch)
        if isinstance(request, self.held):
            await self.release.wait()
        return reply

    def _reply(self, request, branch):
        found = self.findings[branch]
        match request:
            case queries.ListFindings():
                is_own = branch == "main"
                return Inbox(branch, found, is_own, tuple(self.findings), has_diff=not is_own)
            case queries.GetFindingCode(_, id):
                finding = next((each for each in found if each.id == id), None)
                if finding and finding.file in CHANGES:
                    return FindingCode(CHANGES[finding.file].after, finding.line)
                return FindingCode("", None, "The file is no longer there.")
            case queries.MarkFinding(_, id, status, reason):
                marked = {"status": status, "reason": reason}
                self.change((replace(f, **marked) if f.id == id else f for f in found), branch)
            case queries.PreviewFinding(_, id):
                finding = next(each for each in found if each.id == id)
                item, place = item_of(finding, branch), "GitHub acme/shop"
                return Parcel(
                    branch, finding, item, preview_item(item), "Work", place, ("Work", "Lab")
                )
            case queries.ListBranchFiles():
                return tuple(
                    ChangedFile(c.path, c.kind, c.added, c.removed) for c in CHANGES.values()
                )
            case queries.GetBranchDiff(_, path):
                return BranchDiff(CHANGES[path], tuple(f for f in found if f.file == path))
            case queries.SizeReview():
                return ReviewSize(request.request, "a file")
            case queries.GetReviewReport():
                return self.report
        return None


async def rest(pilot, desk):
    """Until all that was asked for is drawn, and the keys count."""

    def at_rest():
        screen = pilot.app.screen
        parts = [
            *screen.query(Pager),
            *(getattr(screen, n, None) for n in ("fetching", "reloading")),
        ]
        is_armed = not hasattr(screen, "grace") or screen.grace.is_over
        return desk.events.empty() and is_armed and all(p.settled for p in parts if p is not None)

    for _ in range(2):  # a layout can ask for another frame
        await pilot.pause()
        await until(at_rest)
    await pilot.pause()


async def press(pilot, desk, *keys):
    await rest(pilot, desk)
    for key in keys:
        await pilot.press(key)
        await rest(pilot, desk)
