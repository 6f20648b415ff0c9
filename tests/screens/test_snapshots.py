"""Each screen, drawn from events, at a small and a large size. `make snapshots` renews them."""

import asyncio
from dataclasses import replace

import pytest

from bob_tui.core import events, queries
from bob_tui.core.configuration.fields import list_entries, list_settings
from bob_tui.core.draft_queries import FindFiles, FoundFiles, RecallPrompts
from bob_tui.core.forms import Offer
from bob_tui.core.library_queries import ListLibrary, Loaded
from bob_tui.core.overviews import ChangedFile, FileDiff, Permission, Permissions, Preview
from bob_tui.core.review_queries import SizeReview
from bob_tui.core.reviews import ReviewProgress, ReviewRequest, ReviewSize
from bob_tui.core.settings.model import Settings
from bob_tui.core.state import (
    Approval,
    NoticeEntry,
    QueuedPrompt,
    Status,
    TerminalInfo,
    TextEntry,
    ToolDetail,
    ToolEntry,
    UserEntry,
    Verdict,
)
from bob_tui.core.workspace.diffs import describe_change, unified
from tests.support import shop
from tests.support.headless import at_both_sizes, looks_as_before, new_app

FRESH = Status(
    "id",
    "",
    "~/src/shop",
    "main",
    profile="Local",
    prompt="Default",
    context_window=200_000,
    trusted=True,
)
STATUS = replace(FRESH, title="Fix the checkout total", context_tokens=31_000, window_is_known=True)
BUSY = replace(STATUS, busy=True)
OPENING = (
    UserEntry(0, shop.PROMPT),
    TextEntry(1, "reasoning", "A cent suggests rounding twice."),
    ToolEntry(2, "a", "read_file", "Read", "cart/total.py", "success", "14 lines"),
    ToolEntry(3, "b", "search_files", "Search", r'"round\("', "success", "2 hits in 1 file"),
    TextEntry(4, "answer", "The discount is rounded **before** tax is added."),
)
EDIT = ToolEntry(5, "c", "edit_file", "Edit", "cart/total.py", "success", "+2 −1")
RUN = ToolEntry(6, "d", "run_command", "Run", "pytest -q", "error", "exit 1 · 3s")
FIXED = shop.TOTAL.replace("round(net - voucher, 2)", "max(net - voucher, 0)\n    # Round once.")
CHANGE = describe_change("cart/total.py", "edit", shop.TOTAL, FIXED)
ASKS_EDIT = Approval(5, "Edit", CHANGE.path, "edit", ("once", "group", "reject"), change=CHANGE)
ASKS_RUN = Approval(
    6,
    "Run",
    "",
    "execute",
    ("once", "group", "command", "terminal", "reject"),
    command="cd cart &&\npytest -q -k 'total and voucher'",
    folder="~/src/shop",
    suggested_rules=("cd", "pytest"),
)
ASKS_SECRET = Approval(
    5,
    "Write",
    ".env",
    "edit",
    ("once", "reject"),
    reason="This file may hold secrets.",
    change=describe_change(".env", "create", "", "TAX=1.19\n"),
)

FINISHED = events.Snapshot(
    replace(STATUS, cost=0.14), (*OPENING, EDIT, RUN, TextEntry(7, "answer", shop.SUMMARY))
)
TWO_HUNKS = describe_change(CHANGE.path, "edit", shop.TOTAL, FIXED.replace("euros", "EUR"))
FILES = (
    ChangedFile("cart/total.py", "edit", 3, 2),
    ChangedFile("poetry.lock", "edit", 12, 4, by_command=True),
    ChangedFile("tests/test_total.py", "create", 18, 0),
)
CHANGED = replace(FINISHED, changes=FILES, status=replace(STATUS, running_terminals=1))
UNDO = Preview(
    0,
    False,
    f"“{shop.PROMPT}”",
    (replace(FILES[0], conflict="The same lines were edited since."), FILES[1]),
    1,
    ("data.bin is over the limit of 10 MB.",),
)
EDITING = events.Snapshot(BUSY, (*OPENING, replace(EDIT, state="asking")), (ASKS_EDIT,))
GATED = replace(BUSY, gate=True, reviewers=3)
APPROVES = Verdict("Code Quality", "approved", "It rounds once, after tax.")
OBJECTS = Verdict(
    "Security",
    "rejected",
    "voucher comes from the request and is not checked: a negative one raises the total, and one "
    "that is NaN makes max() return NaN, which is then charged.\nSee api/checkout.py:31.",
    ("Refuse a voucher that is not a finite number of at least 0.",),
)
MISSING = Verdict("Architecture", "none", "It was asked twice, and its answer holds no JSON.")
VERDICTS = (APPROVES, OBJECTS, MISSING)
SIX = tuple(replace(OBJECTS, reviewer=f"{n} Accessibility and translations") for n in range(6))
DISPUTED = replace(
    ASKS_EDIT, choices=("once", "reject"), change=TWO_HUNKS, verdicts=VERDICTS, is_disputed=True
)
WRITTEN = replace(
    ASKS_RUN,
    subject="cart/total.py",
    choices=("once", "revert"),
    command="python scripts/rewrite_totals.py",
    suggested_rules=(),
    verdicts=(APPROVES, OBJECTS),
    is_disputed=True,
    written=f"## cart/total.py\n{unified(CHANGE)}",
)
IN_REVIEW = events.Snapshot(
    GATED,
    (
        *OPENING,
        replace(EDIT, state="rejected", summary="sent back, 1 of 3", verdicts=VERDICTS),
        replace(
            EDIT,
            id=6,
            state="reviewing",
            verdicts=(
                APPROVES,
                Verdict("Security"),
                Verdict("Architecture", "waiting", "The server is busy (429)."),
            ),
        ),
    ),
)
REVIEWABLE = replace(FINISHED, status=replace(STATUS, reviewers=3))
LARGE = ReviewSize(
    ReviewRequest("all"),
    "all files",
    ("Code Quality", "Security", "Architecture"),
    files=1240,
    unchanged=310,
    skipped=18,
    requests=96,
    tokens=4_200_000,
    cost=12.6,
    is_large=True,
)


def asking(approval):
    entry = replace(EDIT, state="asking", verdicts=approval.verdicts)
    if approval.command:
        entry = replace(entry, name="run_command", label="Run", subject=approval.command)
    return events.Snapshot(GATED, (*OPENING, entry), (approval,))


SCENES = {
    "gate": ([IN_REVIEW], []),
    "gate-details": ([IN_REVIEW], ["ctrl+o", "up", "enter"]),
    "gate-edited": (
        [
            asking(
                replace(
                    ASKS_EDIT, is_edited=True, verdicts=(replace(APPROVES, is_for_earlier=True),)
                )
            )
        ],
        [],
    ),
    "disputed": ([asking(DISPUTED)], []),
    "disputed-reasons": ([asking(DISPUTED)], ["w"]),
    "disputed-by-six": ([asking(replace(DISPUTED, verdicts=SIX))], []),
    "written": ([asking(WRITTEN)], []),
    "review-scopes": ([REVIEWABLE], ["ctrl+p", ("review",), "enter"]),
    "review-size": ([REVIEWABLE], ["/review all"]),
    "reviewing": (
        [
            events.Snapshot(
                replace(BUSY, reviewers=3),
                (ToolEntry(0, "", "review", "Review", "all files", "running"),),
                review=ReviewProgress("all files", 1500, 3720, 14, 1),
            )
        ],
        [],
    ),
    "welcome": ([events.Snapshot(FRESH)], []),
    "chat": ([FINISHED], []),
    "working": (
        [
            events.Snapshot(
                replace(BUSY, auto_approve=True),
                (*OPENING, EDIT, replace(RUN, state="waiting", summary="")),
                queue=(QueuedPrompt(0, "then update the changelog", after_turn=True),),
            ),
            events.ToolProgressed(replace(RUN, state="running", summary="", tail="....F")),
        ],
        [("and",), "ctrl+j", ("more",)],
    ),
    "stopped": (
        [
            events.Snapshot(
                replace(STATUS, mode="plan", can_continue=True, context_tokens=190_000),
                (*OPENING, NoticeEntry(5, "error", "Cannot reach localhost:11434; start it.")),
            )
        ],
        [],
    ),
    "details": ([FINISHED], ["ctrl+o"]),
    "edit": ([EDITING], []),
    "edit-switched-with-note": ([EDITING], ["v", "m", ("why",)]),
    "hunk-left-out": (
        [replace(EDITING, approvals=(replace(ASKS_EDIT, change=TWO_HUNKS, left_out=(0,)),))],
        ["j"],
    ),
    "rule": ([events.Snapshot(BUSY, OPENING, (ASKS_RUN,))], ["r"]),
    "changed": ([CHANGED], []),
    "changes": ([CHANGED], ["f2"]),
    "undo": ([CHANGED], ["/undo"]),
    "terminals": ([CHANGED], ["/terminals"]),
    "permissions": ([FINISHED], ["/permissions"]),
    "trust": ([events.Snapshot(replace(FRESH, trusted=False, question="trust"))], []),
    "command": (
        [events.Snapshot(BUSY, (*OPENING, EDIT, replace(RUN, state="asking")), (ASKS_RUN,))],
        [],
    ),
    "secret": ([events.Snapshot(BUSY, OPENING, (ASKS_SECRET,))], []),
    "commands": ([FINISHED], ["/", "c"]),
    "palette": ([FINISHED], ["ctrl+p", "down"]),
    "help": ([FINISHED], ["f1"]),
    "file": ([FINISHED, events.FileOpened("cart/total.py", shop.TOTAL, 13)], []),
    "setup": ([events.Snapshot(replace(FRESH, profile=""))], []),
    "models": ([FINISHED], ["/model"]),
    "settings": ([FINISHED], ["/settings"]),
    "themes": ([FINISHED], ["/theme"]),
    "key": ([FINISHED], ["/key", ("sk-1",)]),
}
SETTINGS = Settings(
    models=[
        {"name": "Local", "endpoint": "localhost:11434", "model": "qwen3"},
        {"name": "Sonnet", "endpoint": "api.anthropic.com", "model": "claude-sonnet-4-5"},
    ],
    terminal={"allow_commands": ["git status", "pytest"]},
)
OFFERS = (
    Offer("Ollama", "running at localhost:11434 with 2 models", "found"),
    Offer("Anthropic", "key found in ANTHROPIC_API_KEY", "preset"),
)
TERMINALS = (
    TerminalInfo("main", "~/src/shop", "pytest -q", exit_code=1),
    TerminalInfo("web", "~/src/shop/web", "npm run dev", running=True),
)
PERMISSIONS = Permissions(
    (Permission("group", "edit"), Permission("rule", "pytest"), Permission("denied", "git push")),
    starter_rules=("ls",),
    ignored=(".bob/config.toml", "AGENTS.md"),
)


class Recording:
    def __init__(self, recorded):
        self.recorded = recorded

    def send(self, command):
        raise AssertionError(f"these keys should send nothing, but sent {command}")

    async def subscribe(self):
        for event in self.recorded:
            yield event
        await asyncio.Event().wait()

    async def query(self, request):
        match request:
            case queries.FindOffers():
                return OFFERS
            case queries.ListEntries(path):
                return list_entries(SETTINGS, path) if self.recorded[0].status.profile else ()
            case queries.ListSettings(owner):
                return list_settings(SETTINGS, owner)
            case queries.ListChanges():
                return FILES
            case queries.GetChange() | queries.GetPreviewDiff():
                return FileDiff(TWO_HUNKS)
            case queries.PreviewRewind():
                return UNDO
            case queries.ListTerminals():
                return TERMINALS
            case queries.ListPermissions():
                return PERMISSIONS
            case ListLibrary():
                return Loaded()
            case RecallPrompts():
                return ()
            case FindFiles():
                return FoundFiles()
            case SizeReview():
                return LARGE
        return ToolDetail("....\x1b[31mF\x1b[0m\n1 failed, 4 passed\n[exit code 1]")


@at_both_sizes
@pytest.mark.parametrize("scene", SCENES)
def test_screen(snap_compare, scene, size):
    recorded, steps = SCENES[scene]
    assert looks_as_before(snap_compare, new_app(Recording(recorded)), steps, size)
