"""Writes docs/reference/ from the code. `make docs` runs it."""

from pathlib import Path

from docs.generate import commands, keys, settings, tools

FOLDER = Path(__file__).parents[1] / "reference"
_NOTE = "<!-- Generated from the code by `make docs`. Do not edit. -->"


def pages() -> dict[Path, str]:
    makers = {"commands": commands, "keys": keys, "settings": settings, "tools": tools}
    return {
        FOLDER / f"{name}.md": "\n\n".join([_NOTE, *maker.blocks()]) + "\n"
        for name, maker in makers.items()
    }
