import json
import os
import signal
import socket
import subprocess
import sys

import pytest

from bob_tui.cli import prompt
from bob_tui.core.history import NO_RESULT
from tests.support.command_line import cli, kept_from_pytest
from tests.support.model import call, fails, says
from tests.support.waiting import is_gone, pid_in, wait_until

__all__ = ["cli"]


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


def test_pretty_prints_only_the_final_answer_on_stdout(cli, model):
    model.script(says("Looking.", call("list_directory")), says("It is \x1b[2Jempty [/x]."))
    done = cli("run", "what", "--mode", "ASK", "is", "here")

    assert (done.returncode, done.stdout) == (0, "It is empty [/x].\n")
    assert done.stderr == "Looking.\n✓ List . (0 entries)\n"
    assert model.sent("user") == ["what is here"]


def test_stream_json_has_the_documented_objects_with_text_unchanged(cli, model, workspace):
    (workspace / "a").write_text("\x1b[31mä")
    read, write = call("read_file", path="a"), call("write_file", path="b", content="")
    model.script(says(read, write, reasoning="Hm."), says("One \x1b two."))
    *steps, result = objects(cli("run", "--format", "stream-json", "go").stdout)

    use, outcome = {"type": "tool_use"}, {"type": "tool_result"}
    assert steps[:4] == [
        use | {"tool_id": read["id"], "tool_name": "read_file", "parameters": {"path": "a"}},
        use
        | {
            "tool_id": write["id"],
            "tool_name": "write_file",
            "parameters": {"path": "b", "content": ""},
        },
        outcome | {"tool_id": read["id"], "status": "success", "output": "\x1b[31mä"},
        outcome | {"tool_id": write["id"], "status": "rejected", "output": model.sent("tool")[1]},
    ]
    assert "".join(piece.pop("content") for piece in steps[4:]) == "One \x1b two."
    assert all(piece == {"type": "message", "role": "assistant"} for piece in steps[4:])
    stats = result.pop("stats")
    assert result == {"type": "result", "status": "success", "last_message": "One \x1b two."}
    assert stats.pop("task_id") == objects(cli("--list-tasks").stdout)[0]["id"]
    assert isinstance(stats.pop("duration_ms"), int)
    assert stats == {
        "input_tokens": 2400,
        "output_tokens": 60,
        "cache_read_tokens": 0,
        "cache_write_tokens": 0,
        "total_tokens": 2460,
        "tool_calls": 2,
        "session_costs": None,
    }


@pytest.mark.parametrize(
    ("replies", "attempt", "reason"),
    [
        ([says("Half", None), says("Whole")], 1, "broke"),
        ([says("Half", "</think>", "Whole")], 0, "not part of the answer"),
    ],
    ids=["a broken stream", "reasoning without its opening tag"],
)
def test_a_retry_line_takes_back_the_text_before_it(
    cli, model, quick_retries, replies, attempt, reason
):
    model.script(*replies)
    *before, retry, whole, _ = objects(cli("run", "--format", "stream-json", "go").stdout)
    assert reason in retry.pop("reason")
    assert retry == {"type": "retry", "attempt": attempt, "delay_ms": attempt}
    assert (before[0]["content"][:4], whole["content"]) == ("Half", "Whole")
    assert {line["type"] for line in before} == {"message"}


def test_a_retry_doubles_no_text_on_stdout_and_the_team_id_is_sent(cli, model, quick_retries):
    model.script(says("Half", None), says("Whole"))
    assert cli("run", "--team-id", "t", "go").stdout == "Whole\n"
    assert [headers["X-Team-Id"] for headers in model.headers] == ["t", "t"]


@pytest.mark.parametrize(
    ("name", "types"), [("json", ["result"]), ("stream-json", ["error", "result"])]
)
def test_a_failure_is_still_machine_readable(cli, model, name, types):
    model.script(fails(400, "no"))
    done = cli("run", "--format", name, "go")
    assert [line["type"] for line in objects(done.stdout)] == types
    assert (done.returncode, objects(done.stdout)[-1]["status"]) == (1, "error")


@pytest.mark.parametrize("flags", [[], ["--auto-approve"]])
def test_a_call_that_would_ask_is_rejected_and_the_run_goes_on(cli, model, workspace, flags):
    model.script(says(call("run_command", command="touch a")), says("I could not."))
    done = cli("run", *flags, "go")

    assert (done.returncode, done.stdout) == (0, "I could not.\n")
    assert "run with --trust --auto-approve" in done.stderr
    assert ("not trusted" in done.stderr) == bool(flags)
    assert "rejected" in model.sent("tool")[0]
    assert os.listdir(workspace) == []


def test_trust_and_auto_approve_allow_all_but_what_always_asks(cli, model, workspace):
    secret = call("write_file", path=".env", content="x")
    model.script(says(call("run_command", command="touch a"), secret), says("Done."))
    done = cli("--trust", "run", "--auto-approve", "go")
    assert sorted(os.listdir(workspace)) == [".bob", ".gitignore", "a"]
    assert "always asks" in done.stderr


@pytest.mark.parametrize(("words", "sent"), [([], "log\n"), (["explain"], "explain\n\nlog\n")])
def test_piped_input_is_the_prompt_or_is_added_to_it(cli, model, words, sent):
    model.script(says("Done."))
    cli("run", *words, piped="\ufefflog\n")
    assert model.sent("user") == [sent]


def test_a_silent_pipe_is_mentioned_and_still_read(monkeypatch):
    def say(text):
        with writer:
            writer.write(f"after: {text}")

    reading, writing = os.pipe()
    monkeypatch.setattr(prompt, "SILENCE_SECONDS", 0)
    monkeypatch.setattr(prompt, "say", say)
    with os.fdopen(reading) as reader, os.fdopen(writing, "w") as writer:
        monkeypatch.setattr(sys, "stdin", reader)
        submitted = prompt.gather_prompt(["explain"])
    assert submitted.text == "explain"
    assert submitted.piped.startswith("after: BOB is waiting for piped input")


@pytest.mark.parametrize(
    ("settings", "flags", "named"),
    [
        ("maxToolRounds = 1", [], "maxToolRounds"),
        ("", ["--max-turns", "1"], "--max-turns"),
        ("inputPrice = 1000\noutputPrice = 0", ["--max-cost", "1"], "--max-cost"),
    ],
)
def test_a_reached_limit_exits_1(cli, model, configure, settings, flags, named):
    configure(settings)
    model.script(says("Looking.", call("list_directory")), says("Done."))
    done = cli("run", *flags, "go")
    assert (done.returncode, done.stdout, len(model.requests)) == (1, "", 1)
    assert named in done.stderr


def test_an_answer_that_was_cut_off_is_shown_but_not_as_the_result(cli, model):
    model.script(says("Half an ans", finish="length"))
    done = cli("run", "go")
    assert (done.returncode, done.stdout) == (1, "")
    assert "Half an ans" in done.stderr


def test_no_profile_exits_2_and_says_what_to_write_where(cli, home):
    (home / "bob/config.toml").unlink()
    done = cli("run", "go")
    assert (done.returncode, done.stdout) == (2, "")
    assert "~/bob/config.toml:\n\n[[models]]" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "piped", "said"),
    [
        (["run"], " \n", "no prompt"),
        (["run"], "x" * 3_000_000, "2 MB"),
        (["run", "--model", "other", "go"], "", "one of: Local"),
        (["run", "--resume", "latest", "go"], "", "no saved session"),
        (["run", "--max-cost", "1", "go"], "", "needs prices"),
        (["run", "--max-turns", "0", "go"], "", "1 or more"),
        (["run", "--wrong", "go"], "", "unrecognized"),
        (["chat"], "", "needs a terminal"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_wrong_usage_exits_2(cli, arguments, piped, said):
    done = cli(*arguments, piped=piped)
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr


def test_no_key_reaches_a_scripts_log(cli, model, configure, workspace, monkeypatch):
    in_variable, in_url = "sk-in-a-variable", "in-the-url-0123"
    monkeypatch.setenv("KEY", in_variable)
    configure('apiKeyEnv = "KEY"', endpoint=f"{model.url}?code={in_url}")
    (workspace / "notes").write_text(in_variable)
    model.script(says(call("read_file", path="notes")), fails(404, f"No /v1?code={in_url}"))
    done = cli("run", "--format", "stream-json", "go")
    assert done.stdout.count("[key]") == 2
    assert not any(key in done.stdout + done.stderr for key in (in_variable, in_url))


def test_a_401_a_dead_endpoint_and_broken_settings_are_one_sentence(
    cli, model, configure, quick_retries
):
    def outcome():
        done = cli("run", "go")
        return done.returncode, done.stderr

    model.script(fails(401, {"error": {"message": "Bad key."}}))
    assert outcome() == (
        1,
        f'127.0.0.1:{model.server_port} wants a key, and profile "Local" has none (HTTP 401: '
        "Bad key); store a valid key with /key or bob secret set Local, or name its variable in "
        "apiKeyEnv.\n",
    )
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{unused.getsockname()[1]}"
        configure(endpoint=host)
        cause = f"Cannot reach {host} (connection refused)"
        assert outcome() == (
            1,
            f"{cause}. Trying again in 0.001s.\n{cause}. Trying again in 0.002s.\n"
            f"{cause}; start the server, or correct the URL.\n",
        )
    configure("maxToolRounds = 0")
    assert outcome() == (
        2,
        "In ~/bob/config.toml, models[0].maxToolRounds should be from 1 to 200.\n",
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_command_and_exits_130(cli, model, workspace, number):
    command = f"echo $$ > pid; kill -{number:d} {os.getpid()}; sleep 300"
    model.script(says(call("run_command", command=command)))
    with kept_from_pytest(number):
        assert cli("run", "--trust", "--auto-approve", "go").returncode == 130
    assert is_gone(pid_in(workspace / "pid"))
    assert objects(cli("--list-tasks").stdout)[0]["status"] == "paused"


def test_a_session_killed_during_a_call_is_paused_and_resumes(cli, spawn, model, workspace):
    waits = call("run_command", command="echo $$ > pid; exec sleep 300")
    model.script(says(waits, call("list_directory")), says("Back."))
    process = spawn("run", "--trust", "--auto-approve", "long job")
    shell = wait_until(lambda: pid_in(workspace / "pid"))
    assert objects(cli("--list-tasks", "9" * 30).stdout)[0]["status"] == "active"
    process.kill()
    process.wait()
    os.kill(shell, signal.SIGKILL)

    assert objects(cli("--list-tasks").stdout)[0]["status"] == "paused"
    assert cli("run", "--resume", "latest", "hi").stdout == "Back.\n"
    assert model.sent("tool") == [NO_RESULT] * 2


def test_list_tasks_gives_the_documented_keys_newest_first(cli, model, workspace):
    for title in ("first", "second"):
        model.script(says("Done."))
        cli("run", title)
    newest, oldest = objects(cli("--list-tasks", "all").stdout)

    assert list(newest) == ["id", "title", "status", "workspace", "updatedAt"]
    assert (newest["title"], newest["status"]) == ("second", "completed")
    assert newest["workspace"] == workspace.as_uri()
    assert newest["updatedAt"] > oldest["updatedAt"] > 10**12
    assert objects(cli("--list-tasks", "--limit", "1").stdout) == [newest]


def test_the_licence_and_version_are_printed(cli, request):
    assert cli("--show-license").stdout == (request.config.rootpath / "LICENSE").read_text()
    assert cli("--version").stdout.startswith("bob 0.")


HEAVY = {"textual", "tomlkit", "genai_prices", "keyring", "cryptography", "azure"}
HEAVY |= {"mcp", "mcp_types", "httpx2", "json5", "trafilatura", "bob_tui.core.integrations.backlog"}


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["run", "go"], HEAVY),
        (["--list-tasks"], {"textual", "pydantic", "httpx"}),
    ],
)
def test_commands_without_a_screen_load_nothing_they_do_not_need(
    model, workspace, configure, arguments, unwanted
):
    model.script(says(call("list_directory")), says("Done."))
    program = "import sys, bob_tui.cli.main as m; assert m.main() == 0; print(*sys.modules)"
    command = [sys.executable, "-c", program, *arguments]
    loaded = subprocess.check_output(command, cwd=workspace, stdin=subprocess.DEVNULL, text=True)
    assert not unwanted & set(loaded.split())


def test_pretty_loses_no_answer_when_open_todos_make_it_go_on(cli, model, configure):
    configure("[agent]\nmaxTodoContinuations = 1")
    model.script(says(call("manage_todo_list", todos=["Deploy"])), says("Report."), says("Stuck."))
    done = cli("run", "go")
    assert done.stdout == "Stuck.\n"
    assert "Report.\nTodos are still open" in done.stderr and ".gitignore" in done.stderr


def test_a_command_ends_when_bob_is_killed(spawn, model, workspace):
    command = "sleep 300 & echo $! > pid; wait"
    model.script(says(call("run_command", command=command, background=True)), says(model.hold()))
    bob = spawn("run", "--trust", "--auto-approve", "go")
    pid = wait_until(lambda: len(model.requests) == 2 and pid_in(workspace / "pid"))
    bob.kill()
    wait_until(lambda: is_gone(pid))


def test_a_slip_is_named_and_each_mention_has_one_line(cli, model, workspace):
    (workspace / ".bob/commands").mkdir(parents=True)
    (workspace / ".bob/commands/fix.md").write_text("Fix $1")
    (workspace / "a.py").write_text("first\nsecond\n")
    model.script(says("Done."))
    done = cli("run", "--trust", "/fxi @a.py:2-")
    assert "There is no /fxi, so it is sent as text. Did you mean /fix?" in done.stderr
    assert done.stderr.count("Attach") == done.stderr.count("✓ Attach a.py:2-") == 1
    assert "second" in model.sent("user")[0] and "first" not in model.sent("user")[0]


def test_a_failure_that_only_the_user_can_mend_is_shown(cli, configure, model):
    configure('[terminal]\nshell = "/bin/bsh"')
    model.script(says(call("run_command", command="ls"), call("read_file", path="no")), says("Oh."))
    errors = cli("run", "--trust", "--auto-approve", "go").stderr
    assert "(failed)\n    The shell /bin/bsh was not found." in errors
    assert errors.endswith("✗ Read no (failed)\n")


def test_a_slip_that_leaves_no_profile_is_named(cli, home):
    (home / "bob/config.toml").write_text('[[model]]\nname = "Local"')
    done = cli("run", "go")
    assert (done.returncode, "Did you mean models?" in done.stderr) == (2, True)
