import asyncio
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bob_tui.core.errors import ToolError
from tests.support.waiting import pid_in, until

SHELLS = [name for name in ("bash", "sh", "zsh", "ksh", "mksh", "fish") if shutil.which(name)]


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize(("ending", "code"), [("true", 0), ("false", 1), ("exit 3", 3)])
async def test_every_shell_keeps_its_folder_and_environment(shells, shell, ending, code):
    shells.shell = shell
    told = await shells.run(f"cd sub; export A='x=\"1\"\n\\y'; {ending}")
    assert told == f"[The terminal's folder is now {shells.root}/sub]\n[exit code {code}]"
    assert await shells.output("pwd; printenv A") == f'{shells.root}/sub\nx="1"\n\\y'
    assert await shells.output("pwd", terminal="other") == str(shells.root)


async def test_a_shell_of_an_unknown_language_gets_the_bare_command(shells):
    shells.shell = sys.executable
    assert await shells.output("print(6 * 7)") == "42"


@pytest.mark.parametrize(
    ("first", "second", "output"),
    [
        ("a=1", "echo $a; printenv a || echo private", "1\nprivate"),
        ("unset HOME", "echo ${HOME-gone}", "gone"),
        ("export -n HOME", "[ -d $HOME ] && ! printenv HOME", ""),
        ("a=(1 'b c'); declare -i n=2", 'n+=1; echo "${a[1]}" $n', "b c 3"),
        ("f() { cat <<E\n$1\nE\n}", "f hi", "hi"),
        ("f() { echo hi; }; export -f f", "bash -c f", "hi"),
        (
            "shopt -s extglob\nf() { case a in @(a|b)) echo hi;; esac; }",
            "shopt -s extglob; f",
            "hi",
        ),
        ("cd sub; cd ..", "cd - >/dev/null; basename $PWD; cd ..", "sub"),
        ("ln -s sub link; cd link", "basename $PWD", "link"),
        ("mkdir $'a\\n\\xff\\n'; cd a*", "[[ $PWD == */$'a\\n\\xff\\n' ]]", ""),
        ("trap 'echo bye' EXIT; a=1", "echo $a", "1"),
        ("set -eu; a=1; false; a=2", "echo $a", "1"),
        ("f() { exit; }; a=1; f", "echo $a", "1"),
        ("export GIT_EDITOR=true", "echo $GIT_EDITOR", "true"),
        ("PATH=/nowhere", "echo $PATH", "/nowhere"),
    ],
)
async def test_bash_keeps_all_of_its_state(shells, first, second, output):
    if "xff" in first and sys.platform == "darwin":
        pytest.skip("its file names must be UTF-8")
    await shells.run(first)
    await shells.run("true")
    assert await shells.output(second) == output


async def test_a_virtual_environment_can_be_entered_and_left(shells):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", shells.root / "v"], check=True)  # noqa: ASYNC221
    await shells.output("source v/bin/activate")
    assert await shells.output("command -v python") == f"{shells.root}/v/bin/python"
    await shells.output("deactivate")
    assert await shells.output("echo $PATH$VIRTUAL_ENV") == os.environ["PATH"]


@pytest.mark.parametrize(
    "spoiler",
    [
        "set -euxva -o pipefail -o posix; export SHELLOPTS",
        "set -T; trap 'echo touch marker' DEBUG RETURN",
        "set -n",
        "exec true",
        "exec >log 3>>log 9>>log",
        "kill -9 $$",
        "if then",
        "echo 'open",
        "cat <<E",
        "IFS=k; unset PATH",
        "printf() { :; }; declare() { :; }; eval() { :; }; pwd() { :; }; trap() { :; }",
        "builtin() { :; }",
        "big=$(head -c 2000000 /dev/zero | tr '\\0' y)",
    ],
)
async def test_no_command_spoils_the_next(shells, spoiler):
    await shells.run("kept=ok")
    await shells.run(spoiler)
    assert await shells.output("false; echo $kept$unset; kept=again") == "ok"
    assert await shells.output("echo $kept") == "again"
    assert not [path for path in shells.root.iterdir() if path.is_file() and path.stat().st_size]
    assert not (shells.root / "marker").exists()


async def test_variables_that_are_too_large_are_named(shells):
    told = await shells.run("cd sub; big=$(head -c 2000000 /dev/zero | tr '\\0' y)")
    assert "variables were not kept: they are over 1 MB" in told
    assert await shells.output("basename $PWD; echo ${#big}") == "sub\n0"


async def test_the_state_does_not_drift(shells):
    look = "env | sort; declare -F; compgen -v"
    await shells.run("true")
    first = await shells.output(look)
    assert await shells.output(look) == first
    assert "__bob" not in await shells.output("env")


@pytest.mark.parametrize(
    "command",
    [
        "nowhere",
        "true\ntrue\ncd nowhere",
        "echo $0 $# $LINENO $?",
        "echo ${a?missing}; echo after",
        "set -e; false; echo after",
        "trap 'echo bye $? >&2' EXIT; (exit 3)",
        "echo a \\",
        "echo a # b",
        "echo first\nif then",
        "-x",
        "a=é; echo ${#a} ${LC_ALL-unset}",
    ],
)
async def test_output_and_errors_are_those_of_plain_bash(shells, command):
    plain = await asyncio.create_subprocess_exec(
        shutil.which("bash"), "-c", "--", command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    output = (await plain.communicate())[0].decode().replace(": -c: ", ": eval: ")
    assert await shells.run(command) == f"{output}[exit code {plain.returncode}]"


@pytest.mark.parametrize("shell", ["bash", "sh"])
async def test_tracing_shows_nothing_of_the_saving(shells, shell):
    shells.shell = shell
    assert "bob_" not in await shells.run("set -x; true")


@settings(max_examples=30)
@given(st.text(st.sampled_from("'\"\\$`!{}%\n\r\t \x01\x7fé你a#;")))
def test_any_text_reaches_the_shell_and_is_kept_exactly(shells, text):
    quoted = shlex.quote(text)
    asyncio.run(shells.output(f"a={quoted}; export b={quoted}"))
    assert asyncio.run(shells.output('printf %s "$a|$b|"')) == f"{text}|{text}|"


async def test_a_command_may_be_larger_than_an_argument(shells):
    assert (await shells.output(f"wc -c <<E\n{'y' * 300_000}\nE")).strip() == "300001"


async def test_a_nul_is_refused(shells):
    with pytest.raises(ToolError, match="NUL"):
        await shells.run("echo a\0b")


async def test_a_timeout_or_interrupt_leaves_the_earlier_state(shells):
    await shells.run("a=1")
    assert "Timed out" in await shells.run("a=2; cd sub; sleep 300", timeout=0.1)
    call = asyncio.create_task(shells.run("a=3; echo $$ > pid; cd sub; sleep 300"))
    await until(lambda: pid_in(shells.root / "pid"))
    call.cancel()
    assert (await call).endswith("[The command was interrupted.]")
    assert await shells.output("echo $a $PWD") == f"1 {shells.root}"


async def test_a_deleted_folder_gives_way_to_the_root(shells):
    await shells.run("cd sub; rmdir ../sub; a=1")
    assert shells.terminals.folder("main") == shells.root
    note = f"[The folder {shells.root}/sub is gone, so this ran in {shells.root}.]"
    assert await shells.output("echo $a $PWD") == f"1 {shells.root}\n{note}"
    assert await shells.output("true") == ""


async def test_a_command_runs_in_the_folder_that_was_judged_or_not_at_all(shells):
    at_root = shells.propose("run_command", command="pwd")
    await shells.run("cd sub")
    in_sub = shells.propose("run_command", command="touch marker")
    assert (await at_root.apply()).text.startswith(f"{shells.root}\n")
    (shells.root / "sub").rmdir()
    (shells.root / "sub").symlink_to(shells.root)
    with pytest.raises(ToolError, match="nothing was run"):
        await in_sub.apply()


@pytest.fixture
def temporary(home, monkeypatch):
    (home / "t mp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(home / "t mp"))
    return home / "t mp"


async def elsewhere(argv):
    assert "hush" not in " ".join(argv)
    process = await asyncio.create_subprocess_exec(
        *argv, cwd="/", env={"FOREIGN": "1"}, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    output, _ = await process.communicate()
    return process.returncode, output.decode().replace("\n", "\r\n")


@pytest.mark.parametrize("shell", SHELLS)
async def test_a_command_that_is_handed_over_shares_the_state(
    shells, shell, temporary, monkeypatch
):
    shells.shell = shell
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("PAGER", "less")
    await shells.run("cd sub; export A=hush")
    command = 'printf "\\033[1m"; echo "$A $TERM $PAGER.$EDITOR.$FOREIGN"; pwd; export B=2; cd ..'
    outcome = await shells.propose("run_command", command=command).attended(elsewhere)
    assert outcome.text == (
        f"hush xterm less..\n{shells.root}/sub\n"
        f"[The terminal's folder is now {shells.root}]\n[exit code 0]"
    )
    assert await shells.output("echo $A $B $TERM $PAGER $EDITOR") == "hush 2 dumb cat false"
    assert not list(temporary.iterdir())


async def test_output_that_is_handed_back_is_cut(shells):
    outcome = await shells.propose("run_command", command="seq 9999; exit 2").attended(elsewhere)
    assert len(outcome.text) < 5000
    assert outcome.text.endswith("9999\n[exit code 2]")
    assert shells.terminals.overview()[0].exit_code == 2


async def test_a_cancelled_hand_over_leaves_nothing(shells, temporary):
    handed = []

    async def never(argv):
        handed.append(Path(argv[-1]).parent.stat().st_mode & 0o777)
        try:
            await asyncio.Event().wait()
        finally:
            handed.append("cancelled")

    call = asyncio.create_task(shells.propose("run_command", command="true").attended(never))
    await until(lambda: handed)
    call.cancel()
    assert (await call).status == "interrupted"
    await until(lambda: handed == [0o700, "cancelled"])
    assert not list(temporary.iterdir())
    assert not shells.terminals.overview()[0].running


async def test_a_wish_for_a_terminal_gets_a_hint(shells):
    assert "interactive: true" in await shells.run("read x </dev/tty")
    assert "without their terminal" in await shells.run("read x </dev/tty", interactive=True)
    assert "interactive" not in await shells.run("echo /dev/tty") + await shells.run("false")
    assert shells.propose("run_command", command="true", background=True).attended is None
