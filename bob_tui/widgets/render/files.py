"""One line for a changed file, and one for several."""

from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from bob_tui.core.overviews import ChangedFile
from bob_tui.core.sanitise import one_line
from bob_tui.core.wording import count
from bob_tui.widgets import theme
from bob_tui.widgets.render.layout import spread

KINDS = {"create": "new", "delete": "deleted", "edit": ""}

_COUNTS_COLUMNS = 9


def line_counts(added: int, removed: int) -> Text:
    return Text.assemble((f"+{added}", theme.good), (f" −{removed}", theme.bad))


def totals(files: Sequence[ChangedFile]) -> Text:
    lines = line_counts(sum(f.added for f in files), sum(f.removed for f in files))
    return Text.assemble((count(len(files), "file"), theme.muted), "  ", lines)


def file_line(file: ChangedFile, remark: Text, width: int) -> Text:
    counts = line_counts(file.added, file.removed)
    gap = " " * max(_COUNTS_COLUMNS - len(counts), 2) if remark else ""
    right = Text.assemble(remark, gap, counts)
    return spread(Text(path_end(one_line(file.path), width - right.cell_len - 2)), right, width)


def path_end(path: str, width: int) -> str:
    """A long path loses its start, as its end says more."""
    room = max(width, 2)
    return path if cell_len(path) <= room else "…" + set_cell_size(path[::-1], room - 1)[::-1]
