"""The record of trusted folders. Trust covers one folder, not clones that land inside it."""

import json
from pathlib import Path

from bob_tui.core.atomic import write_bytes
from bob_tui.core.errors import UsageError
from bob_tui.core.settings.folders import Folders, make_private


def is_trusted(folders: Folders, workspace: Path) -> bool:
    try:
        return json.loads(folders.trust_file(workspace).read_bytes())["trusted"] is True
    except (OSError, ValueError, LookupError, TypeError):
        return False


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
