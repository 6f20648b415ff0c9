"""`bob --list-tasks`."""

import json
import sys
import time
from itertools import islice
from pathlib import Path

from bob_tui.cli import console
from bob_tui.core.sanitise import one_line
from bob_tui.core.settings.folders import Folders
from bob_tui.core.storage.catalogue import list_sessions


def list_tasks(workspace: Path, limit: float) -> int:
    found = list_sessions(Folders.locate().sessions(workspace), console.say)
    sessions = list(islice(found, int(min(limit, sys.maxsize))))
    if not sys.stdout.isatty():
        for info, status in sessions:
            row = {"id": info.id, "title": info.title, "status": status}
            print(json.dumps(row | {"workspace": workspace.as_uri(), "updatedAt": info.updated_ms}))
    elif not sessions:
        console.say("This folder has no saved sessions.")
    else:
        print(f"{'ID':36}  {'UPDATED':16}  {'STATUS':9}  TITLE")
        for info, status in sessions:
            updated = time.strftime("%Y-%m-%d %H:%M", time.localtime(info.updated_ms / 1000))
            print(f"{info.id:36}  {updated}  {status:9}  {one_line(info.title)}")
    return console.DONE
