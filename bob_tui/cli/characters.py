"""Replaces what a terminal cannot show, or would measure otherwise, by text of the same width."""

import re
import unicodedata
from functools import lru_cache

from rich.cells import cell_len, split_graphemes

from bob_tui.core.sanitise import PICTOGRAPHS

# None is "#" or "~", which would change how a command to approve reads.
_SYMBOLS = {
    "-": "─━╌═−–—‑",
    "|": "│┃║▌▐▏▎▍┆",
    "+": "╭╮╰╯┌┐└┘├┤┬┴┼✓✔",
    "x": "✗✘×",
    "*": "●•◆★",
    "o": "○◌◇",
    ".": "░·",
    "_": "…",
    ">": "›→▸▶»❯",
    "<": "‹←◂◀«↵⏎",
    "^": "↑▴▲",
    "v": "↓▾▼",
    "/": "⊘",
    "=": "█■‖⏸≡",
}
_STAND_INS = {symbol: plain for plain, symbols in _SYMBOLS.items() for symbol in symbols}
_QUOTES = dict.fromkeys("“”„", '"') | dict.fromkeys("‘’‚", "'")
_SKIN_TONES = "\U0001f3fb-\U0001f3ff"
_DISPUTED = re.compile(f"[\u200d\u2060\ufe0f{_SKIN_TONES}]")
_EMOJI_PARTS = re.compile(f"\u200d[{PICTOGRAPHS}]|{_DISPUTED.pattern}")
# The character before a run may carry its marks, unless it ends an escape sequence.
_RUN = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|([ -~]?[^\x00-\x7f]+)")


def fit(output: str, encoding: str, *, has_symbols: bool) -> str:
    if output.isascii() or (has_symbols and not _DISPUTED.search(output)):
        return output
    return _RUN.sub(lambda run: _fit(run[1], encoding, has_symbols) if run[1] else run[0], output)


@lru_cache(maxsize=1024)
def _fit(run: str, encoding: str, has_symbols: bool) -> str:
    pieces = []
    if run.startswith("\u200d"):  # the cursor has cut an emoji in two
        run = run[2:]
    for start, end, width in split_graphemes(run)[0]:
        # Terminals give a composed emoji one to eight columns, but agree on its first part.
        piece = _EMOJI_PARTS.sub("", run[start:end])
        padding = " " * (width - cell_len(piece))
        pieces.append((piece if has_symbols else _stand_in(piece, encoding)) + padding)
    return "".join(pieces)


def _stand_in(piece: str, encoding: str) -> str:
    if piece in _STAND_INS:
        return _STAND_INS[piece]
    composed = unicodedata.normalize("NFC", piece)
    if composed.encode(encoding, "ignore").decode(encoding) == composed:
        return composed
    bare = _QUOTES.get(piece) or unicodedata.normalize("NFD", piece)[0]
    if bare.isascii():
        # In a command to approve, a curly quote must not pass for one that the shell heeds.
        return f"\x1b[4m{bare}\x1b[24m"
    return "?" * cell_len(piece)
