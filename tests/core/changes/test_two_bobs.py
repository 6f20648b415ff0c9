import pytest

from bob_tui.core import queries
from bob_tui.core.errors import BobError
from tests.support.changes import LINES, edit, turn, undo
from tests.support.driver import Driver


@pytest.fixture
def file(workspace):
    (workspace / "f").write_text(LINES)
    return workspace / "f"


@pytest.fixture
async def other(bob):
    driver = Driver(bob.workspace, bob.model)
    yield driver
    await driver.close()


async def test_each_takes_back_only_its_own_lines(bob, other, file):
    await turn(bob, edit("line 5\n", "five\n"))
    await turn(other, edit("line 6\n", "six\n"))
    await undo(bob)
    assert file.read_text() == LINES.replace("line 6\n", "six\n")
    await undo(other)
    assert file.read_text() == LINES


async def test_an_undo_stops_at_a_line_that_the_other_has_changed(bob, other, file):
    await turn(bob, edit("line 5\n", "five\n"))
    earlier = await bob.ask(queries.PreviewRewind(None))
    await turn(other, edit("five\n", "FIVE\n"))
    with pytest.raises(BobError, match="changed since this preview"):
        await bob.ask(queries.ApplyPreview(earlier.id))
    with pytest.raises(BobError, match="has a conflict"):
        await undo(bob)
    assert file.read_text() == LINES.replace("line 5\n", "FIVE\n")
