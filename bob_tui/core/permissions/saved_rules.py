"""Command rules for one project. They are in the user's own data, where no pull can reach."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from bob_tui.core.atomic import write_bytes
from bob_tui.core.disk_faults import WriteFailed, explained
from bob_tui.core.errors import UsageError
from bob_tui.core.locks import sole_writer
from bob_tui.core.settings.folders import Folders, make_private
from bob_tui.core.wording import home_relative


class SavedRules(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)

    rules: list[str] = []
    project_commands: dict[str, bool] = {}
    """The user's answer to each command that the project's settings have asked to allow."""
    project_servers: dict[str, bool] = {}
    """The same for its MCP servers, by a digest of each entry."""


def read_rules(folders: Folders, workspace: Path) -> SavedRules:
    path = folders.rules_file(workspace)
    try:
        return SavedRules.model_validate(json.loads(path.read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        return SavedRules()
    except (OSError, ValueError, ValidationError):
        raise UsageError(
            f"The command rules in {home_relative(path)} cannot be read; correct or delete it."
        ) from None


@contextmanager
def editing_rules(folders: Folders, workspace: Path) -> Iterator[SavedRules]:
    path = folders.rules_file(workspace)
    try:
        with sole_writer(make_private(path.parent), "the rules"):
            yield (saved := read_rules(folders, workspace))
            text = json.dumps({**saved.model_dump(), "path": str(workspace)}, indent=2)
            write_bytes(path, text.encode(), private=True)
    except OSError as error:
        raise UsageError(f"Cannot save the rules in {path.parent} {explained(error)}.") from None
    except WriteFailed as error:
        raise UsageError(str(error)) from None
