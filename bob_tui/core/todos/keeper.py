"""A session's todos."""

from collections.abc import Callable, Sequence

from bob_tui.core.bus import Publish
from bob_tui.core.memory.folder import MemoryFolder
from bob_tui.core.progress import Todos
from bob_tui.core.state import EntryRange, Status
from bob_tui.core.storage.store import SavedSession, SessionStore


class TodoList:
    def __init__(
        self,
        folder: MemoryFolder,
        store: SessionStore,
        saved: SavedSession,
        *,
        publish: Publish,
        status: Callable[[], Status],
        prompt: Callable[[], int],
        taken_back: Callable[[], Sequence[EntryRange]],
    ) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self.now = Todos()
        self.is_parked = False
        """BOB does not go on with it by itself. A new list or /continue ends that."""

    @property
    def has_open(self) -> bool:
        return any(todo.status != "completed" for todo in self.now.own)

    def checklist(self) -> str:
        """The model's own list, for the model. Empty if nothing on it is open."""
        return ""

    async def refresh(self) -> Todos:
        """Read TASKS.md again. Called at the start, round each turn and when trust changes."""
        return self.now

    async def follow_conversation(self) -> None:
        """Called after an undo, a redo and /clear."""

    async def take_up(self) -> str:
        """The prompt for /continue. Empty if nothing is open."""
        return ""
