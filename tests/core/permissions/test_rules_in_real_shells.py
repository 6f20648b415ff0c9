"""Generated commands go to real shells, whose only programs are stubs that note their calls."""

import os
import random
import shutil
import subprocess

import pytest

from bob_tui.core.permissions.command_rules import judge_command
from bob_tui.core.permissions.rule_suggestions import check_rules, suggest_rules

pytestmark = pytest.mark.slow

ROUNDS = 1200
PIECES = [
    *["ok ", "ok ", " ok", "sort ", "tool look ", "bad", " bad ", "bad ", " ", " ", "\t"] * 3,
    *["a", "b", "ad", "-o", "-", "o", "2", "X=1 ", "=", "!", "! ", "time ", "*", "?o", "[-]o", "]"],
    *[";", "; ", "\n", "\n", "&", " && ", " || ", " | ", "|&", "\r", "\r\n", "\v", "\xa0"],
    *["'", "'", '"', '"', "''", '""', "\\", "\\\\", "\\\n", " \\\n", "\\ ", "\\'", '\\"', "\\;"],
    *["#", " #", "$", "$X", "${X}", "$'", "$(bad)", "`bad`", "`", "$(", "(", ")", "<(bad)"],
    *["{", "}", "{ ", "; }", "{-o,a}", ",", ">", "<", ">out", " 2>&1", " >&2", ">&", "<>", ">|"],
    *["<<E\n", "<<'E'\n", "\nE\n", "<<<", "$((", "))", "if ok; then ", "; fi", "eval "],
]
DISCARDS = [" >/dev/null ", " &>/dev/null ", " 2> /dev/null ", "&>/dev/null ", " </dev/null "]


@pytest.fixture(params=["bash", "dash"])
def run(request, tmp_path):
    if not (shell := shutil.which(request.param)):
        pytest.skip(f"needs {request.param}")
    stubs, folder, log = tmp_path / "bin", tmp_path / "work", tmp_path / "log"
    stubs.mkdir()
    for name in ("ok", "sort", "tool", "bad"):
        (stubs / name).write_text(f'#!/bin/sh\nIFS="\1"; printf "%s\\0" "{name}\1$*" >>"{log}"\n')
        (stubs / name).chmod(0o755)

    def run(command):
        """The calls, the errors, and the files that were written."""
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        (folder / "-o").touch()
        log.write_text("")
        errors = subprocess.run(
            [shell, "-c", f"trap wait EXIT\n{command}"],
            cwd=folder,
            env={"PATH": str(stubs)},
            input=b"",
            capture_output=True,
            timeout=20,
        ).stderr
        calls = [call.split("\1") for call in log.read_text().split("\0")[:-1]]
        return calls, errors, set(os.listdir(folder)) - {"-o"}

    return run


def commands(seed, pieces, count=ROUNDS):
    choose = random.Random(seed)
    for _ in range(count):
        start = choose.choice(["ok ", "ok ", "sort ", "tool look ", ""])
        yield start + "".join(choose.choices(pieces, k=choose.randint(1, 7)))


def around_bad(seed, count=ROUNDS):
    choose = random.Random(seed)
    frames = ["ok %s", "%s", "ok $X | ok | ok %s", "ok <<E\n%s\nE", 'ok "${X:-%s}"', "ok '%s'"]
    for _ in range(count):
        before, after = ("".join(choose.choices(PIECES, k=choose.randint(0, 3))) for _ in "12")
        bad = choose.choice(["bad", "\nbad", ";bad", "$(bad)", "`bad`"])
        yield choose.choice(frames) % (before + bad + after)


def test_an_allowed_command_runs_only_what_is_allowed_and_writes_nothing(run):
    allow, called = ["ok", "sort", "tool look"], 0
    for command in commands(1, PIECES + DISCARDS):
        if judge_command(command, allow, []) == "allowed":
            calls, errors, written = run(command)
            assert b"not found" not in errors and not written, repr(command)
            for name, *arguments in calls:
                assert name in ("ok", "sort") or arguments[0] == "look", repr(command)
                assert name != "sort" or "-o" not in arguments, repr(command)
            called += bool(calls)
    assert called > 100


def test_a_denied_program_never_runs_unnoticed(run):
    passed = 0
    for command in around_bad(2):
        if judge_command(command, [], ["bad"]) == "unlisted":
            assert "bad" not in [name for name, *_ in run(command)[0]], repr(command)
            passed += 1
    assert passed > 100


def test_suggested_rules_allow_their_command_and_pass_the_check():
    offered = 0
    for command in commands(3, PIECES + DISCARDS):
        if rules := suggest_rules(command, ["ok"]):
            assert judge_command(command, ["ok", *rules], []) == "allowed", repr(command)
            assert check_rules(rules, command, ["ok"]) == "", repr(command)
            offered += 1
    assert offered > 100


@pytest.mark.skipif(
    subprocess.run(["sed", "--sandbox", "p"], input=b"", capture_output=True).returncode,
    reason="needs GNU sed",
)
def test_an_allowed_sed_script_neither_writes_nor_runs_anything(tmp_path):
    pieces = [*"s/// ;;[]^\\\npwe{}!,1$|a", "s/a/b/", "s/", "/a/", "[/]", "[:alpha:]", "w f"]
    choose, allowed = random.Random(4), 0
    for _ in range(5000):
        script = "".join(choose.choices(pieces, k=choose.randint(1, 6)))
        if judge_command(f"sed -n '{script}'", ["sed"], []) == "allowed":
            sed = ["sed", "--sandbox", "-n", script]
            errors = subprocess.run(sed, cwd=tmp_path, input=b"", capture_output=True).stderr
            assert b"sandbox" not in errors, repr(script)
            allowed += 1
    assert allowed > 100
