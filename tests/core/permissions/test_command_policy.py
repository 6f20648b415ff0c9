import subprocess
import sys

import pytest

from bob_tui.core.permissions.command_rules import STARTER_RULES
from bob_tui.core.permissions.git_programs import git_programs
from bob_tui.core.permissions.policy import Project, Reach, Ruling, rule_on
from bob_tui.core.settings.folders import Folders
from bob_tui.core.settings.model import Settings
from bob_tui.core.workspace.paths import Workspace


@pytest.fixture
def root(home):
    root = home / "project"
    for name in (".env", "a.py", "app/tls.pem", "private/plan", "src/b.py", "../.ssh/config"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / ".bobignore").write_text("private/\n")
    (root / "harmless").symlink_to(".env")
    return root


@pytest.fixture
def rule(root):
    workspace = Workspace(root, Folders.locate(), root / "output")

    def rule(command, start=".", trusted=True, needs_input=False, **terminal):
        reach = Reach(workspace.locate(start), command, needs_input=needs_input)
        project = Project(workspace, trusted, STARTER_RULES)
        return rule_on("execute", reach, Settings(terminal=terminal), project)

    return rule


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    command = ["git", *identity, "-c", "protocol.file.allow=always", *map(str, arguments)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


@pytest.fixture
def clone(root, home):
    """An ordinary clone in the workspace, with a submodule."""
    git(home, "init", "origin")
    git(home / "origin", "commit", "--allow-empty", "-m", "Start")
    git(root, "clone", home / "origin", "clone")
    git(root / "clone", "submodule", "add", home / "origin", "module")
    return root / "clone"


def test_project_rules_and_settings_add_up_in_bash_and_sh_only(rule):
    assert rule("ls && make", allow_commands=["make"], shell="/bin/sh") == Ruling("runs")
    assert rule("ls && make") == rule("ls", shell="zsh") == Ruling("asks")


def test_the_starting_folder_counts(rule):
    assert rule("ls", "..") == Ruling("asks", "This is outside the workspace.")
    assert rule("ls", "private", confirm_commands=False).verdict == "refused"
    assert "app/tls.pem" in rule("cat tls.pem", "app").reason


def test_input_always_asks_but_deny_wins(rule):
    assert rule("ls", needs_input=True) == Ruling("always asks", "This needs your input.")
    assert rule("ls", needs_input=True, deny_commands=["ls"]).verdict == "refused"


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        *((c, ".env may hold secrets") for c in ("cat .env", "cat .e'n'v", "cat .e*", "cat h*")),
        *((c, ".env may hold secrets") for c in ("cat .[[:alpha:]]nv", "grep -f.env a.py")),
        *((c, ".env may hold secrets") for c in ("grep --file=.env a.py", "cat src/../.env")),
        *((c, "tls.pem may") for c in ("cat */*.pem", "cd app && cat t*", "git show @:x/tls.pem")),
        *((c, ".ssh") for c in ("cat ~/.ssh/config", "grep -r x ~/.ssh", "cat ~/.s*/c*")),
        *((c, "hidden by .bobignore") for c in ("cat private/plan", "ls priv*", "cd private")),
        *((c, "leave") for c in ("cd .. && ls", "cd; ls", "cd -", "cd src; cd ../..")),
    ],
)
def test_an_allowed_command_asks_for_what_is_withheld(rule, command, reason):
    ruling = rule(command)
    assert ruling.verdict == "asks" and reason in ruling.reason


@pytest.mark.parametrize(
    "command",
    ["cat *.py src/*", "grep -rn credentials src", "cd src && ls", "cat '.e*'", "ls " + "a" * 5000],
    ids=lambda command: command[:30],
)
def test_other_names_do_not_ask(rule, command):
    assert rule(command) == Ruling("runs")


def test_a_glob_with_too_many_matches_asks(rule):
    assert "too many" in rule("ls " + "s*/../" * 2 + ".*/" * 20).reason


def test_an_ordinary_clone_needs_no_trust(rule, root, clone):
    assert git_programs(clone) == git_programs(root) == []
    assert rule("git status", "clone", trusted=False) == Ruling("runs")
    assert rule("git fetch", "clone", trusted=False, confirm_commands=False) == Ruling("runs")


@pytest.mark.parametrize(
    ("folder", "key", "value"),
    [
        (".", "core.fsmonitor", "./x"),
        (".", "diff.x.textconv", "./x"),
        (".", "remote.origin.url", "ext::./x"),
        ("module", "filter.x.clean", "./x"),
    ],
)
def test_git_always_asks_where_an_untrusted_config_names_a_program(rule, clone, folder, key, value):
    git(clone / folder, "config", key, value)
    for ruling in (
        rule("git status", "clone", trusted=False),
        rule("cd cl* && 'g'it status", trusted=False),
        rule("echo $(git -C clone status)", trusted=False, confirm_commands=False),
    ):
        assert ruling.verdict == "always asks" and key in ruling.reason
    assert rule("git status", "clone") == Ruling("runs")
    assert rule("cat .gitignore", "clone", trusted=False) == Ruling("runs")


def test_includes_hooks_and_broken_configs_are_found_but_not_the_users_own(clone):
    git(clone, "config", "--global", "core.pager", "less")
    (clone / "more").write_text("[alias]\nx = !y\n")
    git(clone, "config", "include.path", "../more")
    (clone / ".git/hooks").mkdir(exist_ok=True)
    (clone / ".git/hooks/post-index-change").touch(0o755)
    assert git_programs(clone) == ["include.path", "alias.x", "hooks/post-index-change"]
    (clone / "more").write_text("[")
    assert git_programs(clone) == ["unreadable config"]


def test_the_parser_is_not_loaded_without_rules(root):
    script = """
import sys, pathlib
from bob_tui.core.permissions.policy import *
from bob_tui.core.settings.folders import Folders
workspace = Workspace(pathlib.Path.cwd(), Folders.locate(), pathlib.Path("output"))
reach = Reach(workspace.locate("."), "git status")
ruling = rule_on("execute", reach, Settings(), Project(workspace))
print(ruling.verdict, "tree_sitter" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, text=True)
    assert done.stdout == "asks False\n"
