"""Edits that change the bytes they name. A model sees neither BOMs nor CRLF, so both are kept."""

import re
from collections.abc import Iterator
from dataclasses import replace

from bob_tui.core.errors import ToolError
from bob_tui.core.frozen import frozen
from bob_tui.core.limits import EDITED_FILE_BYTES
from bob_tui.core.workspace import loose
from bob_tui.core.workspace.endings import flatten, keep_endings, splice, usual_ending
from bob_tui.core.workspace.nearest import name_nearest, name_places, occurrences, quote

BOM = "\ufeff"
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
_COPY_EXACTLY = "Read the file and copy the text exactly, with its indentation."


@frozen
class Edited:
    text: str
    note: str = ""
    """What the model must be told about a match that was not exact."""


def edit_text(
    text: str, old: str, new: str, *, everywhere: bool = False, may_quote: bool = False
) -> Edited:
    """Replace `old`. With `may_quote`, a refusal shows the lines that it is about."""
    bom, body = _split_bom(text)
    if not body:
        raise ToolError("The file is empty, so there is nothing to replace. Use write_file.")
    if _has_cr_endings(body):
        edited = edit_text(
            *map(_to_lf, (text, old, new)), everywhere=everywhere, may_quote=may_quote
        )
        return replace(edited, text=edited.text.replace("\n", "\r"))
    flat, old = flatten(body), flatten(old)
    if not (old.startswith(BOM) and old in flat):
        adds_bom = not bom and flat.startswith(old)
        old, new = old.removeprefix(BOM), new if adds_bom else new.removeprefix(BOM)
    if not old:
        hint, lines = name_nearest(flat, new, may_quote)
        raise ToolError(
            f"old_text is empty.{hint} Copy the lines to replace, or use write_file.{lines}"
        )
    starts = occurrences(flat, old)
    if not starts and "\ufffd" in old and _UNDECODED_BYTE.search(flat):
        hint, lines = name_nearest(flat, old, may_quote)
        raise ToolError(
            "The file is not UTF-8, and each \ufffd stands for bytes that old_text cannot name."
            f"{hint} Change only the ASCII parts beside them.{lines}"
        )
    _require_writable(flat, new, known=old)
    if not starts:
        edited = _edit_loosely(body, flat, old, flatten(new), everywhere, may_quote)
        return replace(edited, text=bom + edited.text)
    if len(starts) > 1 and not everywhere:
        numbers, lines = name_places(flat, [flat.count("\n", 0, at) for at in starts], may_quote)
        raise ToolError(
            f"old_text appears more than once (at line {numbers}). Add the lines around it to "
            f"make it unique, or set replace_all.{lines}"
        )
    _require_room(len(new) * flat.count(old))
    return Edited(bom + splice(body, _each_start(flat, old), len(old), new))


def replace_text(text: str, old: str, new: str, *, everywhere: bool = False) -> str:
    return edit_text(text, old, new, everywhere=everywhere).text


def rewrite(text: str, new: str) -> str:
    """The new content for a file, with the file's BOM and line endings.

    A last line that stays keeps its newline or its lack of one, unless nothing else changes.
    """
    bom, body = _split_bom(text)
    if _has_cr_endings(body):
        return rewrite(_to_lf(text), _to_lf(new)).replace("\n", "\r")
    new = new.removeprefix(bom)
    _require_writable(body, new)
    before, after = (flatten(side).removesuffix("\n") for side in (body, new))
    last_line = before.rpartition("\n")[2]
    if before != after and last_line and last_line == after.rpartition("\n")[2]:
        if not body.endswith("\n"):
            new = new[: new.rindex(last_line) + len(last_line)]
        elif not new.endswith("\n"):
            new += "\n"
    return bom + keep_endings(body, new, usual_ending(body))


def _edit_loosely(
    body: str, flat: str, old: str, new: str, everywhere: bool, may_quote: bool
) -> Edited:
    places = loose.find(flat, old)
    if not places:
        hint, lines = name_nearest(flat, old, may_quote)
        raise ToolError(f"old_text is not in the file.{hint} {_COPY_EXACTLY}{lines}")
    if len(places) > 1 or everywhere:
        numbers, lines = name_places(flat, [place.row for place in places], may_quote)
        why = "replace_all needs an exact match" if everywhere else "that is more than once"
        raise ToolError(
            f"old_text is in the file only with other whitespace (at line {numbers}), and {why}. "
            f"{_COPY_EXACTLY}{lines}"
        )
    first = places[0].row + 1
    last = first + old.removesuffix("\n").count("\n")
    where = f"line {first}" if first == last else f"lines {first}–{last}"
    try:
        fitted = loose.fit(flat, places[0], old, new)
    except loose.UncertainIndentation:
        lines = quote(flat, range(first - 1, last)) if may_quote else ""
        raise ToolError(
            f"old_text matches {where} only with other whitespace, and how to indent new_text "
            f"there is not certain. {_COPY_EXACTLY}{lines}"
        ) from None
    changed = "were given the file's indentation" if fitted.reindented else "are indented as sent"
    return Edited(
        splice(body, [fitted.start], fitted.end - fitted.start, fitted.new),
        f"The match was loose: old_text differs from {where} in whitespace. Unchanged lines keep "
        f"the file's own, and changed lines {changed}.",
    )


def _each_start(text: str, wanted: str) -> Iterator[int]:
    at = text.find(wanted)
    while at >= 0:
        yield at
        at = text.find(wanted, at + len(wanted))


def _split_bom(text: str) -> tuple[str, str]:
    return (BOM, text[1:]) if text.startswith(BOM) else ("", text)


def _has_cr_endings(text: str) -> bool:
    """In a file that also has LF, a lone CR is a character like any other."""
    return "\r" in text and "\n" not in text


def _to_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _require_room(size: int) -> None:
    if size > EDITED_FILE_BYTES:
        raise ToolError("The result would be over the limit of 10 MB. Use run_command.")


def _require_writable(text: str, new: str, known: str = "") -> None:
    """Characters in `known` are in the file already, so writing them again harms nothing."""
    _require_room(len(new))
    if "\0" in new:
        raise ToolError("The new text has a NUL character, which would make the file binary.")
    if not "".join(set(new) - set(known)).isascii() and _UNDECODED_BYTE.search(text):
        raise ToolError(
            "The file is not UTF-8, so non-ASCII text would damage it. Change only ASCII parts."
        )
