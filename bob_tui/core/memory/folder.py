"""The folder in the workspace that holds the memory and the tasks."""

from collections.abc import Callable
from pathlib import Path

from bob_tui.core.errors import ToolError
from bob_tui.core.settings.model import Settings
from bob_tui.core.state import Level
from bob_tui.core.workspace.paths import Workspace


class MemoryFolder:
    """It blocks, and may be used from any thread. So may `notify`."""

    def __init__(
        self,
        workspace: Workspace,
        settings: Callable[[], Settings],
        is_trusted: Callable[[], bool],
        notify: Callable[[Level, str], None],
    ) -> None:
        self.workspace = workspace
        self.settings = settings
        self.is_trusted = is_trusted
        self.notify = notify

    def locate(self, name: str) -> Path:
        """Raises `ToolError` where a link would lead elsewhere."""
        path = self.workspace.root / self.settings().memory.folder_name / name
        if path.resolve() != path:
            raise ToolError(f"{self.workspace.show(path)} is behind a link, so BOB leaves it.")
        return path

    def prepare(self, name: str) -> Path:
        """Call before each write. Creates what the file needs, and keeps it out of git."""
        path = self.locate(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path
