"""What the words and flags of a review come to mean."""

import pytest

from bob_tui.core.errors import UsageError
from bob_tui.core.reviews import ReviewRequest
from bob_tui.core.sources.scope import parse_words
from tests.support.repository import commit, git, write


@pytest.fixture
def fork(workspace):
    """main has moved on since topic left it, and mine left it earlier."""
    commit(workspace, "Start", {"src/a.py": "a\n", "my notes.md": "n\n"})
    git(workspace, "branch", "mine")
    fork = commit(workspace, "Before the fork", {"before.py": "b\n"})
    git(workspace, "switch", "-c", "topic")
    commit(workspace, "Add vouchers\n\nRound once.", {"src/vouchers.py": "v\n"})
    commit(workspace, "Use them", {"src/a.py": "A\n"})
    git(workspace, "switch", "main")
    commit(workspace, "After the fork", {"after.py": "c\n"})
    return fork


@pytest.mark.parametrize("checked_out", ["main", "mine"])
def test_a_branch_is_read_from_its_merge_base_without_a_checkout(
    workspace, fork, choose, checked_out
):
    git(workspace, "switch", checked_out)
    write(workspace, {"src/a.py": "my own edit\n"})
    chosen = choose(head="topic")
    assert {path: each.text for path, each in chosen.files.items()} == {
        "src/a.py": "A\n",
        "src/vouchers.py": "v\n",
    }
    selection = chosen.selection
    assert (selection.base, selection.branch) == (fork, "topic")
    assert selection.messages == "Add vouchers\n\nRound once.\n\nUse them"
    assert git(workspace, "status", "-sb").splitlines() == [f"## {checked_out}", " M src/a.py"]


def test_a_branch_of_a_branch_starts_at_the_checked_out_one(workspace, fork, choose):
    git(workspace, "switch", "-c", "stacked", "topic")
    commit(workspace, files={"top.py": "t\n"})
    git(workspace, "switch", "topic")
    assert list(choose(head="stacked").files) == ["top.py"]
    assert len(choose(head="stacked", base="main").files) == 3


def test_a_fetched_branch_goes_by_its_plain_name(workspace, home, fork, choose):
    git(home, "clone", str(workspace), "clone")
    chosen = choose(head="topic", root=home / "clone")
    assert (chosen.selection.branch, len(chosen.files)) == ("origin/topic", 2)


def test_a_commit_of_the_main_line_is_reviewed_alone(fork, choose):
    chosen = choose(head=fork)
    assert (list(chosen.files), chosen.selection.subject) == (["before.py"], f"commit {fork[:7]}")
    assert list(choose(head=f"{fork}^").files) == ["my notes.md", "src/a.py"]


def test_ones_own_branch_includes_what_is_not_committed(workspace, fork, choose):
    git(workspace, "switch", "topic")
    clean = choose(head="HEAD").selection
    assert (clean.branch, clean.base, clean.head) == ("topic", fork, "")
    write(workspace, {"draft.py": "d\n"})
    assert list(choose(base="main").files) == ["draft.py", "src/a.py", "src/vouchers.py"]
    assert parse_words("topic", workspace) == ReviewRequest("git", base=fork)
    committed = choose(head="HEAD")
    assert (committed.selection.branch, len(committed.files)) == ("topic as committed", 2)


def test_a_shallow_clone_is_named_as_the_cause(workspace, home, fork, choose):
    git(home, "clone", "--depth=1", "--no-single-branch", workspace.as_uri(), "clone")
    for refs in ({"head": "topic"}, {"base": "origin/topic"}):
        with pytest.raises(UsageError, match="git fetch --unshallow"):
            choose(root=home / "clone", **refs)


def test_words(workspace, fork):
    meanings = {
        " ": ReviewRequest(),
        "GIT": ReviewRequest("git"),
        " all  @src ": ReviewRequest("all", ("src",)),
        "topic src": ReviewRequest("git", ("src",), head="topic"),
        "my notes.md": ReviewRequest(paths=("my notes.md",)),
        'all src "my notes.md"': ReviewRequest("all", ("src", "my notes.md")),
    }
    assert {words: parse_words(words, workspace) for words in meanings} == meanings
    for words, cause in {
        "topik": "neither a branch nor",
        "all it's": "quotation",
        "a\0": "NUL",
    }.items():
        with pytest.raises(UsageError, match=cause):
            parse_words(words, workspace)


def test_a_branch_with_nothing_of_its_own_is_not_taken_for_its_last_commit(workspace, fork):
    for name in ("main", "mine"):
        with pytest.raises(UsageError, match="no commits beyond"):
            parse_words(name, workspace)
    assert parse_words("HEAD", workspace) == ReviewRequest("git", head="HEAD")


def test_wrong_requests_name_their_cause(workspace, fork, choose):
    wrong = [
        (("git", "scr"), {}, "scr does not exist"),
        (("git", "after.py"), {"head": "topic"}, "does not exist in that commit"),
        (("all", "../x"), {}, "outside the workspace"),
        (("all",), {"base": "main"}, "compares nothing"),
        ((), {"head": "--output=x"}, "no branch or commit"),
        ((), {"base": "main:src"}, "no branch or commit"),
    ]
    for arguments, refs, cause in wrong:
        with pytest.raises(UsageError, match=cause):
            choose(*arguments, **refs)
    (workspace / "after.py").unlink()
    assert choose("git", "after.py").skipped == {"after.py": "deleted"}


def test_outside_git_only_all_files_can_be_reviewed(choose):
    assert choose().selection.request.mode == "all"
    with pytest.raises(UsageError, match="no git repository"):
        choose("git")
