"""Exact edits. A model sees neither BOMs nor CRLF, so both are carried over for it."""

import re
from itertools import islice

from rapidfuzz import fuzz, process

from bob_tui.core.errors import ToolError
from bob_tui.core.limits import EDITED_FILE_BYTES
from bob_tui.core.lines import split_lines, without_ending
from bob_tui.core.workspace.diffs import align

BOM = "\ufeff"
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


def replace_text(text: str, old: str, new: str, *, everywhere: bool = False) -> str:
    if not old:
        raise ToolError("old_text is empty. Copy the lines to replace, or use write_file.")
    _require_encodable(text, new)
    bom, body = _split_bom(text)
    # The look-behind keeps a match from starting between the halves of a CRLF.
    pattern = re.compile(r"(?<!\r)\r?\n".join(map(re.escape, re.split(r"\r?\n", old))))
    first = pattern.search(body)
    if first is None:
        raise ToolError(f"old_text is not in the file.{_nearest(body, old)}")
    if not everywhere and (second := pattern.search(body, first.end())):
        _refuse_ambiguous(body, [first, second, *islice(pattern.finditer(body, second.end()), 6)])
    if not everywhere and (overlap := pattern.search(body, first.start() + 1)):
        _refuse_ambiguous(body, [first, overlap])
    if everywhere and len(new) * sum(1 for _ in pattern.finditer(body)) > EDITED_FILE_BYTES:
        raise ToolError("The result would be over the limit of 10 MB. Use run_command.")
    usual_ending = _usual_ending(body)
    replacements: dict[str, str] = {}

    def replacement(match: re.Match[str]) -> str:
        if match[0] not in replacements:
            replacements[match[0]] = _keep_endings(match[0], new, usual_ending)
        return replacements[match[0]]

    return bom + pattern.sub(replacement, body)


def rewrite(text: str, new: str) -> str:
    """The new content for a file, with the file's BOM and line endings."""
    _require_encodable(text, new)
    bom, body = _split_bom(text)
    return bom + _keep_endings(body, new.removeprefix(bom), _usual_ending(body))


def _split_bom(text: str) -> tuple[str, str]:
    return (BOM, text[1:]) if text.startswith(BOM) else ("", text)


def _usual_ending(text: str) -> str:
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def _keep_endings(old: str, new: str, usual_ending: str) -> str:
    """Give each new line the ending of the line it stands for. An explicit CRLF stays."""
    if usual_ending == "\n" and "\r\n" not in old:
        return new
    old_lines, new_lines = split_lines(old), split_lines(new)
    bare = [without_ending(line) for line in new_lines]
    for span in align([without_ending(line) for line in old_lines], bare):
        for offset, index in enumerate(range(span.new_start, span.new_end)):
            if new_lines[index] == bare[index] + "\n":
                old_index = span.old_start + offset
                model = old_lines[old_index] if old_index < span.old_end else ""
                new_lines[index] = bare[index] + (
                    model[len(without_ending(model)) :] or usual_ending
                )
    return "".join(new_lines)


def _require_encodable(text: str, new: str) -> None:
    if not new.isascii() and _UNDECODED_BYTE.search(text):
        raise ToolError(
            "The file is not UTF-8, so non-ASCII text would damage it. Change only ASCII parts."
        )


def _refuse_ambiguous(text: str, matches: list[re.Match[str]]) -> None:
    lines = dict.fromkeys(str(text.count("\n", 0, match.start()) + 1) for match in matches)
    raise ToolError(
        f"old_text appears more than once (at line {', '.join(lines)}). Add the lines around "
        "it to make it unique, or set replace_all."
    )


def _nearest(text: str, old: str) -> str:
    """Names a line without quoting it: the user may not have allowed reading this file."""
    wanted = max(old.split("\n"), key=len).strip()[:200]
    lines = (line.strip()[:200] for line in text.split("\n"))
    found = process.extractOne(wanted, lines, scorer=fuzz.ratio, score_cutoff=50)
    hint = f" Line {found[2] + 1} comes nearest." if found else ""
    return f"{hint} Read the file and copy the text exactly, with its indentation."
