"""Saved sessions for tests, written through the real store."""

import os
import uuid

from bob_tui.core.history import AssistantMessage, UserMessage
from bob_tui.core.settings.folders import Folders
from bob_tui.core.state import TextEntry, UserEntry
from bob_tui.core.storage.schema import SessionInfo
from bob_tui.core.storage.store import SessionStore
from bob_tui.core.wording import now_ms

DAY_MS = 24 * 60 * 60 * 1000


async def save(workspace, title, prompt="go", answer="Done.", *, days=0, id="", **info):
    """Return its folder."""
    folder = Folders.locate().sessions(workspace) / (id or str(uuid.uuid4()))
    store, then = SessionStore(folder), now_ms() - round(days * DAY_MS)
    store.save_info(SessionInfo(folder.name, workspace.as_uri(), title, updated_ms=then, **info))
    store.add_message(UserMessage(prompt))
    store.add_message(AssistantMessage(answer))
    store.save_entry(UserEntry(0, prompt))
    store.save_entry(TextEntry(1, "answer", answer))
    await store.close()
    (folder / "output").mkdir()
    (folder / "output/1.txt").write_text("saved output")
    for path in folder.iterdir():
        os.utime(path, ns=(then * 10**6,) * 2)
    return folder
