import os

import pytest

from bob_tui.core import commands, events
from tests.support.model import call, says

READ_TOOLS = [
    *("read_file", "list_directory", "search_files", "open_file", "git_read"),
    *("memory_read", "memory_list", "manage_todo_list", "spawn_subagent"),
]


@pytest.fixture
async def auto(bob):
    await bob.start(trust=True, auto_approve=True)
    return bob


async def test_nothing_is_written_before_approval_and_the_note_reaches_the_model(bob, model):
    (bob.workspace / "a").write_text("one\n")
    edit = {"path": "a", "old_text": "one", "new_text": "two"}
    for choice, content in (("reject", "one\n"), ("once", "two\n")):
        model.script(says(call("edit_file", **edit)), says("Done."))
        await bob.submit()
        approval = await bob.approval()
        assert (approval.change.before, approval.change.after) == ("one\n", "two\n")
        assert (bob.workspace / "a").read_text() == "one\n"
        bob.send(commands.ResolveApproval(approval.id, choice, f"why I chose {choice}"))
        await bob.finish()

        assert model.sent("tool")[-1].endswith(f"Note from the user: why I chose {choice}")
        assert (bob.workspace / "a").read_text() == content


async def test_once_means_once(bob):
    await bob.use("run_command", "once", command="true")
    assert "rejected" in await bob.use("run_command", "reject", command="true")


async def test_a_group_grant_covers_that_group_only_and_is_not_resumed(bob):
    await bob.use("write_file", "group", path="a", content="x")
    assert "Deleted" in await bob.use("delete_file", path="a")
    await bob.use("run_command", "reject", command="true")
    await bob.use("write_file", "reject", path=".env", content="x")
    await bob.start(resume="latest")
    await bob.use("write_file", "reject", path="a", content="x")
    assert os.listdir(bob.workspace) == []


async def test_a_command_grant_covers_exactly_that_text(bob):
    await bob.use("run_command", "command", command="echo hi")
    assert (await bob.use("run_command", command="echo hi")).startswith("hi")
    assert "rejected" in await bob.use("run_command", "reject", command="echo hi; touch x")


async def test_a_group_grant_releases_the_other_waiting_reads(bob, model, configure):
    configure("[workspace]\nconfirmReads = true")
    model.script(says(call("list_directory"), call("list_directory", path=".")), says("Done."))
    await bob.submit()
    first, _ = await bob.approval(), await bob.approval()
    bob.send(commands.ResolveApproval(first.id, "group"))
    await bob.finish()
    assert model.sent("tool") == ["[The folder is empty.]"] * 2


async def test_a_read_outside_asks_and_shows_where_a_link_leads(bob, home):
    (home / "notes").write_text("private")
    (bob.workspace / "link").symlink_to(home / "notes")
    for path in ("../notes", "~/notes", "link"):
        assert "private" not in await bob.use("read_file", "reject", path=path)
    assert bob.all(events.ApprovalRequested)[-1].approval.subject == f"link → {home}/notes"
    assert await bob.use("read_file", "once", path="link") == "private"


async def test_auto_approve_covers_edits_commands_and_outside_reads(auto, home):
    assert "Created" in await auto.use("write_file", path="a", content="x")
    assert "x" in await auto.use("run_command", command="cat a")
    assert "shop/" in await auto.use("list_directory", path=str(home))


@pytest.mark.parametrize(
    "path",
    [
        *(".env", "app/.ENV.local", "deploy/id_ed25519", "tls.pem", "../outside", "out/file"),
        *(".git/hooks/pre-commit", "sub/.GIT/config", ".bob/config.toml", ".bob/skills/x/SKILL.md"),
        *(".mcp.json", ".bobignore", "~/bob/mcp.json"),
    ],
)
async def test_some_writes_always_ask_and_offer_no_grant(auto, home, path):
    (auto.workspace / "out").symlink_to(home)
    assert "rejected" in await auto.use("write_file", "reject", path=path, content="x")
    assert auto.all(events.ApprovalRequested)[0].approval.choices == ("once", "reject")


async def test_bobs_own_settings_always_ask_even_inside_the_workspace(bob, home):
    bob.workspace = home
    await bob.start(trust=True, auto_approve=True)
    assert "rejected" in await bob.use("delete_file", "reject", path="bob/config.toml")


async def test_reading_a_secret_always_asks_whatever_it_is_called(auto):
    (auto.workspace / ".env").write_text("TOKEN=1")
    (auto.workspace / "harmless").symlink_to(".env")
    assert "TOKEN" not in await auto.use("read_file", "reject", path="harmless")
    assert "TOKEN" not in await auto.use("search_files", "reject", pattern=".", path=".env")
    assert "TOKEN" not in await auto.use("edit_file", path=".env", old_text="TOKEN=2", new_text="")


async def test_a_choice_that_was_not_offered_does_nothing(bob, model):
    model.script(says(call("write_file", path=".env", content="x")))
    await bob.submit()
    approval = await bob.approval()
    bob.send(commands.ResolveApproval(approval.id, "group"))
    assert (await bob.snapshot()).approvals == (approval,)


@pytest.mark.parametrize("rules", ["private/\n", "\ufeff Private/ \r\n\r\n!\r\n"])
async def test_bobignore_hides_paths_from_every_tool(auto, rules):
    (auto.workspace / ".bobignore").write_text(rules)
    (auto.workspace / "private").mkdir()
    (auto.workspace / "private/plan").write_text("needle")
    (auto.workspace / "link").symlink_to("private/plan")

    for tool, arguments in (
        ("read_file", {"path": "private/plan"}),
        ("read_file", {"path": "link"}),
        ("list_directory", {"path": "private"}),
        ("write_file", {"path": "private/new", "content": ""}),
        ("delete_file", {"path": "x/../private/plan"}),
    ):
        assert "hidden by .bobignore" in await auto.use(tool, **arguments)
    assert "private" not in await auto.use("list_directory")
    assert await auto.use("search_files", pattern="needle") == "No matches."


async def test_auto_approve_needs_trust_and_trust_lasts(bob):
    assert not (await bob.start(auto_approve=True)).status.auto_approve
    assert "not trusted" in (await bob.notices())[0]
    await bob.use("run_command", "reject", command="true")

    await bob.start(trust=True)
    assert (await bob.start(auto_approve=True)).status.auto_approve
    bob.send(commands.SetTrust(False))
    await bob.next(events.EntryAdded)
    assert not (await bob.snapshot()).status.auto_approve
    assert not (await bob.start()).status.trusted


async def test_trust_does_not_reach_a_clone_inside_the_folder(bob):
    await bob.start(trust=True)
    bob.workspace /= "clone"
    bob.workspace.mkdir()
    assert not (await bob.start()).status.trusted


@pytest.mark.parametrize("mode", ["plan", "ask"])
async def test_read_only_modes_neither_offer_nor_run_other_tools(bob, model, mode):
    await bob.start(trust=True, auto_approve=True, mode=mode)
    assert f"in {mode} mode" in await bob.use("write_file", path="a", content="x")
    assert f"in {mode} mode" in await bob.use("run_command", command="touch a")
    planning = {"preview_plan", "update_plan", *["plan_submit"] * (mode == "plan")}
    assert set(model.offered()) - set(READ_TOOLS) == planning
    assert set(model.offered()) >= set(READ_TOOLS)
    assert f"{mode} mode" in model.sent("system")[0]
    assert os.listdir(bob.workspace) == []


async def test_leaving_agent_mode_during_an_approval_stops_the_edit(bob, model):
    model.script(says(call("write_file", path="a", content="x")), says("Done."))
    await bob.submit()
    approval = await bob.approval()
    bob.send(commands.SetMode("ask"))
    bob.send(commands.ResolveApproval(approval.id, "once"))
    await bob.finish()
    assert os.listdir(bob.workspace) == []


async def test_a_disabled_tool_is_neither_offered_nor_run(bob, model, configure):
    configure('[tools]\ndisabledTools = ["Run_Command", "run_comand"]')
    assert "turned run_command off" in await bob.use("run_command", command="true")
    assert "run_command" not in model.offered()
    assert "names run_comand" in (await bob.notices())[0]


async def test_a_sub_agents_unknown_tool_is_named_at_the_start(bob, configure):
    configure('[subAgent]\ntools = ["read_fil"]')
    await bob.start()
    assert "Did you mean read_file?" in (await bob.notices())[0]


async def test_the_confirm_settings_turn_asking_off(bob, configure):
    configure("[terminal]\nconfirmCommands = false\n[workspace]\nconfirmFileChanges = false")
    assert "Created" in await bob.use("write_file", path="a", content="x")
    assert "exit code 0" in await bob.use("run_command", command="true")
    assert "rejected" in await bob.use("write_file", "reject", path=".env", content="x")


async def test_command_rules_apply_and_deny_beats_auto_approve(bob, configure):
    configure('[terminal]\nallowCommands = ["echo"]\ndenyCommands = ["touch"]')
    assert (await bob.use("run_command", command="echo hi")).startswith("hi")
    await bob.start(trust=True, auto_approve=True)
    assert "denyCommands" in await bob.use("run_command", command="echo hi && touch a")
    assert "rejected" in await bob.use("run_command", "reject", command="tou\\\nch a")
    assert os.listdir(bob.workspace) == []
