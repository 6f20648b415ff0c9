import asyncio
import os
import signal
import sys
import threading

import pytest

from bob_tui.core.errors import ToolError
from bob_tui.core.state import TerminalInfo
from bob_tui.core.workspace import process_sessions
from tests.support.waiting import is_gone, pid_in, until

RUNNING = '[Still running in terminal "main". Use read_terminal or close_terminal.]'
linux_only = pytest.mark.skipif(
    sys.platform != "linux", reason="macOS has neither timeout nor setsid"
)


async def shown(shells, text):
    await until(lambda: f"\n{text}" in shells.terminals.recent_output("main"))


async def idle(shells):
    await until(lambda: not any(info.running for info in shells.overviews[-1]))


@pytest.fixture
def gate(shells):
    """`read < gate` waits until this is called."""
    os.mkfifo(shells.root / "gate")
    return lambda: asyncio.to_thread((shells.root / "gate").write_text, "\n")


async def test_background_output_is_read_once_and_then_the_code(shells, gate):
    command = "read < gate; echo one; read < sub/gate; echo two; exit 3"
    os.mkfifo(shells.root / "sub/gate")
    assert await shells.run(command, background=True, timeout=0.01) == RUNNING
    assert shells.overviews[-1] == (TerminalInfo("main", "~/shop", command, running=True),)
    await gate()
    await shown(shells, "one")
    assert await shells.use("read_terminal", name="main") == f"one\n{RUNNING}"
    assert await shells.use("read_terminal", name="main") == RUNNING
    await asyncio.to_thread((shells.root / "sub/gate").write_text, "\n")
    await idle(shells)
    assert await shells.use("read_terminal", name="main") == "two\n[exit code 3]"
    assert shells.overviews[-1] == (TerminalInfo("main", "~/shop", command, exit_code=3),)
    assert shells.terminals.recent_output("main") == f"$ {command}\none\ntwo"


async def test_a_background_command_that_exits_comes_back_early(shells, monkeypatch):
    monkeypatch.setattr("bob_tui.core.tools.command_run.SETTLE_SECONDS", 300)
    assert await shells.run("echo no; exit 1", background=True) == "no\n[exit code 1]"


async def test_a_busy_terminal_takes_more_commands_and_keeps_their_state(shells, gate):
    await shells.run("a=1; read < gate; echo late", background=True)
    await shells.run("sleep 300", background=True)
    await shells.run("a=2")
    await gate()
    await shown(shells, "late")
    for _ in range(12):
        assert await shells.output("echo $a") == "2"
    told = await shells.use("read_terminal", name="main")
    assert told == f"$ a=1; read < gate; echo late\nlate\n[exit code 0]\n\n$ sleep 300\n{RUNNING}"


@pytest.mark.parametrize("redirection", ["", ">log 2>&1"])
async def test_a_child_left_behind_runs_until_it_is_done(shells, gate, redirection):
    told = await shells.output(f"(read < gate; seq 100000; touch done) {redirection} &")
    assert "left a process running" in told
    assert shells.terminals.overview()[0].running
    await gate()
    await idle(shells)
    assert (shells.root / "done").exists()
    assert ("100000\n" in await shells.use("read_terminal", name="main")) == (not redirection)


@pytest.mark.skipif(not os.access("/bin/ps", os.X_OK), reason="needs ps")
@pytest.mark.parametrize(("ps", "start"), [(process_sessions._PS, "set -m"), (["/no/ps"], ":")])
async def test_without_proc_a_child_left_behind_is_found_too(shells, monkeypatch, ps, start):
    monkeypatch.setattr(process_sessions, "_HAS_PROC", False)
    monkeypatch.setattr(process_sessions, "_PS", ps)
    assert await shells.output("true") == ""
    assert "left a process" in await shells.output(f"{start}; sleep 300 >log 2>&1 & echo $! > pid")
    shells.terminals.stop("main")
    assert is_gone(pid_in(shells.root / "pid"))


@pytest.mark.parametrize("ending", ["stop", "close"])
@pytest.mark.parametrize(
    "child",
    [
        "sleep 300",
        "trap '' TERM; sleep 300 >log 2>&1",
        "set -m; sleep 300 >log 2>&1",
    ],
)
async def test_a_child_left_behind_can_be_ended(shells, child, ending):
    await shells.output(f"{child} & echo $! > pid")
    pid = pid_in(shells.root / "pid")
    assert not is_gone(pid)
    getattr(shells.terminals, ending)("main")
    assert is_gone(pid)
    assert [info.running for info in shells.overviews[-1]] == [False] * (ending == "stop")


@linux_only
async def test_an_interrupt_reaches_other_groups_and_spares_other_commands(shells):
    await shells.run("sleep 300 & echo $! > server")
    call = asyncio.create_task(shells.run("timeout 300 sh -c 'echo $$ > pid; sleep 300'"))
    pid = await until(lambda: pid_in(shells.root / "pid"))
    call.cancel()
    await call
    assert is_gone(pid)
    assert not is_gone(pid_in(shells.root / "server"))


@linux_only
async def test_a_daemon_that_holds_the_output_does_not_hold_up_a_stop(shells):
    await shells.output("setsid sh -c 'echo $$ > pid; exec sleep 300' &")
    pid = await until(lambda: pid_in(shells.root / "pid"))
    try:
        shells.terminals.stop("main")
        assert not shells.terminals.overview()[0].running
    finally:
        os.kill(pid, signal.SIGKILL)


async def test_the_user_can_stop_a_foreground_command(shells):
    await shells.run("a=1")
    call = asyncio.create_task(shells.run("a=2; echo begun; sleep 300"))
    await until(lambda: shells.shown == ["begun\n"])
    await asyncio.to_thread(shells.terminals.stop, "main")
    told = await call
    assert told.startswith("begun\n")
    assert told.endswith("[The user stopped the command.]")
    assert await shells.output("echo $a") == "1"


async def test_a_background_flood_shares_one_disk_limit_among_its_reads(shells, monkeypatch):
    monkeypatch.setattr("bob_tui.core.workspace.jobs.SAVED_OUTPUT_BYTES", 100_000)
    await shells.run("yes", background=True)
    async with asyncio.timeout(30):
        while "MB are saved" not in (told := await shells.use("read_terminal", name="main")):
            assert len(told) <= 5000
    assert sum(f.stat().st_size for f in shells.workspace.output_folder.iterdir()) == 100_000
    assert len(shells.terminals.recent_output("main")) < 33_000


async def test_names_are_only_text(shells):
    name = "../x $(touch marker)"
    await shells.run("a=1", terminal=name)
    assert await shells.output("echo $a", terminal=f" {name.upper()} ") == "1"
    assert [info.name for info in shells.terminals.overview()] == [name]
    assert os.listdir(shells.root) == ["sub"]


async def test_mistakes_name_the_way_out(shells):
    assert '"terminal-1"' in await shells.use("open_terminal")
    with pytest.raises(ToolError, match="already open"):
        await shells.use("open_terminal", name="terminal-1")
    with pytest.raises(ToolError, match="nowhere is not a folder"):
        await shells.use("open_terminal", cwd="nowhere")
    for action in ("stop", "close", "recent_output", "read"):
        with pytest.raises(ToolError, match=r'no terminal "x"\. Open terminals: "terminal-1"'):
            getattr(shells.terminals, action)("x")


async def test_terminals_and_background_commands_are_limited_but_main_always_works(shells):
    for _ in range(16):
        await shells.use("open_terminal")
    with pytest.raises(ToolError, match="16 terminals"):
        await shells.run("true", terminal="more")
    await asyncio.gather(*(shells.run("sleep 300", background=True) for _ in range(8)))
    with pytest.raises(ToolError, match="8 background commands"):
        await shells.run("sleep 300", background=True)
    assert await shells.output("echo ok") == "ok"


async def test_no_descriptor_or_thread_is_left(shells):
    descriptors = len(os.listdir("/dev/fd"))
    await asyncio.gather(*(shells.output(f"echo {n}", terminal=str(n % 3)) for n in range(12)))
    await shells.run("sleep 300 >log 2>&1 &")
    await shells.run("yes", background=True)
    shells.terminals.close_all()
    await until(lambda: not [t for t in threading.enumerate() if t.name.startswith("job")])
    assert len(os.listdir("/dev/fd")) <= descriptors
