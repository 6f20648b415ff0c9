"""Plan mode, from the plan to carrying it out."""

import pytest

from bob_tui.core import commands
from bob_tui.core.state import TextEntry
from tests.support.model import call, says
from tests.support.warm import run_bob

PLAN = "# Round once\n\n1. Move `round` to the end."


def submit(title="Round once"):
    return says(call("plan_submit", title=title, markdown="1. Move `round` to the end."))


def offered(request):
    return {tool["function"]["name"] for tool in request["tools"]}


async def test_a_plan_is_saved_presented_and_carried_out_as_edited(bob, workspace, model):
    model.script(submit(), says("Done."))
    await bob.start(mode="plan")
    await bob.turn()
    now = await bob.snapshot()
    (file,) = workspace.glob(".bob/plans/*-round-once.md")
    assert (file.read_text(), workspace / now.status.plan) == (f"{PLAN}\n", file)
    assert [each.text for each in now.entries if isinstance(each, TextEntry)] == [PLAN]
    file.write_text("2. Add a test.\n")
    bob.send(commands.AnswerPlan(carry_out=True))
    await bob.finish()
    status = (await bob.snapshot()).status
    assert (status.mode, status.plan) == ("agent", "")
    assert "2. Add a test." in model.sent("user", 1)[-1]
    assert offered(model.requests[0]) - offered(model.requests[1]) == {"plan_submit"}


async def test_declining_stays_in_plan_mode_and_no_plan_is_overwritten(bob, workspace, model):
    await bob.start(mode="plan")
    for title in ("../../Ä b", "../../Ä b", "?"):
        model.script(submit(title))
        await bob.turn()
        bob.send(commands.AnswerPlan(carry_out=False))
        bob.send(commands.AnswerPlan(carry_out=True))
    assert (await bob.snapshot()).status.mode == "plan"
    names = sorted(file.name[11:] for file in workspace.glob(".bob/plans/*"))
    assert names == ["plan.md", "ä-b-2.md", "ä-b.md"]


async def test_a_linked_folder_is_not_written_through(bob, workspace, home):
    (workspace / ".bob").mkdir()
    (workspace / ".bob/plans").symlink_to(home)
    await bob.start(mode="plan")
    assert "is a link" in await bob.use("plan_submit", title="t", markdown="m")
    assert not list(home.glob("*.md"))


@pytest.mark.parametrize("mode", ["plan", "ask"])
@pytest.mark.parametrize("by_sub_agent", [False, True])
async def test_nothing_is_edited_or_run(bob, workspace, model, mode, by_sub_agent):
    tries = says(
        call("write_file", path="made", content="x"), call("run_command", command="touch made")
    )
    spawn = says(call("spawn_subagent", task="Make it", tools=["read", "edit", "execute"]))
    model.script(*([spawn, tries, says(".")] if by_sub_agent else [tries]), says("."))
    await bob.start(mode=mode, trust=True, auto_approve=True)
    await bob.turn()
    assert not (workspace / "made").exists()
    assert not any({"write_file", "run_command"} & offered(request) for request in model.requests)


@pytest.mark.parametrize("mode", ["agent", "ask"])
async def test_other_modes_cannot_submit_one(bob, workspace, mode):
    await bob.start(mode=mode)
    assert "Refused" in await bob.use("plan_submit", title="t", markdown="m")
    assert not (workspace / ".bob/plans").exists()


def test_bob_run_prints_the_plan(workspace, model, configure):
    model.script(submit())
    done = run_bob("run", "--mode", "plan", "go", cwd=workspace)
    assert (done.returncode, done.stdout) == (0, f"{PLAN}\n")
    assert "The plan is saved as .bob/plans/" in done.stderr
