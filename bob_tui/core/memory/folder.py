"""The folder in the workspace that holds the memory and the tasks.

No link in it is followed: a cloned repository could point one at any file of the user's.
"""

import stat
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from bob_tui.core.atomic import write_bytes
from bob_tui.core.disk_faults import not_written, require_workspace
from bob_tui.core.errors import ToolError
from bob_tui.core.locks import sole_writer
from bob_tui.core.memory import names
from bob_tui.core.memory.gitignore import OnOwnWrite, OutOfGit
from bob_tui.core.memory.text import appended, read_if_there, require_writable
from bob_tui.core.settings.model import Settings
from bob_tui.core.state import Level
from bob_tui.core.workspace.files import require_editable_size, to_bytes
from bob_tui.core.workspace.paths import Place, Workspace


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
        self.on_own_write: OnOwnWrite = lambda path, amend: None
        """Told of each addition that an undo must leave in place."""

    @property
    def name(self) -> str:
        return self.settings().memory.folder_name

    @property
    def path(self) -> Path:
        return self.workspace.root / self.name

    def locate(self, name: str) -> Path:
        """Raises `ToolError` where a link would lead elsewhere, or something is in the way."""
        path, folder = self.path / name, self.path
        if folder == Path.home().resolve() / ".bob":
            raise ToolError(
                "~/.bob belongs to another product. Set memory.folderName to use memory here."
            )
        for step in reversed([p for p in (path, *path.parents) if p.is_relative_to(folder)]):
            shown, is_file = self.workspace.show(step), bool(name) and step == path
            if step.is_symlink():
                raise ToolError(f"{shown} is a link, which BOB does not follow. Replace it.")
            if step.exists() and not (step.is_file() if is_file else step.is_dir()):
                raise ToolError(
                    f"{shown} is not a {'file' if is_file else 'folder'}. Move it away."
                )
        return path

    def place(self, name: str) -> Place:
        return self.workspace.locate(str(self.locate(name)))

    def meant_by(self, written: str) -> str:
        return names.meant_by(written, self.path, self.files())

    def files(self) -> dict[str, int]:
        """The size of each memory file that .bobignore does not hide, in their usual order."""
        sizes, rules = {}, self.workspace.ignore_rules()
        self.locate("")
        for prefix in ("", f"{names.LOGS}/"):
            if (folder := self.path / prefix).is_dir() and not folder.is_symlink():
                for path in folder.iterdir():
                    name = prefix + path.name
                    if names.is_memory(name) and not rules.hides(f"{self.name}/{name}"):
                        with suppress(FileNotFoundError):  # another BOB has just let it expire
                            if stat.S_ISREG((found := path.lstat()).st_mode):
                                sizes[name] = found.st_size
        return {name: sizes[name] for name in names.in_order(sizes)}

    def stamp(self, name: str) -> tuple[int, int] | None:
        with suppress(FileNotFoundError):
            found = (self.path / name).lstat()
            return found.st_mtime_ns, found.st_size
        return None

    def has_expired(self, name: str) -> bool:
        day, days = names.day_of(name), self.settings().memory.daily_log_retention_days
        return day is not None and 0 < days < (names.today() - day).days

    def prepare(self, name: str) -> Path:
        """Call before each write. Creates what the file needs, and keeps it out of git."""
        path, settings = self.locate(name), self.settings().memory
        require_workspace(self.workspace.root)
        is_new = not self.path.exists()
        path.parent.mkdir(parents=True, exist_ok=True)
        if settings.gitignore:
            with self._locked():
                ignore = OutOfGit(self.workspace, self.path, self.notify, self.on_own_write)
                ignore.settle(is_new_folder=is_new)
        keeps_logs = settings.enabled and settings.daily_logs and self.is_trusted()
        if keeps_logs and not names.is_tasks(name):
            for old in filter(self.has_expired, self.files().keys() - {name}):
                with suppress(OSError):
                    (self.path / old).unlink()
        return path

    @contextmanager
    def writing(self, name: str) -> Iterator[None]:
        """Goes round reading a file and replacing it, so that no other BOB writes in between."""
        shown = f"{self.name}/{name}"
        try:
            require_writable(self.locate(name), shown)
            self.prepare(name)
            with self._locked():
                yield
        except OSError as error:
            raise not_written(shown, error) from None

    def add_to_log(self, name: str, text: str) -> None:
        with self.writing(name):
            place = self.place(name)
            data = appended(to_bytes(read_if_there(place) or ""), text)
            require_editable_size(place, len(data))
            write_bytes(place.path, data)
            self.on_own_write(place.shown, lambda earlier: appended(earlier, text))

    def _locked(self) -> AbstractContextManager[None]:
        # The folder is locked, as a file would be replaced under its lock.
        return sole_writer(self.path, f"{self.name}/")
