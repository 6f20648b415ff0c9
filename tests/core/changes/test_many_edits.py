"""Generated edits and undos through a whole session, against lists of lines kept beside it."""

import copy
import random
from itertools import count

import pytest

from bob_tui.core import queries
from tests.support.changes import edit, redo, turn, undo

pytestmark = pytest.mark.slow

EDITS, EDITS_A_TURN = 1000, 10
ENCODINGS = {
    "ascii": (b"", "plain\t".encode("ascii")),
    "utf-8": (b"", "Grüße 你好\u2028".encode()),
    "utf-8-bom": (b"\xef\xbb\xbf", "für €".encode()),
    "latin-1": (b"", "für \x85\xa0".encode("latin-1")),
    "shift-jis": (b"", "表示ソ".encode("shift-jis")),
    "broken": (b"\xef\xbb\xbf", b"\xc3 \xff\xfe \r \x0c\xed\xb2\x80"),
}
ENDINGS = {"lf": [b"\n"], "crlf": [b"\r\n"], "mixed": [b"\n", b"\r\n"]}


def make_files(rng, marks):
    """Each line is a mark that edits can name, text that they never name, and an ending."""
    files = {}
    for encoding, (_, text) in ENCODINGS.items():
        for style, endings in ENDINGS.items():
            lines = [[next(marks), rng.choice([b"", text]), rng.choice(endings)] for _ in range(20)]
            lines[-1][2] = rng.choice([b"", *endings])
            files[f"{encoding}.{style}"] = lines
    return files


def as_bytes(name, lines):
    bom, _ = ENCODINGS[name.partition(".")[0]]
    return bom + b"".join(mark.encode() + text + ending for mark, text, ending in lines)


def random_edit(rng, files, marks):
    name = rng.choice(list(files))
    lines = files[name]
    at = rng.randrange(len(lines) - 1)
    line, following = lines[at : at + 2]
    old, kind = line[0], rng.choice(["change", "join", "insert", "delete"])
    if kind == "join" and not line[1]:  # across a line ending
        old = f"{line[0]}\n{following[0]}"
        line[0], following[0] = next(marks), next(marks)
        return edit(old, f"{line[0]}\n{following[0]}", name)
    if kind == "insert" and not name.endswith("mixed"):
        lines.insert(at, [next(marks), b"", line[2]])
        return edit(old, f"{lines[at][0]}\n{old}", name)
    if kind == "delete" and not line[1] and len(lines) > 5:
        del lines[at]
        return edit(f"{old}\n", "", name)
    line[0] = next(marks)
    return edit(old, line[0], name)


async def test_a_thousand_edits_and_their_undos_leave_no_stray_byte(bob):
    rng, marks = random.Random(4), (f"<{number}>" for number in count())
    history = [make_files(rng, marks)]
    for name, lines in history[0].items():
        (bob.workspace / name).write_bytes(as_bytes(name, lines))

    def check():
        on_disk = {path.name: path.read_bytes() for path in bob.workspace.iterdir()}
        assert on_disk == {name: as_bytes(name, lines) for name, lines in history[-1].items()}

    for _ in range(EDITS // EDITS_A_TURN):
        history.append(copy.deepcopy(history[-1]))
        calls = [random_edit(rng, history[-1], marks) for _ in range(EDITS_A_TURN)]
        assert all(told.startswith("Edited") for told in await turn(bob, *calls))
        check()
        while len(history) > 1 and rng.random() < 0.4:
            await undo(bob)
            undone = history.pop()
            check()
            if rng.random() < 0.3:
                await redo(bob)
                history.append(undone)
                check()
    await bob.start(resume="latest")
    while len(history) > 1:
        await undo(bob)
        history.pop()
        check()
    assert await bob.ask(queries.ListChanges()) == ()
