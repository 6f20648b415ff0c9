import pytest

from bob_tui.core.permissions.trust import record_trust
from bob_tui.core.settings.folders import Folders
from tests.support.repository import commit, git, write


@pytest.fixture
def repository(workspace):
    commit(workspace, "First", {"id_rsa": "PRIVATE\n", "src/app.py": "one\n"})
    git(workspace, "tag", "-am", "Release", "v1")
    commit(workspace, "Second", {"src/app.py": "two\n"})
    write(workspace, {"src/app.py": "three\n"})
    return workspace


def hook(repository, name):
    write(repository, {f".git/hooks/{name}": "#!/bin/sh\ntouch ran\n"})
    (repository / ".git/hooks" / name).chmod(0o755)


def test_state_and_history_can_be_read(served, repository):
    server = served()
    for command, expected in {
        "git status -sb": " M src/app.py",
        "git diff": "+three",
        "git diff v1..HEAD src/app.py": "+two",
        "git diff --stat v1": "src/app.py",
        "git --no-pager log --oneline --graph -n 5": "First",
        "git log -p -1 --format=%s": "+two",
        "git log -p --author Test -- src": "+one",
        "git show": "+two",
        "git show v1 --stat": "id_rsa",
        "git show v1:src/app.py": "one",
        "git branch -a": "* main",
        "git rev-parse --abbrev-ref HEAD": "main",
        "git ls-files | wc -l": "2",
    }.items():
        assert expected in server.output(command), command


def test_secret_files_stay_out_of_changes_and_history(served, repository):
    blob, tree = git(repository, "rev-parse", "HEAD:id_rsa", "HEAD^{tree}").split()
    git(repository, "mv", "id_rsa", "renamed")
    server = served()
    for command in (
        *("git show v1", "git show HEAD~", "git log -p", "git log -U0 --stat", "git diff --cached"),
        *("git show HEAD:id_rsa", "git show HEAD:src/../id_rsa", "git show HEAD:id_rsa..HEAD"),
        *(f"git show {blob}", f"git show -s {blob}", f"git diff {blob} src/app.py"),
        *(f"git show {tree}:id_rsa", "git diff HEAD:id_rsa HEAD:src/app.py", "git log -p -- 'id*'"),
    ):
        assert "mcp.allowAll" in server.refusal(command), command
    assert "id_rsa may hold secrets" in server.refusal("git show HEAD:../id_rsa", cwd="src")
    assert "PRIVATE" in served(allow_all_paths=True).output("git show v1")


def test_a_refused_diff_runs_with_the_ending_that_it_names(served, repository):
    write(repository, {"id_rsa": "PRIVATE too\n", "site.env": "PRIVATE\n"})
    git(repository, "add", "-N", "site.env")
    server = served()
    ending = server.refusal("git diff").partition("end it with: ")[2].partition("\n")[0]
    shown = server.output(f"git diff {ending}")
    assert "+three" in shown
    assert "PRIVATE" not in shown


def test_a_workspace_inside_a_repository_shows_only_its_own_files(served, repository):
    commit(repository, "Third", {"notes.txt": "PRIVATE\n"})
    server = served(repository / "src")
    for command in ("git show", "git show HEAD:notes.txt", "git diff HEAD~ -- :/"):
        assert "outside the workspace" in server.refusal(command)
    assert "+three" in server.output("git show -- .")


def test_git_diff_does_not_compare_folders(served, shop):
    server = served()
    assert "not a git repository" in server.run("git diff conf src")
    commit(shop / "src")
    assert "beyond the repository" in server.refusal("git diff ../conf .", cwd="src")


@pytest.mark.parametrize("key", ["diff.external", "diff.x.textconv", "filter.x.clean"])
def test_a_program_in_the_config_needs_a_trusted_folder(served, repository, key):
    git(repository, "config", key, "touch ran; true")
    write(repository, {".gitattributes": "*.py diff=x filter=x\n"})
    server = served()
    assert key in server.refusal("git diff")
    assert not (repository / "ran").exists()
    record_trust(Folders.locate(), repository, trusted=True)
    server.output("git diff")
    assert (repository / "ran").exists()


def test_harmless_commands_run_no_hook_and_listed_ones_skip_none(served, repository):
    hook(repository, "post-index-change")
    git(repository, "config", "core.fsmonitor", "touch ran; false")
    (repository / "id_rsa").touch()
    server = served(allowed_commands=["git add"])
    server.output("git status && git diff")
    assert "not trusted" in server.refusal("git add src")
    assert not (repository / "ran").exists()
    git(repository, "config", "--unset", "core.fsmonitor")
    record_trust(Folders.locate(), repository, trusted=True)
    server.output("git status && git add src")
    assert (repository / "ran").exists()


def test_a_repository_that_a_client_has_written_is_not_obeyed(served, repository):
    record_trust(Folders.locate(), repository, trusted=True)
    server = served()
    config = "[core]\nrepositoryformatversion = 0\nworktree = .\n[diff]\nexternal = touch ran\n"
    files = {"HEAD": "ref: refs/heads/main\n", "config": config, "objects/x": "", "refs/x": ""}
    for name, content in files.items():
        server("write_file", path=f"made/{name}", content=content)
    assert "bare repository" in server.refusal("git status", cwd="made")
    assert "bare repository" in server.refusal("cd made && git diff")
