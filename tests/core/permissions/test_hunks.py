import pytest

from bob_tui.core import commands
from tests.support.changes import LINES, undo
from tests.support.model import call, says

PROPOSED = LINES.replace("line 2\n", "two\n").replace("line 28\n", "late\n")


@pytest.fixture
def file(workspace):
    (workspace / "f").write_bytes(LINES.replace("\n", "\r\n").encode())
    return workspace / "f"


async def propose(bob, path="f", content=PROPOSED):
    await bob.start(trust=True)
    bob.model.script(says(call("write_file", path=path, content=content)), says("Done."))
    await bob.submit()
    return await bob.approval()


@pytest.mark.parametrize("answer", ["once", "group", "auto-approve"])
async def test_only_the_taken_hunks_land_and_the_model_learns_which(bob, file, answer):
    approval = await propose(bob)
    bob.send(commands.ChooseHunks(approval.id, (1,)))
    assert (await bob.snapshot()).approvals[0].left_out == (1,)
    is_auto = answer == "auto-approve"
    bob.send(
        commands.SetAutoApprove(True) if is_auto else commands.ResolveApproval(approval.id, answer)
    )
    await bob.finish()

    assert file.read_bytes() == LINES.replace("line 2\n", "two\n").replace("\n", "\r\n").encode()
    landed, refused = bob.model.sent("tool")[0].split("This was refused")
    assert landed.endswith("This landed:\n@@ line 2\n-line 2\n+two\n")
    assert refused.endswith("\n@@ line 28\n-line 28\n+late")


async def test_leaving_every_hunk_out_is_a_rejection(bob, file):
    approval = await propose(bob)
    bob.send(commands.ChooseHunks(approval.id, (0, 1)))
    bob.send(commands.ResolveApproval(approval.id, "once"))
    await bob.finish()
    assert file.read_text() == LINES
    assert "rejected" in bob.model.sent("tool")[0]


async def test_an_edited_proposal_is_asked_again_and_can_be_undone(bob, file):
    approval = await propose(bob)
    bob.send(commands.EditProposal(approval.id, approval.change.after.replace("late", "mine")))
    again = await bob.approval()
    assert (again.is_edited, file.read_text()) == (True, LINES)
    bob.send(commands.ChooseHunks(again.id, (0,)))
    bob.send(commands.ResolveApproval(again.id, "once"))
    await bob.finish()

    assert file.read_text() == LINES.replace("line 28\n", "mine\n")
    assert bob.model.sent("tool")[0].endswith("-line 2\n+two\n@@ line 28\n-mine\n+late")
    await undo(bob)
    assert file.read_text() == LINES


async def test_a_key_that_the_user_fills_in_does_not_reach_the_model(bob):
    approval = await propose(bob, ".env", "TOKEN=\n")
    bob.send(commands.EditProposal(approval.id, "TOKEN=hunter2\n"))
    await bob.finish("once")
    assert (bob.workspace / ".env").read_text() == "TOKEN=hunter2\n"
    assert "altered" in bob.model.sent("tool")[0]
    assert "hunter2" not in bob.model.sent("tool")[0]


@pytest.mark.parametrize(
    "made", [call("delete_file", path="f"), call("write_file", path="new", content="x")]
)
async def test_a_file_is_neither_made_nor_deleted_without_its_only_hunk(bob, file, made):
    bob.model.script(says(made), says("Done."))
    await bob.submit()
    approval = await bob.approval()
    bob.send(commands.ChooseHunks(approval.id, (0,)))
    bob.send(commands.ResolveApproval(approval.id, "once"))
    await bob.finish()
    assert list(bob.workspace.iterdir()) == [file]
