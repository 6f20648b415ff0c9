import pytest

from bob_tui.core.permissions.command_rules import judge_command

ALLOW = ["ls", "echo", "wc", "find", "sort", "git status", "git log"]
DENY = ["rm", "git push"]

VERDICTS = {
    "allowed": [
        "ls -la 'a b'",
        "echo x 2>&1 | wc -l",
        "git  status --short && ls 2>/dev/null",
        "echo rm",
    ],
    "unlisted": [
        "ls && touch marker",
        "ls\ntouch marker",
        "lsof",
        "git statusx",
        "./ls",
        "echo x > marker",
        "echo $(touch marker)",
        'echo "`touch marker`"',
        "PATH=. ls",
        "find . -exec touch marker \\;",
        "find . -{delete,print}",
        "sort --output=marker f",
        "sort -ro marker f",
        "git log --output=marker",
        "# nothing",
    ],
    "denied": [
        "rm x",
        "ls; rm x",
        "echo $(rm x)",
        "/bin/rm x",
        "'r'm x",
        "sudo -n rm x",
        "X=1 git push --force",
        "git 2>&1 push",
        "for f in *; do rm $f; done",
        "bash -c 'ls; rm x'",
        "eval rm x",
    ],
    "unreadable": ["ls 'open", "r\\\nm x"],
}


@pytest.mark.parametrize(
    ("command", "verdict"), [(c, verdict) for verdict, listed in VERDICTS.items() for c in listed]
)
def test_every_part_of_a_command_is_judged(command, verdict):
    assert judge_command(command, ALLOW, DENY) == verdict


@pytest.mark.parametrize(("last", "verdict"), [("ls", "unlisted"), ("rm x", "denied")])
def test_deeply_wrapped_commands_get_a_verdict(last, verdict):
    assert judge_command("sudo eval " * 60 + last, ALLOW, DENY) == verdict
