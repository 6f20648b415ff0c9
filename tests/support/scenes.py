"""Screens and dialogs that are a few keys away, with a session that only replies."""

from dataclasses import replace

from bob_tui.core import events, queries
from bob_tui.core.errors import BobError
from bob_tui.core.forms import Draft, KeyPlaces, Offer, Trial
from bob_tui.core.library_queries import ListLibrary, Loaded, Offered
from bob_tui.core.overviews import EarlierPrompt
from bob_tui.core.progress import ContextPart, ContextUse
from bob_tui.core.search_queries import SearchChat
from bob_tui.core.state import OWN_COMMAND, TextEntry, ToolEntry, UserEntry
from bob_tui.core.storage.searching import count_matches
from tests.screens import test_pane_snapshots as panes
from tests.screens import test_snapshots as main
from tests.support import shop

CHAT = main.FINISHED
ANSWER = f"Like this:\n\n```python\n{main.FIXED}```\n\nThen:\n\n```sh\npytest -q\n```"
CODE = replace(CHAT, entries=(*main.OPENING, TextEntry(5, "answer", ANSWER)))
CROWDED = panes.SCENES["crowded"][0]
NO_MODEL = events.Snapshot(replace(main.FRESH, profile=""))
SHARED = events.Snapshot(
    main.STATUS,
    (
        ToolEntry(0, "", OWN_COMMAND, "You ran", "pytest -q", "error", "exit 1", "1 failed"),
        UserEntry(1, "Why does @cart/total.py fail on @orders.csv?"),
        ToolEntry(2, "", "@", "Attach", "cart/total.py", "success", "14 lines"),
        ToolEntry(3, "", "@", "Attach", "orders.csv", "success", "lines 1-900, cut at 100 KB"),
    ),
)
PLANNED = events.Snapshot(
    replace(main.STATUS, mode="plan", plan=".bob/plans/2030-05-20-round-once.md"),
    (*main.OPENING, TextEntry(5, "answer", "# Round once\n\n1. Drop a `round`.\n2. Add a test.")),
)
_OFFERS = (
    Offer(
        "Ollama", "running", "found", Draft("Ollama", "http://localhost:11434/v1", is_local=True)
    ),
    Offer("Azure", "by its URL", "preset", Draft("Azure", "https://shop.example/", is_azure=True)),
    Offer("Another server", "by its URL", "address"),
)
_PARTS = (ContextPart("System prompt", 900), ContextPart("Conversation", 30_100, "4 messages"))
_OWN = Offered("release-notes", "Write the notes for a release", "commands/notes.md", "[version]")

SCENES = {
    "search": (CHAT, ["/search round", "enter"]),
    "search-in-output": (CHAT, ["/search 4 passed"]),
    "search-without-match": (CHAT, ["/search zebra"]),
    "focus-chat": (panes.WORKING, ["f6"]),
    "focus-todos": (panes.WORKING, ["f6", "f6", "f6"]),
    "focus-long-pane": (CROWDED, ["f6", "left", "pagedown"]),
    "side-hidden": (panes.WORKING, ["f8"]),
    "shared": (SHARED, []),
    "plan": (PLANNED, []),
    "plan-offer": (PLANNED, ["enter"]),
    "copy": (CODE, ["/copy"]),
    "copied": (CODE, ["/copy 2"]),
    "copy-to-file": (CODE, ["/copy", "down", "tab"]),
    "help-commands": (CHAT, ["f1", "pagedown"]),
    "help-end": (CHAT, ["f1", "end"]),
    "palette-own": (CHAT, ["ctrl+p", ("re",)]),
    "context": (CHAT, ["/context"]),
    "rewind": (CHAT, ["/rewind"]),
    "redo": (CHAT, ["/redo"]),
    "terminal-output": (main.CHANGED, ["/terminals", "enter"]),
    "rename": (CHAT, ["/rename"]),
    "delete": (CHAT, ["/delete"]),
    "failure": (CHAT, ["/sessions"]),
    "prompts": (CHAT, ["/prompt"]),
    "profiles": (CHAT, ["/settings", ("models",), "enter"]),
    "profile": (CHAT, ["/settings", ("models",), "enter", "enter"]),
    "setting-lines": (CHAT, ["/settings", ("terminal.allow",), "enter"]),
    "add-rule": (CHAT, ["/permissions", "enter"]),
    "starter-rules": (CHAT, ["/permissions", "down", "enter"]),
    "project-commands": (CHAT, ["/permissions", "down", "down", "enter"]),
    "key-place": (CHAT, ["/key", ("sk-1",), "enter"]),
    "passphrase": (CHAT, ["/key", ("sk-1",), "enter", "enter"]),
    "review-branch": (main.REVIEWABLE, ["ctrl+p", ("review",), "enter", "up", "enter"]),
    "setup-address": (NO_MODEL, ["up", "enter"]),
    "setup-sign-in": (NO_MODEL, ["down", "enter"]),
    "setup-key": (NO_MODEL, ["down", "enter", "enter"]),
    "setup-models": (NO_MODEL, ["enter"]),
    "setup-window": (NO_MODEL, ["enter", "enter"]),
    "setup-failed": (NO_MODEL, ["enter", "down", "enter"]),
}
_REPLIES = {
    ListLibrary: Loaded(commands=(_OWN,)),
    queries.GetContextUse: ContextUse(_PARTS, 200_000, True, 140_000, True),
    queries.ListPrompts: (EarlierPrompt(5, "Now add a test", 1), EarlierPrompt(0, shop.PROMPT, 2)),
    queries.PreviewRedo: replace(main.UNDO, is_redo=True, files=main.FILES, gaps=()),
    queries.GetTerminalOutput: "....\x1b[31mF\x1b[0m\n1 failed, 4 passed",
    queries.ListPermissions: replace(main.PERMISSIONS, unconfirmed=("make test", "npm run lint")),
    queries.GetKeyPlaces: KeyPlaces("no keyring is running", False, False),
    queries.FindOffers: _OFFERS,
    queries.ListModels: ("qwen3", "too-large"),
    queries.ListTodos: panes.TODOS,
    queries.GetSubAgentEntries: panes.ITS_PAGE,
}


class Replies(main.Recording):
    async def query(self, request):
        match request:
            case SearchChat(words):
                output = await super().query(queries.GetToolDetail(main.RUN.id))
                shown = [(e, output if e == main.RUN else None) for e in self.recorded[0].entries]
                return count_matches(words, (), shown)
            case queries.CompleteDraft(draft):
                return draft
            case queries.TryModel(Draft(model="qwen3")):
                return Trial("Chat Completions", 1.2, "native", 32_768, True)
            case queries.TryModel():
                raise BobError("The server has too little memory for this model.")
            case queries.ListSessions():
                raise BobError("Saving chats is turned off; set sessions.enabled to turn it on.")
        return _REPLIES.get(type(request)) or await super().query(request)
