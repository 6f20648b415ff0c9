"""The screen that shows what fills the model's window."""

from collections.abc import Iterator
from functools import partial

from rich.style import Style
from rich.text import Text

from bob_tui.core.progress import ContextUse
from bob_tui.screens.reader import Reader
from bob_tui.widgets import theme
from bob_tui.widgets.render.entries import prose_blocks
from bob_tui.widgets.render.layout import BLANK, Block, shorten, wrap

_BAR_CELLS = 20


def context_screen(use: ContextUse) -> Reader:
    return Reader("Context window", lambda: list(_blocks(use)))


def _blocks(use: ContextUse) -> Iterator[Block]:
    used = sum(part.tokens for part in use.parts)
    for part in use.parts:
        yield Block(partial(_draw_row, part.name, part.tokens, part.remark, use, theme.accent))
    free = max(use.window - used, 0)
    yield Block(partial(_draw_row, "Free", free, f"of {use.window:,} tokens", use, theme.good))
    yield BLANK
    for sentence in _remarks(use):
        yield Block(partial(wrap, Text(sentence, theme.muted)))
    if use.summary:
        yield from (BLANK, Block(partial(wrap, Text("Summary", theme.strong))))
        yield from prose_blocks(use.summary)


def _draw_row(
    name: str, tokens: int, remark: str, use: ContextUse, style: Style, width: int
) -> list[Text]:
    share = tokens / use.window
    filled = min(round(share * _BAR_CELLS), _BAR_CELLS)
    row = Text.assemble(
        f"{name:18}{tokens:>9,} ",
        (f"{share:>4.0%} ", theme.muted),
        ("█" * filled, style),
        ("░" * (_BAR_CELLS - filled), theme.rule),
        (f"  {remark}", theme.faint),
    )
    return [shorten(row, width)]


def _remarks(use: ContextUse) -> Iterator[str]:
    if use.is_counted:
        yield "The sum goes by the last request. The shares are estimates."
    else:
        yield "These are estimates, until the next answer brings a count."
    if not use.window_is_known:
        yield "The window's size is assumed. Set contextWindow in the profile if you know it."
    if use.summarises_at:
        yield f"Older turns are summarised at {use.summarises_at:,} tokens, or now with /compact."
    else:
        yield "Summaries wait for /compact, or for the server to refuse the chat."
