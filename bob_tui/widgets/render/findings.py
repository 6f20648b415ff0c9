"""How a finding reads: as a card of two rows, and in full."""

from collections.abc import Iterator, Mapping
from functools import partial

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text

from bob_tui.core.reviews import SEVERITIES, Finding, Severity
from bob_tui.core.sanitise import clean, one_line
from bob_tui.core.wording import count
from bob_tui.widgets import theme
from bob_tui.widgets.render.files import path_end
from bob_tui.widgets.render.layout import (
    Block,
    fill,
    hang,
    shorten,
    slices,
    spread,
    with_code,
    wrap,
)

_SYMBOLS: dict[Severity, str] = {"error": "✗", "warning": "!", "info": "i"}
_STYLES: dict[Severity, Style] = {
    "error": theme.bad,
    "warning": theme.warning,
    "info": theme.accent,
}
_STALE = "The file has changed since it was reviewed."
_INDENT = 3


def symbol(severity: Severity) -> Text:
    return Text.assemble((_SYMBOLS[severity], _STYLES[severity] + theme.strong))


def tally(counts: Mapping[Severity, int], *, in_words: bool = False) -> Text:
    def part(severity: Severity) -> Text:
        number = counts[severity]
        words = count(number, severity, "info" * (severity == "info"))
        return Text(words if in_words else f"{_SYMBOLS[severity]} {number:,}", _STYLES[severity])

    return Text("  ").join(part(each) for each in SEVERITIES if counts.get(each))


def place(finding: Finding) -> str:
    return one_line(finding.file) + (f":{finding.line}" if finding.line else "")


def title_row(finding: Finding, width: int) -> Text:
    style = "" if finding.status == "open" else theme.muted
    title = (one_line(finding.title[:width]), style)
    return shorten(Text.assemble(_edge(finding), symbol(finding.severity), " ", title), width)


def card_rows(finding: Finding, width: int) -> list[Text]:
    mark = Text("  ").join(filter(None, (_link_mark(finding), _mark(finding))))
    where = path_end(place(finding), width - _INDENT - (mark.cell_len + 2) * bool(mark))
    left = Text.assemble(_edge(finding), "  ", (where, theme.muted))
    return [title_row(finding, width), spread(left, mark, width)]


def origin_row(finding: Finding, width: int) -> Text:
    """For a narrow pane: the file's folders give way first, then the reviewer's name."""
    mark = _link_mark(finding)
    room, whole = width - _INDENT - (mark.cell_len + 2) * bool(mark), place(finding)
    reviewer = Text(f" · {one_line(finding.agent)}", theme.faint)
    fits = cell_len(whole) + reviewer.cell_len <= room
    most = room if mark else max(room * 3 // 5, room - reviewer.cell_len)
    where = path_end(whole if fits else whole.rpartition("/")[2], most)
    left = Text.assemble(_edge(finding), "  ", (where, theme.muted), reviewer)
    return spread(left, mark, width) if mark else shorten(left, width)


def full_blocks(finding: Finding, shade: Style) -> list[Block]:
    """All that it says, in pieces small enough to draw at once."""

    def draw(text: Text, first: Text, width: int) -> list[Text]:
        rows = hang(wrap(text, width - _INDENT - 1), first, margin)
        return [fill(row, width, shade) for row in rows]

    margin = Text.assemble(_edge(finding), "  ")
    top = Text.assemble(_edge(finding), symbol(finding.severity), " ")
    title = Text(one_line(finding.title), theme.strong)
    return [
        Block(partial(draw, title, top)),
        *(Block(partial(draw, text, margin)) for text in _paragraphs(finding)),
    ]


def _paragraphs(finding: Finding) -> Iterator[Text]:
    yield Text.assemble(
        (finding.severity, _STYLES[finding.severity]),
        (f" · {place(finding)} · {one_line(finding.agent)}", theme.muted),
    )
    if finding.status == "fixed":
        yield Text("✓ Fixed", theme.good)
    elif finding.status == "dismissed":
        reason = clean(finding.reason).strip()
        yield from _labelled(Text("− Dismissed" + ": " * bool(reason), theme.muted), reason)
    elif finding.is_stale:
        yield Text(f"~ Stale. {_STALE}", theme.warning)
    if finding.link:
        yield Text(f"In the backlog: {one_line(finding.link.url)}", theme.accent)
    if detail := clean(finding.detail).strip():
        yield from _labelled(Text(), detail)
    if suggestion := clean(finding.suggestion).strip():
        yield from _labelled(Text("→ ", theme.good), suggestion)


def _labelled(label: Text, text: str) -> Iterator[Text]:
    for index, piece in enumerate(slices(text)):
        yield Text.assemble("" if index else label, with_code(piece))


def _edge(finding: Finding) -> Text:
    return Text("▌", _STYLES[finding.severity] if finding.status == "open" else theme.rule)


def _link_mark(finding: Finding) -> Text:
    return Text(one_line(finding.link.label) if finding.link else "", theme.accent)


def _mark(finding: Finding) -> Text:
    if finding.status == "open":
        return Text("~ stale" * finding.is_stale, theme.warning)
    return (
        Text("✓ fixed", theme.good)
        if finding.status == "fixed"
        else Text("− dismissed", theme.faint)
    )
