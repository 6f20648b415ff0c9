"""`bob config`. Each action loads only what it needs."""

from contextlib import suppress
from pathlib import Path

from bob_tui.cli import console
from bob_tui.core.errors import UsageError
from bob_tui.core.redaction import redact
from bob_tui.core.sanitise import one_line
from bob_tui.core.settings.folders import Folders

_WIDEST_COLUMN = 64


def path() -> int:
    print(Folders.locate().config_file)
    return console.DONE


def show(workspace: Path, model: str, *, as_trusted: bool) -> int:
    from bob_tui.core.configuration.known_keys import remember_keys
    from bob_tui.core.configuration.unknown_names import unknown_names
    from bob_tui.core.credentials.store import SecretStore
    from bob_tui.core.permissions.trust import is_trusted
    from bob_tui.core.settings.layers import load_layers
    from bob_tui.core.settings.origins import list_origins
    from bob_tui.core.settings.project import PROJECT_FILE

    folders = Folders.locate()
    project = workspace if as_trusted or is_trusted(folders, workspace) else None
    layers = load_layers(folders.config_file, project)
    remember_keys(layers.settings)
    with suppress(UsageError):  # from here on, the file's keys are redacted
        SecretStore(folders).entries()
    origins = list_origins(layers, folders.config_file, model)
    rows = [(one_line(f"{each.name} = {each.value}"), each.source) for each in origins]
    width = min(max(len(text) for text, _ in rows), _WIDEST_COLUMN)
    for text, source in rows:
        print(f"{text:<{width}}  # {one_line(source)}")
    warnings = [*layers.warnings, *layers.project_warnings, *unknown_names(layers.settings)]
    try:
        layers.settings.profile(model)
    except UsageError as error:  # it stops a start, and the list is what helps to mend it
        warnings.append(str(error))
    if not project and (workspace / PROJECT_FILE).is_file():
        warnings.append(f"{PROJECT_FILE} is left out, as this folder is not trusted; see --trust.")
    for warning in warnings:
        console.say(redact(warning))
    return console.DONE


def import_from(file: str | None) -> int:
    from bob_tui.cli.config_import import import_settings

    return import_settings(file)
