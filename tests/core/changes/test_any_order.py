"""Edits, the user's own edits, accepts, reverts, undos and redos in any order."""

import random
from contextlib import suppress
from itertools import count

import pytest

from bob_tui.core import queries
from bob_tui.core.errors import BobError
from tests.support.changes import edit, redo, turn, undo

SLOTS = 4
FILLER = "".join(f"{line}\r\n" for line in ("", "}", "", "}", "", "}", "", "}"))


def render(bobs, users):
    rows = (f"bob {at}={bobs[at]};\r\nuser {at}={users[at]};\r\n{FILLER}" for at in range(SLOTS))
    return "".join(rows).encode()


def bobs_values(file):
    rows = (line for line in file.read_text().split("\n") if line.startswith("bob"))
    return [int(line.partition("=")[2].rstrip(";")) for line in rows]


@pytest.mark.parametrize("seed", range(6))
async def test_the_users_lines_survive_whatever_is_taken_back(bob, seed):
    rng, values, file = random.Random(seed), count(1), bob.workspace / "f"
    users = [0] * SLOTS
    file.write_bytes(render([0] * SLOTS, users))
    await bob.start(trust=True, auto_approve=True)
    for _ in range(40):
        at, bobs = rng.randrange(SLOTS), bobs_values(file)
        deed = rng.choice(["edit", "edit", "user", "accept", "revert", "undo", "redo"])
        if deed == "edit":
            await turn(bob, edit(f"bob {at}={bobs[at]};", f"bob {at}={next(values)};"))
        elif deed == "user":
            users[at] = next(values)
            file.write_bytes(render(bobs, users))
        else:
            with suppress(BobError):  # nothing to do, or a conflict with an earlier revert
                if deed in ("undo", "redo"):
                    await (undo if deed == "undo" else redo)(bob)
                else:
                    hunks = (await bob.ask(queries.GetChange("f"))).change.hunks
                    request = queries.AcceptChange if deed == "accept" else queries.RevertChange
                    await bob.ask(request("f", rng.randrange(len(hunks))))
            assert deed != "accept" or bobs_values(file) == bobs
        assert file.read_bytes() == render(bobs_values(file), users)
        for listed in await bob.ask(queries.ListChanges()):
            assert listed.added == listed.removed <= SLOTS
