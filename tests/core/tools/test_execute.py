import re
from pathlib import Path

import pytest

from bob_tui.core.commands import ResolveApproval
from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.settings.folders import Folders
from tests.support.model import call, says
from tests.support.waiting import is_gone, pid_in, until


async def run(bob, command, **arguments):
    return await bob.use("run_command", "once", command=command, **arguments)


@pytest.mark.parametrize(
    ("command", "told"),
    [
        ("echo out; echo err >&2; exit 3", "out\nerr\n[exit code 3]"),
        ("cat", "[exit code 0]"),
        ("printf 'a\\377'", "a\ufffd\n[exit code 0]"),
        ("[[ -n $BASH ]] && basename $PWD", "shop\n[exit code 0]"),
        ("echo $GIT_PAGER $GIT_EDITOR", "cat false\n[exit code 0]"),
        ("exec >&- 2>&-; exit 4", "[exit code 4]"),
    ],
)
async def test_a_command_comes_back_with_its_output_and_code(bob, command, told):
    assert await run(bob, command) == told


async def test_a_timeout_ends_the_whole_process_group(bob):
    told = await run(bob, "sleep 300 & echo $! > pid; sleep 300", timeout=1)
    assert "Timed out" in told
    await until(lambda: is_gone(pid_in(bob.workspace / "pid")))


async def test_what_runs_on_ends_with_the_session(bob):
    told = await run(bob, "sleep 300 & echo $! > left")
    assert told.endswith("Use read_terminal or close_terminal.]\n[exit code 0]")
    await run(bob, "echo $$ > server; sleep 300", background=True)
    pids = [await until(lambda n=n: pid_in(bob.workspace / n)) for n in ("left", "server")]
    assert not any(map(is_gone, pids))
    await bob.close()
    assert all(map(is_gone, pids))


async def test_only_running_a_command_asks_and_it_names_the_terminals_folder(bob, model):
    (bob.workspace / "web").mkdir()
    assert "Opened" in await bob.use("open_terminal", raw='{"name": "ui", "cwd": "web"}')
    model.script(says(call("run_command", command="pwd", terminal="ui")), says("Done."))
    await bob.submit()
    approval = await bob.approval()
    assert approval.folder == "~/shop/web"
    bob.send(ResolveApproval(approval.id, "once"))
    await bob.finish()
    assert model.sent("tool")[-1] == f"{bob.workspace}/web\n[exit code 0]"
    assert await bob.use("list_terminals") == '"ui" in ~/shop/web: idle, exit code 0 from pwd'
    assert await bob.use("read_terminal", raw='{"name": "ui"}') == "[exit code 0]"
    assert await bob.use("close_terminal", raw='{"name": "ui"}') == 'Closed terminal "ui".'
    assert await bob.use("list_terminals") == "No terminal is open."


@pytest.mark.parametrize(
    ("profile", "key"),
    [
        ("", "sk-stored-0123"),
        ('apiKeyCommand = "echo sk-printed-0123"', "sk-printed-0123"),
    ],
    ids=["store", "command"],
)
async def test_a_command_gets_only_keys_that_the_users_shell_had(
    bob, model, configure, monkeypatch, profile, key
):
    monkeypatch.setenv("BOB_PASSPHRASE", "open sesame 0123")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-exported-0123")
    SecretStore(Folders.locate()).set("Local", "sk-stored-0123", "encrypted")
    configure(profile)
    await run(bob, "{ env; set; } > seen")
    assert model.headers[-1]["Authorization"] == f"Bearer {key}"
    seen = (bob.workspace / "seen").read_text()
    assert "OPENAI_API_KEY=sk-exported-0123" in seen
    assert not re.search("sk-stored|sk-printed|sesame", seen)


async def test_closing_the_session_ends_a_running_command(bob, model):
    await bob.start(trust=True, auto_approve=True)
    model.script(says(call("run_command", command="echo $$ > pid; sleep 300")))
    await bob.submit()
    shell = await until(lambda: pid_in(bob.workspace / "pid"))
    await bob.close()
    assert is_gone(shell)


async def test_long_output_gives_both_ends_and_the_rest_can_be_read_without_asking(bob):
    told = await run(bob, "seq 100000")
    assert len(told) <= 50_000
    assert told.startswith("1\n2\n")
    assert told.endswith("100000\n[exit code 0]")
    saved = re.search(r"all of it is in (\S+)\]", told)[1]
    assert await bob.use("read_file", path=saved, start_line=50_000, end_line=50_000) == "50000\n"


async def test_a_flood_fills_no_more_than_50_mb_of_disk(bob):
    told = await run(bob, "head -c 120000000 /dev/zero | tr '\\0' y")
    saved = Path(re.search(r"the first 52,428,800 bytes are in (\S+)\]", told)[1])
    assert saved.stat().st_size == 50 * 2**20


async def test_the_shell_can_be_chosen(bob, configure):
    configure('[terminal]\nshell = "sh"')
    assert (await run(bob, "basename $0")).startswith("sh\n")
    configure('[terminal]\nshell = "nowhere"')
    await bob.start()
    assert "correct terminal.shell" in await run(bob, "true")
