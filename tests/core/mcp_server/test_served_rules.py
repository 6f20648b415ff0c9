import os
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.repository import write


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cat a.txt | sort -r | head -1", "two\n"),
        ("cd src && ls -1 2>/dev/null", "app.py\n"),
        ("grep -rn /api/ src", "src/app.py:1:route('/api/items')\n"),
        ("grep -c -e /api/ -e .env src/app.py", "1\n"),
        ("grep -rl route --include '*.py' --exclude-dir=drafts", "src/app.py\n"),
        ("cut -d / -f2 src/app.py", "api\n"),
        ("find src -name '*.py' -type f", "src/app.py\n"),
        ("echo /etc .env '$HOME'; wc -l < /dev/null", "/etc .env $HOME\n0\n"),
        ("tail -n +2 src/../a.txt | uniq", "two\n"),
    ],
)
def test_harmless_commands_run(served, shop, command, output):
    assert served().output(command) == output


@pytest.mark.parametrize(
    ("setting", "commands"),
    [
        (
            "mcp.allowedCommands",
            [
                *("touch made", "ls && touch made", "ls | tee made", "ls & touch made"),
                *("ls\ntouch made", "env", "printenv", "./ls", "/bin/ls", "'git status'"),
                *("find . -exec touch made ';'", "find . -delete", "find . -fprint made"),
                *("find -- . -delete", "find -L .", "find -files0-from names", "ls -RL"),
                *("sort -o made a.txt", "sort --out=made a.txt", "uniq a.txt made"),
                *("uniq -- a.txt made", "wc --files0-from=names", "grep -R PRIVATE src"),
                *("grep --file=../outside/notes.txt a.txt", "grep -f../outside/notes.txt a.txt"),
                *("grep -d recurse PRIVATE .", "grep --rec PRIVATE", "git branch made"),
                *("git diff --output=made", "git -c core.pager=x log", "git diff --no-index a b"),
                *("git -C .. status", "git status -v", "git log -SPRIVATE"),
            ],
        ),
        (
            "mcp.allowAllCommands",
            [
                *("echo x > made", "echo x >> made", "cat < .env", "echo $(touch made)"),
                *("echo `touch made`", "echo $HOME", 'echo "${HOME}"', "A=1 ls", "PATH=. ; ls"),
                *("cat .e*", "cat .en?", "cat {.env,a.txt}"),
                *("cat <(touch made)", "cat $'.env'", "(ls)", "cat 'a.txt", "cd -"),
                *("grep -r PRIVATE", "grep PRIVATE . --recursive"),
                *("ls;" * 51, "cat " + "a " * 5001, "cat " + ("a/" * 1000 + " ") * 21),
                "git diff " + "HEAD " * 500,
            ],
        ),
        (
            "mcp.allowAllPaths",
            [
                *("cat ../outside/notes.txt", "cat door/notes.txt", "ls door/..", "ls /"),
                *("cat .env", "cat alias", "cat .e'n'v", "cat -- .env", "cat .git/config"),
                *("cd .. && ls", "cd door; cat notes.txt", "cd", "cd conf && cat site.pem"),
                *("grep -e -e .env", "grep -- x .env", "grep -ex .env", "head a.txt -n .env"),
                *("cat ~/outside/notes.txt", "echo a=~", "grep -nr PRIVATE conf"),
                "grep -r --exclude='*.pem' --include='site*' PRIVATE conf",
                *("find door/", "find .. -name x", "cat /proc/self/cwd/a.txt", "cat turn/a.txt"),
            ],
        ),
        (".bobignore", ["cat drafts/plan.md", "ls drafts", "cd drafts"]),
    ],
)
@pytest.mark.slow
def test_a_refusal_names_what_would_lift_it(served, shop, monkeypatch, setting, commands):
    monkeypatch.chdir(shop)
    (shop / "turn").symlink_to("/proc/self/cwd")
    server = served()
    for command in commands:
        assert setting in server.refusal(command), command
        assert server("run_command_async", command=command).startswith("Refused: ")
    assert not (shop / "made").exists()


@pytest.mark.parametrize("cwd", ["..", "door", "/", "drafts"])
def test_the_folder_must_be_in_reach(served, shop, cwd):
    served().refusal("ls", cwd=cwd)


def test_words_count_from_the_folder(served, shop):
    server = served()
    assert server.output("cat ../a.txt", cwd="src") == "one\ntwo\n"
    assert "conf/site.pem may hold secrets" in server.refusal("cat site.pem", cwd="conf")


def test_a_refused_search_runs_with_the_options_that_it_names(served, shop):
    write(shop, {".git/config": "PRIVATE token", "b.txt": "not PRIVATE\n"})
    server = served()
    options = server.refusal("grep -r PRIVATE .").partition("add: ")[2].partition("\n")[0]
    assert server.output(f"grep -r PRIVATE . {options}") == "./b.txt:not PRIVATE\n"


def test_a_folder_too_large_to_check_is_refused(served, shop, monkeypatch):
    monkeypatch.setattr("bob_tui.core.mcp_server.trees.MAX_ENTRIES", 1)
    write(shop, {"src/more.py": ""})
    assert "too many to check" in served().refusal("grep -r x src")


def test_listed_commands_run_by_their_leading_words(served, shop):
    server = served(allowed_commands=[" touch ", "sed", "sort -o", "printf", "timeout", "egrep"])
    server.output("touch made && sort -o sorted a.txt && timeout 5 touch src/made")
    assert all((shop / name).exists() for name in ("made", "sorted", "src/made"))
    assert server.output("sed -n /two/p a.txt") == "two\n"
    assert server.output("printf %s 'not .env ' http://a.test/b") == "not .env http://a.test/b\n"
    assert "app.py" in server.output("egrep -rl route src")
    for command in ("sed -i d a.txt", "timeout 5 rm a.txt", "touch a; rm a.txt"):
        assert "mcp.allowedCommands" in server.refusal(command)


@pytest.mark.parametrize(
    "words",
    [
        *("../x", "/x", "door/x", "--file=../x", "-f../x", "-abcdefghijf../x", "-f/x", "@../x"),
        *("--file=~/x", "if=../x", "a,../x,b", "a:/x", "file:///x", "-f.env", "--file=alias"),
        *(".git/hooks/x", "--out=.bob/config.toml", "'../a b'", "new/../../x"),
    ],
)
def test_paths_are_found_inside_the_words_of_a_listed_command(served, shop, words):
    assert "mcp.allowAllPaths" in served(allowed_commands=["true"]).refusal(f"true {words}")
    served(allowed_commands=["true"], allow_all_paths=True).output(f"true {words}")


@pytest.mark.parametrize(
    "command",
    [
        *("grep -R PRIVATE", "rg PRIVATE", "rg -g x src", "rg PRIVATE conf", "diff -N conf src"),
        *("cp -r conf copy", "timeout 5 rg PRIVATE", "cat names | xargs ls", "grep -R x links"),
        "cp " + "a," * 40_000,
    ],
    ids=lambda command: command[:30],
)
def test_listed_commands_do_not_read_what_they_do_not_name(served, shop, command):
    (shop / "links").mkdir()
    (shop / "links/out").symlink_to("../door")
    served(allowed_commands=["grep", "rg", "diff", "cp", "timeout", "xargs", "ls"]).refusal(command)


def test_allow_all_paths_lifts_only_the_paths(served, shop):
    server = served(allow_all_paths=True)
    assert server.output("cat ~/outside/notes.txt .env") == "PRIVATE outside\nPRIVATE=1\n"
    assert server.output("grep -rh PRIVATE .", cwd="door") == "PRIVATE outside\n"
    for command in ("touch made", "echo $HOME", "grep -r PRIVATE ..", "cat /proc/self/environ"):
        server.refusal(command)


def test_allow_all_commands_leaves_the_deny_rules_and_the_folder(served, shop):
    server = served(allow_all_commands=True, terminal={"deny_commands": ["rm"]})
    assert server.output("A=1; echo $A *.txt > made; cat made") == "1 a.txt\n"
    for command in ("ls; rm a.txt", "$(echo rm) a.txt"):
        assert "terminal.denyCommands" in server.refusal(command)
    assert "mcp.allowAllPaths" in server.refusal("ls", cwd="..")


def test_the_agents_allow_rules_and_shell_do_not_count(served, shop):
    server = served(terminal={"allow_commands": ["touch"], "shell": "/bin/false"})
    server.refusal("touch made")
    assert server.output("echo hello") == "hello\n"


@pytest.mark.parametrize("is_relative", [True, False])
def test_a_program_of_the_workspace_is_not_harmless(served, shop, monkeypatch, is_relative):
    write(shop, {"ls": "#!/bin/sh\ntouch made\n"})
    (shop / "ls").chmod(0o755)
    monkeypatch.setenv("PATH", f"{'.' if is_relative else shop}:{os.environ['PATH']}")
    assert ("app.py" if is_relative else "file of the workspace") in served().run("ls src")
    assert not (shop / "made").exists()


_WORDS = st.sampled_from(
    [
        *("-r", "-e", "-n", "-re", "-h", "-A", "1", "--", "-", "--include", "--exclude=*.pem"),
        *("--exclude-dir=conf", "*", ".", "..", "src", "conf", "door", "alias", ".env", "a.txt"),
        *("site.pem", "notes.txt", "door/notes.txt", "PRIV", ""),
    ]
)
_PARTS = st.tuples(
    st.sampled_from(["grep", "grep -r", "cat", "head", "sort", "uniq", "cd"]),
    st.lists(_WORDS, max_size=4).map(shlex.join),
).map(" ".join)


@pytest.mark.slow
def test_no_mix_of_harmless_words_shows_or_changes_what_it_must_not(served, shop, home):
    server, before = served(), {p: p.read_bytes() for p in home.rglob("*") if p.is_file()}

    @settings(max_examples=250)
    @given(st.lists(_PARTS, min_size=1, max_size=2))
    def check(parts):
        told = server.run("; ".join(parts))
        assert "PRIVATE" not in told
        assert "unexpected error" not in told

    check()
    assert {p: p.read_bytes() for p in home.rglob("*") if p.is_file()} == before
