"""Matches text whose spaces and tabs differ from the file's. All text here has LF endings."""

import re
from itertools import islice, pairwise

from bob_tui.core.frozen import frozen
from bob_tui.core.lines import split_lines
from bob_tui.core.workspace.diffs import align
from bob_tui.core.workspace.nearest import occurrences

_BLANKS = " \t"
_SOLID = re.compile(r"[^ \t]")
_INSIDE_WORD = re.compile(r"\w\w")
# How many of the file's characters may stand for one of the model's, by model's and file's kind.
_SCALES = {"  ": (1, 2, 1 / 2), "\t\t": (1,), " \t": (1 / 2, 1 / 4, 1 / 8), "\t ": (2, 4, 8)}


class UncertainIndentation(Exception):
    pass


@frozen
class Candidate:
    row: int
    before: int
    """How many characters of its first line, blanks aside, come before it."""
    after: int


@frozen
class Fitted:
    start: int
    end: int
    new: str
    reindented: bool


def find(text: str, old: str) -> list[Candidate]:
    """The first few places that differ from `old` only in blanks."""
    if not old.strip():
        return []
    # Blanks at an edge of the old text are indentation or trail a line, so a line ends there.
    head, tail = "\n" * (old[0] in _BLANKS), "\n" * (old[-1] in _BLANKS)
    squeezed, wanted = _squeeze(text), _squeeze(old)
    starts = occurrences(head + squeezed + tail, head + wanted + tail)
    if len(starts) == 1:
        edges = (starts[0], starts[0] + len(wanted))
        if any(edge and _INSIDE_WORD.match(squeezed, edge - 1) for edge in edges):
            return []
    return [
        Candidate(
            row=squeezed.count("\n", 0, start),
            before=len(squeezed[:start].rpartition("\n")[2].replace(" ", "")),
            after=len(squeezed[start + len(wanted) :].partition("\n")[0].replace(" ", "")),
        )
        for start in starts
    ]


def fit(text: str, place: Candidate, old: str, new: str) -> Fitted:
    """The stretch to replace, and the new text as the file would have written it."""
    old_lines, new_lines = _lines(old), _lines(new)
    start, end = _stretch(text, place, old, keeps_last_line=old_lines[-1] in new_lines)
    own_lines = text[start:end].split("\n")[: len(old_lines)]
    if not new and place.after and not old.endswith("\n"):
        start += len(_indent(own_lines[0]))  # the rest of the line still needs it
    continues_line = place.before > 0
    pairs = [
        (_indent(written), _indent(own))
        for written, own in islice(zip(old_lines, own_lines, strict=True), continues_line, None)
        if written.strip(_BLANKS)
    ]
    first = pairs[0] if pairs and not continues_line and old_lines[0].strip(_BLANKS) else None
    if first and not first[0] and first[1] and not _is_shifted(pairs):
        pairs = pairs[1:]  # copied from the first word on, so it says nothing about indentation
    indentation, result = _Indentation(text, pairs, first), list(new_lines)
    reindented = False
    for span in align(old_lines, new_lines):
        for at, index in enumerate(range(span.new_start, span.new_end), span.old_start):
            line, indent = new_lines[index], _indent(new_lines[index])
            if not span.changed and not (continues_line and (at == 0) != (index == 0)):
                result[index] = own_lines[at]
            elif line != indent and not (continues_line and index == 0):
                own = first[1] if first and (index, indent) == (0, first[0]) else None
                result[index] = (own or indentation.of(indent)) + line[len(indent) :]
                reindented |= result[index] != line
    return Fitted(start, end, "\n".join(result) + "\n" * new.endswith("\n"), reindented)


class _Indentation:
    """Translates the model's indentation, going by the lines that both it and the file have."""

    def __init__(
        self, text: str, pairs: list[tuple[str, str]], first: tuple[str, str] | None
    ) -> None:
        self._known = dict(pairs)
        self._pairs = sorted(set(pairs), key=lambda pair: len(pair[0]))
        self._unchanged = all(written == own for written, own in pairs)
        self._usable = (self._unchanged or _keeps_order(self._pairs)) and bool(
            pairs or not (first and first[1])
        )
        self._kinds = {unit[0] for unit in ("  ", "\t") if f"\n{unit}" in f"\n{text}"}
        self._written_kinds = set("".join(self._known))
        self._own_kinds = set("".join(self._known.values()))

    def of(self, indent: str) -> str:
        if not self._usable:
            raise UncertainIndentation
        if indent not in self._known:
            fits_file = not self._kinds or set(indent[:1]) <= self._kinds
            self._known[indent] = indent if self._unchanged and fits_file else self._scale(indent)
        return self._known[indent]

    def _scale(self, indent: str) -> str:
        """A depth that the old text lacks is certain only if one rule explains all the others."""
        written_kinds = self._written_kinds | set(indent)
        if len(written_kinds) != 1 or len(self._own_kinds) != 1:
            raise UncertainIndentation
        kinds = "".join([*written_kinds, *self._own_kinds])
        depths = [(len(written), len(own)) for written, own in self._pairs]
        if len(depths) == 1 and (kinds, depths[0][0] / depths[0][1]) in (
            (" \t", 4),
            ("\t ", 1 / 4),
        ):
            depths.append((0, 0))
        written, own = depths[0]
        scales = [k for k in _SCALES[kinds] if all(b - own == k * (a - written) for a, b in depths)]
        if len(scales) == 1:
            depth = own + scales[0] * (len(indent) - written)
            if depth >= 0 and depth == int(depth):
                return kinds[1] * int(depth)
        raise UncertainIndentation


def _is_shifted(pairs: list[tuple[str, str]]) -> bool:
    """Whether the lines after the first lack indentation too."""
    ordered = sorted(set(pairs), key=lambda pair: len(pair[0]))
    return _keeps_order(ordered) and any(written != own for written, own in pairs[1:])


def _keeps_order(pairs: list[tuple[str, str]]) -> bool:
    return all(len(a[0]) < len(b[0]) and len(a[1]) < len(b[1]) for a, b in pairwise(pairs))


def _stretch(text: str, place: Candidate, old: str, keeps_last_line: bool) -> tuple[int, int]:
    """It takes in the indentation of its first line, unless it starts further into that line."""
    rest = text.split("\n", place.row)[-1]
    start, rows = len(text) - len(rest), old.count("\n") + 1
    lines = rest.split("\n", rows)[:rows]
    end = start + len("\n".join(lines))
    if place.before or old[0] == "\n":
        start += _skip(lines[0], place.before)
    if place.after or old[-1] == "\n" or not (keeps_last_line or old[-1] in _BLANKS):
        end -= _skip(lines[-1][::-1], place.after)
    return start, end


def _skip(line: str, characters: int) -> int:
    """The offset past that many characters other than blanks, and past the blanks after them."""
    following = next(islice(_SOLID.finditer(line), characters, None), None)
    return following.start() if following else len(line)


def _squeeze(text: str) -> str:
    single = re.sub("  +", " ", text.replace("\t", " "))
    return single.replace(" \n", "\n").replace("\n ", "\n").strip(" ")


def _lines(text: str) -> list[str]:
    return [line.removesuffix("\n") for line in split_lines(text)]


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(_BLANKS))]
