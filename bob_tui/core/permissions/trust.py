"""The record of trusted folders. Trust covers one folder, not clones that land inside it."""

import json
import os
from pathlib import Path

from bob_tui.core.atomic import write_bytes
from bob_tui.core.errors import UsageError
from bob_tui.core.settings.folders import Folders, make_private
from bob_tui.core.settings.project import PROJECT_FILE

# All that could configure or instruct BOB. Each counts only in a trusted folder.
_SETTINGS = (PROJECT_FILE, ".mcp.json", ".bob/mcp.json", ".env")
_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md")
_FOLDERS = (".bob/commands", ".bob/skills", ".agents/skills", ".claude/commands", ".claude/skills")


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
    instructions = (found for name in _INSTRUCTIONS for found in _in_any_case(workspace, name))
    own = (folders.config, Path.home() / ".agents", Path.home() / ".claude")
    return [
        name
        for name in (*_SETTINGS, *instructions, *_FOLDERS, *notes, f"{memory}/memory")
        if os.path.lexists(workspace / name) and (workspace / name).parent not in own
    ]


def _in_any_case(workspace: Path, name: str) -> list[str]:
    wanted = Path(name)
    pattern = "".join(f"[{letter.lower()}{letter.upper()}]" for letter in wanted.name)
    found = (workspace / wanted.parent).glob(pattern)
    return sorted(str(wanted.with_name(path.name)) for path in found)
