import json

import pytest

from bob_tui.core import commands, events, queries
from bob_tui.core.library_queries import ListLibrary
from tests.support.model import call, says


def times_sent(model, text):
    return json.dumps(model.requests[-1]["messages"]).count(text)


async def test_the_model_sees_descriptions_and_loads_a_body(bob, model, put, skill):
    put("AGENTS.md", "Use tabs.")
    skill(".bob/skills/pdf")
    put(".bob/skills/pdf/scripts/fill.py", "")
    await bob.start(trust=True, can_ask=True)
    result = await bob.use("use_skill", name="PDF")
    assert "Run the script." in result and "scripts/fill.py" in result
    (system,) = model.sent("system")
    assert "Use tabs." in system and "- pdf: For PDFs" in system and "Run the script" not in system
    assert model.sent("system", 0) == [system]
    assert "The skills are: pdf" in await bob.use("use_skill", name="../pdf")
    assert await bob.notices() == ["Loaded AGENTS.md, 1 skill. See /skills."]
    assert "Instructions" in [part.name for part in (await bob.ask(queries.GetContextUse())).parts]


@pytest.mark.parametrize("mode", ["agent", "plan", "ask"])
async def test_use_skill_is_offered_in_each_mode_once_there_is_a_skill(bob, model, skill, mode):
    await bob.start(mode=mode)
    assert "no skills" in await bob.use("use_skill", name="pdf")
    assert "use_skill" not in model.offered()
    skill("~/bob/skills/pdf")
    assert "Run the script." in await bob.use("use_skill", name="pdf")
    assert "use_skill" in model.offered()
    assert ("plan_submit" in model.offered()) == (mode == "plan")


async def test_skills_are_not_listed_while_their_tool_is_off(bob, model, skill, configure):
    configure('[tools]\ndisabledTools = ["use_skill"]\n')
    skill("~/bob/skills/pdf")
    assert "off" in await bob.use("use_skill", name="pdf")
    assert "For PDFs" not in model.sent("system")[0]


async def test_the_prompt_holds_still_during_a_turn(bob, model, put):
    put("AGENTS.md", "Old rule.")
    await bob.start(trust=True)
    model.script(says(call("write_file", path="AGENTS.md", content="New rule.")), says("Done."))
    await bob.submit()
    approval = await bob.approval()
    put("~/bob/AGENTS.md", "My rule.")
    assert len((await bob.ask(ListLibrary())).instructions) == 2
    bob.send(commands.ResolveApproval(approval.id, "once"))
    await bob.finish()
    assert model.sent("system") == model.sent("system", 0)
    await bob.use("list_directory")
    assert "New rule." in model.sent("system")[0]


async def test_a_skills_own_files_are_read_without_asking_and_no_others(bob, put, skill, home):
    folder = skill("~/bob/skills/pdf").parent
    put("~/bob/skills/pdf/references/forms.md", "<forms>")
    put("~/bob/skills/pdf/.env", "KEY=1")
    (folder / "link.md").symlink_to(home / "bob/config.toml")
    assert await bob.use("read_file", path=f"{folder}/references/forms.md") == "<forms>"
    found = await bob.use("search_files", pattern="<forms>|KEY|endpoint", path=str(folder))
    assert found == f"{folder}/references/forms.md:1:<forms>"
    for name in ("../../config.toml", "link.md", ".env"):
        await bob.use("read_file", "reject", path=f"{folder}/{name}")
    await bob.use("list_directory", "reject", path=str(folder.parent))


@pytest.mark.parametrize("path", [".claude/commands/a.md", ".Claude/skills/a/run.sh"])
async def test_writing_a_command_or_skill_always_asks(bob, path):
    await bob.start(trust=True, auto_approve=True)
    await bob.use("write_file", "reject", path=path, content="x")
    assert bob.all(events.ApprovalRequested)[0].approval.always_asks


async def test_a_sub_agent_gets_instructions_and_skills_but_not_the_plan(bob, model, put, skill):
    put("AGENTS.md", "Use tabs.")
    put("api/AGENTS.md", "<api rule>")
    skill(".bob/skills/pdf")
    await bob.start(trust=True, mode="plan")
    await bob.use("list_directory", path="api")
    spawn = call("spawn_subagent", task="Look", tools=["read", "planning"])
    model.script(says(spawn), says(call("list_directory", path="api")), says("Seen."), says("Ok."))
    await bob.turn()
    assert "Use tabs." in model.sent("system", -2)[0] and "- pdf" in model.sent("system", -2)[0]
    assert "use_skill" in model.offered(-2) and "plan_submit" not in model.offered(-2)
    assert "<api rule>" in model.sent("tool", -2)[0]


@pytest.fixture
async def nested(bob, put):
    put("api/AGENTS.md", "<api rule>")
    put("api/v2/claude.md", "<v2 rule>")
    put("api/v2/a.py", "a")
    put("api/b.py", "b")
    await bob.start(trust=True)


async def test_nested_instructions_come_once_and_the_nearest_last(bob, model, nested):
    reads = [call("read_file", path="api/v2/a.py") for _ in range(2)]
    model.script(says(*reads), says(call("read_file", path="api/b.py")), says("Done."))
    await bob.turn()
    assert "<api rule>" not in json.dumps(model.requests[0])
    result = max(model.sent("tool"), key=len)
    assert result.index("<api rule>") < result.index("<v2 rule>")
    summaries = [event.entry.summary for event in bob.all(events.ToolFinished)]
    assert "1 line, with api/AGENTS.md, api/v2/claude.md" in summaries
    assert (await bob.ask(ListLibrary())).instructions == ("api/AGENTS.md", "api/v2/claude.md")
    await bob.start(resume="latest")
    await bob.use("read_file", path="api/v2/a.py")
    assert (times_sent(model, "<api rule>"), times_sent(model, "<v2 rule>")) == (1, 1)


@pytest.mark.parametrize("loss", ["clear", "summary"])
async def test_nested_instructions_come_again_once_they_are_gone(bob, model, nested, loss):
    await bob.use("read_file", path="api/b.py")
    if loss == "clear":
        bob.send(commands.ClearConversation())
    else:
        model.script(says("It read a file."))
        bob.send(commands.Compact(""))
        await bob.finish()
    assert "<api rule>" in await bob.use("read_file", path="api/b.py")
    assert times_sent(model, "<api rule>") == 1


async def test_a_mention_brings_its_folders_instructions(bob, model, nested):
    model.script(says(call("read_file", path="api/b.py")), says("Done."))
    await bob.turn(text="Explain @api/b.py")
    assert "<api rule>" in model.sent("user")[0] and times_sent(model, "<api rule>") == 1


async def test_nested_instructions_need_trust_and_must_be_the_projects(bob, put):
    put("api/AGENTS.md", "<rule>")
    put("node_modules/left/AGENTS.md", "<rule>")
    assert await bob.use("list_directory", path="api") == "AGENTS.md"
    assert "Skipped api/AGENTS.md: this folder is not trusted" in (await bob.notices())[-1]
    await bob.start(trust=True)
    assert await bob.use("list_directory", path="node_modules/left") == "AGENTS.md"


async def test_the_projects_files_come_and_go_with_trust(bob, model, put, skill):
    put("AGENTS.md", "Use tabs.")
    skill(".bob/skills/pdf")
    await bob.start()
    for trusted in (True, False):
        bob.send(commands.SetTrust(trusted))
        while (await bob.next(events.StatusChanged)).status.trusted != trusted:
            pass
        await bob.use("list_directory")
        assert ("Use tabs." in model.sent("system")[0]) == trusted
        assert ("use_skill" in model.offered()) == trusted


async def test_a_command_that_grows_too_large_is_never_sent(bob, model, put):
    put("~/bob/commands/big.md", "$ARGUMENTS " * 3000)
    result = await bob.turn(text=f"/big {'x' * 1000}")
    assert "2 MB" in result.problem and not model.requests
