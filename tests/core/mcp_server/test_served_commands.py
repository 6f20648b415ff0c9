import os
from concurrent.futures import ThreadPoolExecutor

from bob_tui.core.mcp_server import running
from tests.support.waiting import is_gone, pid_in, wait_until


def ended(server, name):
    return wait_until(lambda: "[exit" in (told := server("get_command_output", id=name)) and told)


def test_a_command_leaves_nothing_for_the_next(served, shop):
    server = served(allow_all_commands=True)
    assert server.run("cd src; export A=1; echo no >&2; exit 3") == "no\n[exit code 3]"
    assert server.output("pwd; echo $A") == f"{shop}\n\n"


def test_a_timeout_ends_all_of_a_command(served, workspace):
    server = served(allow_all_commands=True)
    told = server.run("sleep 300 & echo $!; sleep 300", timeout=0.5)
    assert "Timed out" in told
    assert is_gone(int(told.split()[0]))


def test_a_process_left_behind_is_ended(served, workspace):
    told = served(allow_all_commands=True).run("sleep 300 & echo $!")
    assert "Use mc_run_command_async" in told
    assert is_gone(int(told.split()[0]))


def test_long_output_is_cut_and_can_be_read_where_it_is_saved(served, home, monkeypatch):
    monkeypatch.setattr(running, "KEPT_FILES", 1)
    server = served(allowed_commands=["seq"])
    for _ in range(4):
        told = server.run("seq 100000")
    assert len(told) <= 50_000
    assert told.endswith("100000\n[exit code 0]")
    saved = told.partition("all of it is in ")[2].partition("]")[0]
    assert server.output(f"grep -x 50000 {saved}") == "50000\n"
    assert len(list((home.parent / "output").iterdir())) == 1


def test_background_output_adds_up_and_stays(served, workspace):
    os.mkfifo(workspace / "pipe")
    server = served()
    name = server("run_command_async", command="echo one; cat pipe")
    wait_until(lambda: server("get_command_output", id=name) == "one\n[Still running.]")
    (workspace / "pipe").write_text("two\n")
    assert ended(server, name) == "one\ntwo\n[exit code 0]"
    assert server("get_command_output", id=f" {name.upper()} ") == "one\ntwo\n[exit code 0]"


def test_a_process_is_told_of_only_if_a_background_command_has_left_one(served, workspace):
    server = served(allow_all_commands=True)
    for _ in range(20):
        name = server("run_command_async", command="true")
        while (told := server("get_command_output", id=name)) == "[Still running.]":
            pass  # with no pause, to meet the moment of its exit
        assert told == "[exit code 0]"
    assert "is still running" in ended(server, server("run_command_async", command="sleep 300 &"))


def test_background_output_is_bounded_however_often_it_is_read(served, workspace):
    os.mkfifo(workspace / "pipe")
    server = served()
    name = server("run_command_async", command="cat pipe")
    with (workspace / "pipe").open("w") as pipe:
        for letter in "abcd":
            print(letter * 30_000, "end", letter, file=pipe, flush=True)
            wait_until(lambda end=f"end {letter}": end in server("get_command_output", id=name))
    told = ended(server, name)
    assert len(told) <= 50_000
    assert told.startswith("aaa")
    assert told.count("was cut here") == 1


def test_only_running_commands_count_against_the_limit(served, workspace, monkeypatch):
    monkeypatch.setattr(running, "KEPT_RESULTS", 2)
    server = served(allow_all_commands=True)
    for _ in range(20):
        ended(server, last := server("run_command_async", command="echo done"))
    for _ in range(8):
        assert server("run_command_async", command="sleep 300").startswith("cmd-")
    assert "The limit is 8 background commands" in server("run_command_async", command="ls")
    assert server("get_command_output", id=last) == "done\n[exit code 0]"
    assert "There is no command" in server("get_command_output", id="cmd-1")
    assert server.output("echo still") == "still\n"


def test_closing_ends_the_commands_that_wait_and_starts_no_more(served, workspace):
    server = served(allow_all_commands=True)
    with ThreadPoolExecutor(8) as threads:
        for number in range(8):
            threads.submit(server.run, f"echo $$ > {number}; sleep 300")
        pids = [wait_until(lambda n=n: pid_in(workspace / str(n))) for n in range(8)]
        assert "The limit is 8 commands at once" in server.run("ls")
        server.toolbox.close()
    assert all(map(is_gone, pids))
    assert "closing" in server.run("ls")
    assert "closing" in server("write_file", path="late", content="")
