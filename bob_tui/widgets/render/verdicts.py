"""How the reviewers' verdicts look, under a call and in an approval."""

from collections.abc import Iterator, Sequence
from functools import partial

from rich.style import Style
from rich.text import Text

from bob_tui.core.sanitise import clean, one_line
from bob_tui.core.state import Verdict
from bob_tui.widgets import theme
from bob_tui.widgets.render.layout import Block, hang, shorten, slices, with_code, wrap

_SIGNS: dict[str, tuple[str, Style]] = {
    "waiting": ("●", theme.accent),
    "approved": ("✓", theme.good),
    "rejected": ("✗", theme.bad),
    "none": ("!", theme.warning),
}
_NO_VERDICT = " no verdict"
_EARLIER = "(for the earlier version)"
_GAP = "  "
_NAME_COLUMNS = 22
_REMARK_CHARS = 2000


def marks(verdicts: Sequence[Verdict], width: int) -> list[Text]:
    """Each name with its sign, on one row if they fit. A name never parts from its sign."""
    pieces = [_mark(verdict) for verdict in verdicts]
    if any(verdict.is_for_earlier for verdict in verdicts):
        pieces.append(Text(_EARLIER, theme.warning))
    rows: list[Text] = []
    for piece in pieces:
        if rows and rows[-1].cell_len + len(_GAP) + piece.cell_len <= width:
            rows[-1] = Text.assemble(rows[-1], _GAP, piece)
        else:
            rows.append(piece)
    return rows


def first_lines(verdicts: Sequence[Verdict], width: int) -> list[Text]:
    """A row for each objection, and for each verdict that is missing or held up."""
    return [
        Text.assemble(_sign(verdict), shorten(_remark(verdict, said), width - 2))
        for verdict, said in _troubles(verdicts)
    ]


def remarks(verdicts: Sequence[Verdict], width: int, height: int) -> list[Text]:
    """As much of the same as fits the height, but at least a row for each."""
    troubles, rows = _troubles(verdicts), []
    for verdict, said in troubles:
        share = max(height // len(troubles), 1)
        lines = wrap(_remark(verdict, said), width - 2)
        if len(lines) > share:
            lines[share - 1].rstrip()
            lines[share - 1] = shorten(Text.assemble(lines[share - 1], "…"), width - 2)
        rows += hang(lines[:share], _sign(verdict))
    return rows


def reason_blocks(verdicts: Sequence[Verdict], indent: int = 0) -> Iterator[Block]:
    """All that each reviewer has said."""

    def draw(text: Text, sign: Text, width: int) -> list[Text]:
        lead = Text.assemble(" " * indent, sign)
        return hang(wrap(text, width - lead.cell_len), lead)

    for verdict in verdicts:
        name = Text.assemble((one_line(verdict.reviewer), theme.strong), _caveats(verdict))
        yield Block(partial(draw, name, _sign(verdict)))
        said = [("  ", verdict.reasoning), *(("  → ", each) for each in verdict.suggestions)]
        for sign, text in said:
            for index, piece in enumerate(filter(None, slices(clean(text).strip()))):
                lead = Text(" " * len(sign) if index else sign, theme.accent)
                yield Block(partial(draw, with_code(piece, theme.muted), lead))


def _troubles(verdicts: Sequence[Verdict]) -> list[tuple[Verdict, str]]:
    troubles = []
    for verdict in verdicts:
        said = verdict.reasoning.strip() or "\n".join(verdict.suggestions)
        if verdict.state != "approved" and (said := clean(said[:_REMARK_CHARS]).strip()):
            troubles.append((verdict, said))
    return troubles


def _style(verdict: Verdict) -> Style:
    return theme.faint if verdict.is_for_earlier else _SIGNS[verdict.state][1]


def _sign(verdict: Verdict) -> Text:
    return Text(f"{_SIGNS[verdict.state][0]} ", _style(verdict))


def _name(verdict: Verdict) -> str:
    return shorten(Text(one_line(verdict.reviewer)), _NAME_COLUMNS).plain


def _mark(verdict: Verdict) -> Text:
    sign = _SIGNS[verdict.state][0] + _NO_VERDICT * (verdict.state == "none")
    return Text.assemble((f"{_name(verdict)} ", theme.muted), (sign, _style(verdict)))


def _remark(verdict: Verdict, said: str) -> Text:
    words = " ".join(said.split())
    return Text.assemble((f"{_name(verdict)}: ", _style(verdict)), (words, theme.muted))


def _caveats(verdict: Verdict) -> Text:
    missing = f" {_NO_VERDICT}" * (verdict.state == "none")
    return Text(missing + f"{_GAP}{_EARLIER}" * verdict.is_for_earlier, theme.warning)
