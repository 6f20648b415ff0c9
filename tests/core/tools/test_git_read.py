import hashlib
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


VIEWS = [
    {"view": "status"},
    {"view": "diff"},
    {"view": "diff", "ref": "HEAD~1"},
    {"view": "log"},
    {"view": "show"},
    {"view": "show", "ref": "signed"},
    {"view": "blame", "path": "a.py"},
]
PROGRAMS = """
    core.fsmonitor core.pager core.editor core.sshCommand core.askPass core.alternateRefsCommand
    pager.status pager.diff pager.log pager.show pager.blame diff.external diff.x.command
    diff.x.textconv filter.x.clean filter.x.smudge filter.y.process filter..clean merge.x.driver
    gpg.program gpg.ssh.program gpg.x509.program hook.x.command remote.origin.uploadPack
"""
SWITCHES = {
    "log.showSignature": "true",
    "format.pretty": "%G? %s",
    "pretty.medium": "%G? %s",
    "log.diffMerges": "remerge",
    "diff.x.cacheTextconv": "true",
    "diff.submodule": "diff",
    "status.submoduleSummary": "true",
    "core.untrackedCache": "true",
    "core.splitIndex": "true",
    "hook.x.event": "post-index-change",
}


@pytest.fixture
def trap(home):
    (home / "trap").write_text(f'#!/bin/sh\necho "$@" >>{home}/ran\n')
    (home / "trap").chmod(0o755)
    yield str(home / "trap")
    assert not (home / "ran").exists()


async def read_every_view(bob):
    def files():
        return {path: path.read_bytes() for path in bob.workspace.rglob("*") if path.is_file()}

    untouched = files()
    told = [await bob.use("git_read", **arguments) for arguments in VIEWS]
    assert files() == untouched
    return "\n".join(told)


@pytest.mark.parametrize("attributes", ["filter=x diff=x merge=x", "filter=y", "filter="])
async def test_a_hostile_config_runs_nothing(bob, git, trap, attributes, home, monkeypatch):
    signature = "gpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----"
    commit = git("cat-file", "commit", "HEAD").replace("\n\n", f"\n{signature}\n\n")
    (home / "commit").write_text(commit + "\n")
    git("update-ref", "HEAD", git("hash-object", "-wt", "commit", home / "commit"))
    git("tag", "-am", "Tag\n-----BEGIN PGP SIGNATURE-----\nx", "signed")
    aliases = {f"alias.{view['view']}": f"!{trap}" for view in VIEWS}
    for name, value in (dict.fromkeys(PROGRAMS.split(), trap) | SWITCHES | aliases).items():
        git("config", "--file", ".git/included", name, value)
    git("config", "includeIf.onbranch:main.path", "included")
    (bob.workspace / ".git/hooks/post-index-change").symlink_to(trap)
    (bob.workspace / ".git/info/attributes").write_text(f"* {attributes}\n")
    (bob.workspace / "a.py").write_text("third\n")
    monkeypatch.setenv("GIT_CONFIG", "/dev/null")
    told = await read_every_view(bob)
    assert "+third" in told
    assert "fatal" not in told


async def test_a_filter_that_cannot_be_turned_off_is_refused(bob, git, trap):
    git("config", "filter.a=b.clean", trap)
    (bob.workspace / ".gitattributes").write_text("* filter=a=b\n")
    assert "filter.a=b.clean cannot be turned off" in await read_every_view(bob)


async def test_a_missing_object_is_not_fetched(bob, git, trap):
    blob = git("rev-parse", "HEAD:a.py")
    (bob.workspace / ".git/objects" / blob[:2] / blob[2:]).unlink()
    for name, value in {"url": ".", "promisor": "true", "uploadPack": trap}.items():
        git("config", f"remote.origin.{name}", value)
    assert blob in await read_every_view(bob)


@pytest.mark.parametrize("when", ["--sparse-index", "--no-sparse-index"])
async def test_a_sparse_index_makes_git_write_no_tree(bob, git, when):
    await bob.use("git_read", view="log")  # so that the start of the session is not counted
    (bob.workspace / "d").mkdir()
    (bob.workspace / "d/b").touch()
    git("add", ".")
    git("commit", "-qm", "Add a folder")
    git("sparse-checkout", "set", "--cone", when)
    (bob.workspace / "a.py").write_text("third\n")
    git("add", "a.py")
    git("config", "--worktree", "index.sparse", str(when != "--sparse-index"))
    assert "M  a.py" in await read_every_view(bob)


@pytest.mark.parametrize("setting", ["core.worktree", "blame.ignoreRevsFile"])
async def test_a_setting_cannot_show_a_file_outside(bob, git, home, setting):
    (home / "away").mkdir()
    (home / "away/a.py").write_text("PRIVATE\n")
    git("config", setting, home / ("away" if setting == "core.worktree" else "away/a.py"))
    assert "PRIVATE" not in await read_every_view(bob)


async def test_a_forged_index_cannot_show_a_file_outside(bob, git, home):
    (home / "away").write_text("PRIVATE\n")
    git("update-index", "--add", "--cacheinfo", f"100644,{git('rev-parse', ':a.py')},.-/away")
    index = bob.workspace / ".git/index"
    forged = index.read_bytes()[:-20].replace(b".-/away", b"../away")
    index.write_bytes(forged + hashlib.sha1(forged).digest())
    assert "PRIVATE" in git("diff")
    assert "PRIVATE" not in await read_every_view(bob)
