import asyncio
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from bob_tui.core import redaction
from bob_tui.core.credentials import key_command
from bob_tui.core.credentials.key_command import run_key_command
from bob_tui.core.errors import UsageError
from tests.support.waiting import is_gone, pid_in, until, wait_until

KEY = "sk-command-0123456789"
STUBBORN = "trap '' TERM; sleep 600 & echo $! > pid; wait"


async def test_the_key_is_stripped_and_redacted():
    assert await run_key_command(rf"cat; echo note >&2; printf '\357\273\277 {KEY} \r\n'") == KEY
    assert redaction.redact(KEY) == redaction.MASK


async def test_it_runs_at_home_and_not_in_the_project(home):
    (home / "key").write_text(KEY)
    assert await run_key_command("cat key") == KEY


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("echo 'Not signed in' >&2; exit 3", r"exit code 3 \(Not signed in\)"),
        ("echo hush; echo 'bad hush' >&2; exit 1", "exit code 1"),
        ("true", "printed nothing"),
        ("echo hush; echo more", "several lines"),
        (r"printf 'hush\377'", "characters that no API key has"),
        ("yes hush", "more than 64 KB"),
        ("hush-pasted-here", "not found"),
        ("echo hush\0", "could not start"),
    ],
    ids=ascii,
)
async def test_a_failure_names_its_cause_and_not_the_output(command, cause):
    with pytest.raises(UsageError, match=cause) as caught:
        await run_key_command(command)
    assert "hush" not in str(caught.value)


async def test_a_timeout_ends_its_children(home, monkeypatch):
    monkeypatch.setattr(key_command, "TIMEOUT_SECONDS", 1)
    with pytest.raises(UsageError, match="did not finish within 1 s"):
        await run_key_command(STUBBORN)
    await until(lambda: is_gone(pid_in(home / "pid")))


async def test_cancelling_ends_its_children(home):
    task = asyncio.create_task(run_key_command(STUBBORN))
    child = await until(lambda: pid_in(home / "pid"))
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    await until(lambda: is_gone(child))


async def test_so_does_cancelling_while_it_starts(home):
    task = asyncio.create_task(run_key_command(STUBBORN))
    for _ in range(2):  # enough to start the shell, but not to connect its pipes
        await asyncio.sleep(0)
    with ThreadPoolExecutor() as pool:  # the loop stands still meanwhile
        child = pool.submit(wait_until, lambda: pid_in(home / "pid")).result()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    await until(lambda: is_gone(child))


async def test_an_agent_that_it_starts_is_neither_awaited_nor_ended(home):
    assert await run_key_command(f"sleep 600 & echo $! > pid; echo {KEY}") == KEY
    agent = pid_in(home / "pid")
    assert not is_gone(agent)
    os.kill(agent, signal.SIGKILL)
