"""The record of trusted folders. Trust covers one folder, not clones that land inside it."""

import json
import os
from pathlib import Path

from bob_tui.core.atomic import write_bytes
from bob_tui.core.errors import UsageError
from bob_tui.core.settings.folders import Folders, make_private
from bob_tui.core.settings.project import PROJECT_FILE

# All that could configure or instruct BOB. Each counts only in a trusted folder.
_NEEDS_TRUST = (
    *(PROJECT_FILE, ".mcp.json", ".bob/mcp.json", ".env", "AGENTS.md", "CLAUDE.md"),
    *(".bob/commands", ".bob/skills", ".agents/skills", ".claude/commands", ".claude/skills"),
)


def recorded_trust(folders: Folders, workspace: Path) -> bool | None:
    """None until the user has decided."""
    try:
        return json.loads(folders.trust_file(workspace).read_bytes())["trusted"] is True
    except (OSError, ValueError, LookupError, TypeError):
        return None


def is_trusted(folders: Folders, workspace: Path) -> bool:
    return bool(recorded_trust(folders, workspace))


def record_trust(folders: Folders, workspace: Path, *, trusted: bool) -> None:
    # One file a folder, so that two BOBs never overwrite each other's decisions.
    path = folders.trust_file(workspace)
    try:
        make_private(path.parent)
        write_bytes(path, json.dumps({"path": str(workspace), "trusted": trusted}).encode())
    except OSError as error:
        raise UsageError(
            f"Cannot record trust in {path.parent} ({error.strerror}); set BOB_HOME to a "
            "folder that you can write."
        ) from None


def files_that_need_trust(folders: Folders, workspace: Path, memory: str = ".bob") -> list[str]:
    """`memory` is the name of the memory folder."""
    notes = sorted(f"{memory}/{path.name}" for path in (workspace / memory).glob("*.[mM][dD]"))
    return [
        name
        for name in (*_NEEDS_TRUST, *notes, f"{memory}/memory")
        if os.path.lexists(workspace / name) and (workspace / name).parent != folders.config
    ]
