"""Guesses which files a request is about, from the words that they share with it."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import PurePath

from bob_tui.core.frozen import frozen
from bob_tui.core.workspace.endings import flatten
from bob_tui.core.workspace.paths import Workspace
from bob_tui.core.workspace.search_walk import walk

MOST_FILES = 2000
_MOST_CHOSEN = 3
_STEM_CHARS = 5
_FILE_BYTES, _MOST_BYTES = 200_000, 4_000_000
_PART_LINES = 50
_NAMED, _IN_TITLE = 100, 2
_SHARE_OF_BEST = 0.5
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}")
_NAME = re.compile(r"[\w./-]*\w")
_IMPORT = re.compile(
    r"^(?:[ \t#]*(?:from|import|include|source|use) |.*\brequire\().*", re.MULTILINE
)
_OPENS_PART = re.compile(r"\S|\s+(?:@|def |async |fn |func |public |private )")
_FILLER = """the and for that this with from not are has have was can you but its than then them
    they there when what why how should would could please fix add make code file does doesn out
    into all any more only each one some use also"""
_GENERATED = ("__pycache__", "node_modules", "venv")


@frozen
class Likely:
    path: str
    text: str
    first: int = 1
    last: int | None = None
    """The lines, where the file is too long to show."""


def project_files(workspace: Workspace) -> list[str]:
    """The first few thousand that the model may read unasked, those nearest to the top first."""
    root, rules = workspace.root, workspace.ignore_rules()
    inside = os.path.join(root, "")  # noqa: PTH118  for its slash

    def enters(path: str) -> bool:
        name, relative = PurePath(path).name, path.removeprefix(inside)
        return not (name.startswith(".") or name in _GENERATED or rules.hides(relative, True))

    entries = islice(walk(root, root, enters=enters), MOST_FILES)
    paths = (e.path.removeprefix(inside) for e in entries if e.is_file(follow_symlinks=False))
    allowed = (path for path in paths if path.isprintable() and not rules.withholds(path))
    return sorted(allowed, key=lambda path: path.count("/"))


def likely_files(workspace: Workspace, paths: list[str], request: str, room: int) -> list[Likely]:
    """The best matches and what those import, within that many characters."""
    texts = dict(_texts(workspace, paths))
    wanted, named = _stems(request) - _stems(_FILLER), _names(request)
    scores = _scores(list(texts.items()), wanted)
    for at, path in enumerate(texts):
        scores[at] += _NAMED * bool({path, PurePath(path).name} & named)
    least = max(scores, default=0) * _SHARE_OF_BEST
    ranked = sorted(zip(scores, texts, strict=True), key=lambda pair: -pair[0])
    best = [path for score, path in ranked[:_MOST_CHOSEN] if score and score >= least]
    imports = " ".join(line for path in best for line in _IMPORT.findall(texts[path]))
    modules = set(re.findall(r"[\w-]+", imports))
    chosen: list[Likely] = []
    for path in dict.fromkeys((*best, *(path for path in texts if PurePath(path).stem in modules))):
        likely = Likely(path, texts[path])
        if len(likely.text) > room and path in best:
            likely = _best_part(likely, wanted)
        if len(chosen) < _MOST_CHOSEN and len(likely.text) <= room:
            chosen.append(likely)
            room -= len(likely.text)
    return chosen


def _texts(workspace: Workspace, paths: list[str]) -> Iterator[tuple[str, str]]:
    left = _MOST_BYTES
    for path in paths:
        with suppress(OSError, UnicodeDecodeError):
            if (size := (file := workspace.root / path).stat().st_size) <= min(_FILE_BYTES, left):
                text, left = flatten(file.read_bytes().decode("utf-8-sig")), left - size
                if text.strip() and "\0" not in text:
                    yield path, text


def _scores(documents: list[tuple[str, str]], wanted: set[str]) -> list[float]:
    """Each is a title and a text. A word counts the more, the fewer of them hold it."""
    shared = [wanted & _stems(f"{title} {text}") for title, text in documents]
    holders = Counter(stem for stems in shared for stem in stems)
    weights = {stem: math.log(1 + len(documents) / count) for stem, count in holders.items()}
    return [
        math.fsum(weights[stem] for stem in stems)
        + math.fsum(weights[stem] * _IN_TITLE for stem in stems & _stems(title))
        for (title, _), stems in zip(documents, shared, strict=True)
    ]


def _best_part(file: Likely, wanted: set[str]) -> Likely:
    """A definition or a paragraph."""
    lines, starts = file.text.split("\n"), [0]
    for row, (before, line) in enumerate(pairwise(lines), 1):
        if (not before.strip() and _OPENS_PART.match(line)) or row - starts[-1] == _PART_LINES:
            starts.append(row)
    parts = ["\n".join(lines[start:end]).rstrip() for start, end in pairwise([*starts, len(lines)])]
    scores = _scores([(part.partition("\n")[0], part) for part in parts], wanted)
    best = scores.index(max(scores))
    first = starts[best] + 1
    return Likely(file.path, f"{parts[best]}\n", first, first + parts[best].count("\n"))


def _names(text: str) -> set[str]:
    return {name.removeprefix("./") for name in _NAME.findall(text)}


def _stems(text: str) -> set[str]:
    return {word.lower().removesuffix("s")[:_STEM_CHARS] for word in set(_WORD.findall(text))}
