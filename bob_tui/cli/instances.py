"""`bob instances`."""

import json
import sys
from pathlib import Path

from bob_tui.cli import console
from bob_tui.core.errors import UsageError
from bob_tui.core.instance import calling, registry
from bob_tui.core.instance.registry import Card
from bob_tui.core.sanitise import one_line
from bob_tui.core.wording import abridged, home_relative, listed

_HEADINGS = ("ID", "STATUS", "ATTACHED", "PROCESS", "FOLDER", "TITLE")
_TITLE_CHARS = 40


def list_instances() -> int:
    cards = list(registry.running(console.say))
    if not sys.stdout.isatty():
        for card in cards:
            print(json.dumps(_as_object(card)))
    elif not cards:
        console.say("No instance is running. bob chat --instance-id NAME starts one.")
    else:
        rows = [_HEADINGS, *map(_as_row, cards)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            print("  ".join(map(str.ljust, row, widths)).rstrip())
    return console.DONE


def stop_instance(name: str) -> int:
    if not (card := calling.stop(name)):
        others = listed([other.name for other in registry.running(console.say)])
        advice = f"These are: {others}." if others else "Nor is any other."
        raise UsageError(f'No instance "{name}" is running. {advice}')
    console.say(f'Stopped instance "{name}".')
    if card.is_saved and card.title:
        folder = home_relative(Path(card.workspace))
        console.say(f"To go on with its chat, in {folder}: bob --resume {card.task_id}")
    return console.DONE


def _as_object(card: Card) -> dict[str, object]:
    return {
        "id": card.name,
        "status": card.activity,
        "attached": card.attached,
        "pid": card.pid,
        "host": card.host,
        "workspace": Path(card.workspace).as_uri(),
        "taskId": card.task_id,
        "title": card.title,
        "version": card.version,
    }


def _as_row(card: Card) -> tuple[str, ...]:
    process = str(card.pid) if card.is_here else f"{card.pid} on {card.host}"
    folder, title = home_relative(Path(card.workspace)), abridged(card.title, _TITLE_CHARS)
    cells = (card.name, card.activity, str(card.attached), process, folder, title)
    return tuple(map(one_line, cells))
