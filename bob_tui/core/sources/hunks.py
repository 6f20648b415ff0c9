"""The lines that git finds changed between two texts.

Git is given the screened texts, never the files. So a diff holds nothing that is withheld, and no
attribute, filter or file name has a say in it.
"""

import os
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from unidiff.patch import Hunk, PatchSet

from bob_tui.core.errors import ToolError
from bob_tui.core.sources.documents import Change
from bob_tui.core.wording import cause_of
from bob_tui.core.workspace.git import Git

_DIFF = (
    *("diff", "--no-index", "--unified=0", "--inter-hunk-context=0", "--text", "--no-color"),
    *("--no-ext-diff", "--no-textconv", "--no-renames", "--src-prefix=a/", "--dst-prefix=b/"),
    *("old", "new"),
)


def changes_in(pairs: Sequence[tuple[str, str]]) -> Iterator[tuple[Change, ...]]:
    """For each pair of an old text and a new one."""
    patches = PatchSet(_diff(pairs)) if pairs else ()
    found = {int(patch.target_file.rpartition("/")[2]): patch for patch in patches}
    return (tuple(map(_change, found.get(at, ()))) for at in range(len(pairs)))


def _diff(pairs: Sequence[tuple[str, str]]) -> str:
    output = bytearray()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            for side, name in enumerate(("old", "new")):
                Path(scratch, name).mkdir()
                for at, pair in enumerate(pairs):
                    Path(scratch, name, str(at)).write_bytes(pair[side].encode())
            config, env = {"core.attributesFile": os.devnull}, {"GIT_DIFF_OPTS": ""}
            git = Git(Path(scratch), threading.Event(), config=config, env=env)
            git.run(_DIFF, output.extend, worst_code=1)
    except OSError as error:
        raise ToolError(
            f"BOB cannot write to the temporary folder ({cause_of(error)}). Set TMPDIR to another."
        ) from None
    return output.decode(errors="replace")


def _change(hunk: Hunk) -> Change:
    # Where nothing is added, git names the line before the gap.
    first = hunk.target_start + (not hunk.target_length)
    removed = tuple(line.value.removesuffix("\n") for line in hunk if line.is_removed)
    return Change(first, first + hunk.target_length - 1, removed)
