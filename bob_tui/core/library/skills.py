"""Which skills a message names, and a skill as the model gets it."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from bob_tui.core.library.prompt import Part, fitted
from bob_tui.core.library.shelf import Skill, name_from
from bob_tui.core.markdown_code import CODE
from bob_tui.core.wording import listed
from bob_tui.core.workspace.paths import Workspace

_FILES_NAMED = 20
_FILES_COUNTED = 200
_FOLDERS_SEARCHED = 50
_CODE_OR_NAME = re.compile(
    CODE + r"""| (?<![\w$\\/=]) \$ (?P<name>\w++(?:[.:-]\w++)*+) (?![/=(\[])""",
    re.VERBOSE,
)


def names_in(text: str) -> list[str]:
    """Capitals are a shell's variable, and digits a price."""
    words = (match["name"] for match in _CODE_OR_NAME.finditer(text))
    names = (word for word in words if word and not (word.isupper() or word.isdigit()))
    return list(dict.fromkeys(map(name_from, names)))


def whole_skill(skill: Skill, workspace: Workspace, room: int) -> Part:
    """Blocks."""
    folder = workspace.show(skill.folder)
    about = f"Paths in this skill are relative to {folder}/."
    if files := list(islice(_files(skill.folder, workspace), _FILES_COUNTED)):
        about += f" It also has {listed(files, _FILES_NAMED)}."
    body = skill.body or skill.offered.description
    part = fitted(body, skill.offered.source, max(room - len(about), room // 2))
    return Part(f'<skill name="{skill.offered.name}">\n{about}\n\n{part.text}\n</skill>', part.cuts)


def _files(top: Path, workspace: Workspace) -> Iterator[str]:
    rules = workspace.ignore_rules()
    for folder, folders, names in islice(os.walk(top), _FOLDERS_SEARCHED):
        folders[:] = sorted(n for n in folders if n[0] not in "._" and n != "node_modules")
        for path in (Path(folder, name) for name in sorted(names) if name[0] != "."):
            name = str(path.relative_to(top))
            if name.lower() != "skill.md" and not rules.withholds(workspace.show(path)):
                yield name
