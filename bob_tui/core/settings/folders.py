"""Where BOB keeps its own files."""

import hashlib
import os
from pathlib import Path

import platformdirs

from bob_tui.core.frozen import frozen

APP_NAME = "bob-tui"


@frozen
class Folders:
    config: Path
    data: Path
    logs: Path

    @classmethod
    def locate(cls) -> "Folders":
        try:
            return cls._locate()
        except (OSError, RuntimeError) as error:  # no home, a loop of links, a deleted folder
            from bob_tui.core.errors import UsageError

            raise UsageError(
                f"Cannot find BOB's folder ({str(error).rstrip('.')}); set BOB_HOME to the full "
                "path of a folder of yours."
            ) from None

    @classmethod
    def _locate(cls) -> "Folders":
        if named := os.environ.get("BOB_HOME", "").strip():
            home = Path(named).expanduser().resolve()
            return cls(config=home, data=home, logs=home / "logs")
        return cls(
            config=platformdirs.user_config_path(APP_NAME).resolve(),
            data=platformdirs.user_data_path(APP_NAME).resolve(),
            logs=platformdirs.user_log_path(APP_NAME).resolve(),
        )

    @property
    def config_file(self) -> Path:
        return self.config / "config.toml"

    def sessions(self, workspace: Path) -> Path:
        return self.data / "sessions" / _key(workspace)

    def trust_file(self, workspace: Path) -> Path:
        return self.data / "trust" / f"{_key(workspace)}.json"

    def rules_file(self, workspace: Path) -> Path:
        return self.data / "rules" / f"{_key(workspace)}.json"

    def findings_file(self, workspace: Path) -> Path:
        return self.data / "findings" / f"{_key(workspace)}.db"

    def prompts_file(self, workspace: Path) -> Path:
        return self.data / "prompts" / f"{_key(workspace)}.jsonl"

    def gitignore_mark(self, memory_folder: Path) -> Path:
        return self.data / "gitignore" / _key(memory_folder)


def make_private(folder: Path) -> Path:
    """Create the folder, and any missing parent, for this user alone."""
    if not folder.parent.exists():
        make_private(folder.parent)
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def _key(workspace: Path) -> str:
    return hashlib.sha256(os.fsencode(workspace)).hexdigest()[:32]
