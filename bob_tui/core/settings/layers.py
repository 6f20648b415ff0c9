"""The settings in force: the user's own, and those of a trusted project on top."""

import os
from pathlib import Path

from bob_tui.core.frozen import frozen
from bob_tui.core.settings.loader import load_settings
from bob_tui.core.settings.model import Settings
from bob_tui.core.settings.project import PROJECT_FILE, load_project_settings


@frozen
class Layers:
    settings: Settings
    own: Settings
    """What the settings pages edit, so that nothing of the project's is copied into them."""
    project: Path | None = None
    project_commands: tuple[str, ...] = ()
    """They count only once the user has confirmed them."""
    warnings: tuple[str, ...] = ()
    project_warnings: tuple[str, ...] = ()


def load_layers(user_file: Path, project: Path | None) -> Layers:
    own, warnings = load_settings(user_file)
    if project is None or not os.path.lexists(project / PROJECT_FILE):
        return Layers(own, own, project, warnings=tuple(warnings))
    added = load_project_settings(own, user_file, project)
    return Layers(
        added.settings, own, project, added.allow_commands, tuple(warnings), added.warnings
    )
