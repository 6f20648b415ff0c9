import re
from pathlib import Path

import pytest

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


async def test_a_child_left_in_the_background_neither_blocks_nor_stays(bob):
    assert await run(bob, "sleep 300 & echo $! > pid") == "[exit code 0]"
    await until(lambda: is_gone(pid_in(bob.workspace / "pid")))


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
