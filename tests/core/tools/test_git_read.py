import subprocess

import pytest


@pytest.fixture
def git(workspace):
    def run(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        done = subprocess.run(
            ["git", *identity, *arguments],
            cwd=workspace,
            check=True,
            capture_output=True,
            text=True,
        )
        return done.stdout.strip()

    run("init", "-qb", "main")
    (workspace / ".bobignore").write_text("hidden\n")
    for word in ("first", "second"):
        run("add", ".")
        run("commit", "-qm", f"Before {word}")
        (workspace / "a.py").write_text(f"{word}\n")
        for name in (".env", "hidden"):
            (workspace / name).write_text(f"TOKEN={word}\n")
    return run


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ({"view": "status"}, " M a.py"),
        ({"view": "diff"}, "-first\n+second"),
        ({"view": "diff", "ref": "HEAD~1..HEAD"}, "+first"),
        ({"view": "log"}, "Test: Before second"),
        ({"view": "show"}, "+first"),
        ({"view": "blame", "path": "a.py", "ref": "HEAD"}, "1) first"),
    ],
)
async def test_each_view_works_withholds_secrets_and_runs_nothing(bob, git, arguments, shown):
    trap = f"touch {bob.workspace}/ran; cat"
    for name in ("core.fsmonitor", "diff.external", "diff.x.textconv", "filter.x.clean"):
        git("config", name, trap)
    git("config", "filter.x.required", "true")
    (bob.workspace / ".gitattributes").write_text("* diff=x filter=x\n")
    index = (bob.workspace / ".git/index").read_bytes()
    told = await bob.use("git_read", **arguments)

    assert shown in told
    assert "TOKEN" not in told
    assert "M hidden" not in told
    assert not (bob.workspace / "ran").exists()
    assert (bob.workspace / ".git/index").read_bytes() == index


async def test_a_ref_cannot_be_an_option_or_a_file(bob, git):
    for ref in ("--output=ran", "HEAD:.env", git("rev-parse", "HEAD:.env"), "nowhere"):
        assert "is not a commit" in await bob.use("git_read", view="show", ref=ref)


async def test_the_branch_is_in_the_status(bob, git):
    await bob.use("git_read", view="status")
    assert (await bob.snapshot()).status.branch == "main"


async def test_outside_a_repository_the_model_is_told(bob):
    assert "not a git repository" in await bob.use("git_read", view="log")
