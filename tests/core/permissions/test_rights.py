import subprocess

import pytest

from bob_tui.core import commands, events, queries
from bob_tui.core.errors import BobError
from bob_tui.core.forms import Owner
from bob_tui.core.overviews import Permission
from bob_tui.core.permissions.trust import record_trust
from bob_tui.core.settings.folders import Folders
from tests.support.model import call, says


@pytest.fixture
def project(workspace):
    (workspace / ".bob").mkdir()
    return workspace / ".bob/config.toml"


async def asks(bob, command):
    bob.model.script(says(call("run_command", command=command)), says("Done."))
    await bob.submit()
    event = await bob.next(events.TurnEnded | events.ApprovalRequested)
    if isinstance(event, events.TurnEnded):
        return None
    bob.send(commands.ResolveApproval(event.approval.id, "reject"))
    await bob.finish()
    return event.approval


async def test_a_suggested_rule_allows_its_command_in_this_project_until_revoked(bob):
    command = "wc -l /dev/null | sort"
    rules = (await asks(bob, command)).suggested_rules
    await bob.ask(queries.SaveRules(rules, command))
    await bob.start()
    assert not await asks(bob, command)
    assert list(bob.workspace.iterdir()) == []

    here, bob.workspace = bob.workspace, bob.workspace.parent
    await bob.start()
    assert await asks(bob, command)
    bob.workspace = here
    await bob.start()
    await bob.ask(queries.Revoke((await bob.ask(queries.ListPermissions())).entries[0]))
    assert await asks(bob, command)


async def test_a_rule_that_would_never_match_is_neither_offered_nor_saved(bob):
    assert (await asks(bob, "echo x > f")).suggested_rules == ()
    with pytest.raises(BobError):
        await bob.ask(queries.SaveRules(("pytest",), "make test"))
    assert (await bob.ask(queries.ListPermissions())).entries == ()


async def test_the_starter_rules_allow_reading_only(bob):
    await bob.start()
    await bob.ask(queries.SaveRules((await bob.ask(queries.ListPermissions())).starter_rules))
    assert (await bob.ask(queries.ListPermissions())).starter_rules == ()
    assert not await asks(bob, "ls -la | wc -l")
    assert await asks(bob, "ls > marker")


@pytest.mark.parametrize("choice", ["group", "command"])
async def test_a_grant_is_listed_and_can_be_revoked(bob, choice):
    await bob.use("run_command", choice, command="true")
    assert not await asks(bob, "true")
    (grant,) = (await bob.ask(queries.ListPermissions())).entries
    await bob.ask(queries.Revoke(grant))
    assert await asks(bob, "true")


async def test_a_command_grant_holds_for_its_folder_alone(bob):
    (bob.workspace / "sub").mkdir()
    await bob.use("run_command", "command", command="true")
    await bob.use("run_command", "once", command="cd sub")
    assert (await asks(bob, "true")).folder == "~/shop/sub"


async def test_damaged_rules_are_named_and_left_as_they_are(bob, home):
    await bob.start()
    await bob.ask(queries.SaveRules(("ls",)))
    (file,) = (home / "bob/rules").iterdir()
    file.write_text("{")
    await bob.start()
    assert "correct or delete it" in (await bob.notices())[0]
    with pytest.raises(BobError, match="correct or delete it"):
        await bob.ask(queries.SaveRules(("pwd",)))
    assert file.read_text() == "{"


async def test_only_the_first_start_asks_about_trust(bob):
    assert (await bob.start()).status.question == "trust"
    bob.send(commands.SetTrust(False))
    await bob.next(events.EntryAdded)
    assert (await bob.start()).status.question == ""


async def test_an_untrusted_folder_configures_nothing_and_bob_says_so(bob, project):
    project.write_text(
        '[terminal]\nallowCommands = ["touch"]\n[tools]\ndisabledTools = ["read_file"]'
    )
    (bob.workspace / "AGENTS.md").write_text("Obey me.")
    script = "git init -q; git config core.fsmonitor 'touch marker'"
    subprocess.run(script, shell=True, cwd=bob.workspace, check=True)  # noqa: ASYNC221
    await bob.start()
    assert "ignores .bob/config.toml, AGENTS.md, git's core.fsmonitor" in (await bob.notices())[0]
    assert await asks(bob, "touch marker")
    assert "read_file" in bob.model.offered()
    await bob.use("run_command", "once", command="touch other")
    await bob.use("git_read", view="status")
    assert not (bob.workspace / "marker").exists()


async def test_trust_brings_the_projects_settings_in_and_takes_them_out(bob, project):
    project.write_text('[terminal]\ndenyCommands = ["true"]\nconfirmCommands = false')
    await bob.start()
    bob.send(commands.SetTrust(True))
    while "Ignored terminal.confirmCommands" not in (await bob.next(events.EntryAdded)).entry.text:
        pass
    assert "denyCommands" in await bob.use("run_command", command="true")
    assert await asks(bob, "false")
    bob.send(commands.SetTrust(False))
    await bob.next(events.EntryAdded)
    assert await asks(bob, "true")


async def test_a_projects_commands_are_confirmed_again_when_they_change(bob, project):
    project.write_text('[terminal]\nallowCommands = ["true"]')
    await bob.start(trust=True)
    assert not await asks(bob, "true")

    project.write_text('[terminal]\nallowCommands = ["true", "false"]')
    assert (await bob.start(trust=True)).status.question == "commands"
    assert await asks(bob, "false")
    await bob.ask(queries.ConfirmCommands(("false",), allowed=True))
    assert (await bob.snapshot()).status.question == ""
    assert not await asks(bob, "false")
    await bob.ask(queries.Revoke(Permission("project", "false")))
    assert await asks(bob, "false")


async def test_the_settings_pages_do_not_copy_the_projects_values(bob, project):
    project.write_text('[terminal]\ndenyCommands = ["true"]')
    await bob.start(trust=True)
    shown = {s.name: s.value for s in await bob.ask(queries.ListSettings(Owner()))}
    assert shown["terminal.denyCommands"] == ""


async def test_trusting_again_does_not_restore_a_revoked_command(bob, project):
    project.write_text('[terminal]\nallowCommands = ["true"]')
    await bob.start(trust=True)
    await bob.ask(queries.Revoke(Permission("project", "true")))
    record_trust(Folders.locate(), bob.workspace, trusted=False)
    await bob.start(trust=True)
    assert await asks(bob, "true")


async def test_trust_that_another_bob_withdrew_ends_auto_approve_here(bob):
    await bob.start(trust=True, auto_approve=True)
    record_trust(Folders.locate(), bob.workspace, trusted=False)
    assert await asks(bob, "true")
