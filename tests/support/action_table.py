"""The table of commands in docs/chat.md. `python -m tests.support.action_table` renews it."""

import re
from pathlib import Path

from bob_tui.actions import ACTIONS

PAGE = Path(__file__).parents[2] / "docs/chat.md"
_HEAD = "| Command | Key | Does |\n|---|---|---|\n"


def renewed(page):
    cells = ((f"`{each.usage}`", each.key_labels, each.help) for each in ACTIONS)
    rows = ("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |\n" for row in cells)
    before, after = re.split(re.escape(_HEAD) + r"(?:\|.*\n)*", page)
    return before + _HEAD + "".join(rows).replace("|  |", "| |") + after


if __name__ == "__main__":
    PAGE.write_text(renewed(PAGE.read_text("utf-8")), "utf-8")
