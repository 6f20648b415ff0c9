import json
import os
import re
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.core.settings.test_reviewers import entry
from tests.support.command_line import cli, kept_from_pytest
from tests.support.model import fails, says
from tests.support.repository import commit, git, write
from tests.support.reviewing import ONE_REVIEWER, files_in, finds_faults, reports
from tests.support.sarif import valid_run
from tests.support.terminal import Terminal, ctrl

__all__ = ["cli"]

FAULTY = "a = 1\neval(b)  # FAULT Runs its input\n"
SMALL_WINDOW = "contextWindow = 4096\nmaxParallelRequests = 1\n"
LONG = "value = compute(1, 2, 3)\n" * 150


@pytest.fixture(autouse=True)
def reviewer(model, configure):
    configure(ONE_REVIEWER)
    model.respond = finds_faults


@pytest.fixture
def review(cli):
    def review(*arguments):
        done = cli("review", "--format", "json", *arguments)
        assert done.stdout, done.stderr
        return done.returncode, json.loads(done.stdout)

    return review


def test_findings_and_coverage_go_to_stdout_and_no_chat_is_saved(cli, workspace, home):
    write(workspace, {"a.py": FAULTY, "b.py": "pass\n", "id_rsa": "secret\n"})
    done = cli("review")
    title, *files, _, name, finding, _, last = done.stdout.splitlines()

    assert (done.returncode, done.stderr, title) == (0, "", "Review of all files")
    assert files[:2] == ["  reviewed  a.py", "  reviewed  b.py"]
    assert files[2].startswith("  skipped   id_rsa: ")
    assert (name, finding) == ("Code Quality", "  ✗ error  a.py:2  Runs its input")
    assert last == "Open: 1 error (1 new). 2 files reviewed, 1 skipped."
    assert not list(home.glob("bob/sessions/*/*"))


@pytest.mark.parametrize(("level", "code"), [("error", 0), ("WARNING", 3), ("info", 3)])
def test_fail_on_counts_that_severity_and_worse(review, model, workspace, level, code):
    write(workspace, {"a.py": FAULTY})
    said = {"severity": "warning", "file": "a.py", "line": None, "title": "Is odd"}
    said |= {"detail": "Ä\nb", "suggestion": "c"}
    model.respond = lambda _: reports(said)
    exit_code, report = review("--fail-on", level)

    assert report["findings"][0].pop("id")
    finding = said | {"agent": "Code Quality", "status": "open"}
    assert report == {"findings": [finding], "reviewed": ["a.py"], "skipped": [], "problems": []}
    assert exit_code == code


def test_earlier_findings_fail_a_run_until_dismissed_or_fixed(review, cli, model, workspace):
    write(workspace, {"a.py": FAULTY, "b.py": FAULTY, "c.py": "pass\n"})
    cli("--plain", piped="/review all\n/findings dismiss 1 Meant.\n")
    asked = len(model.requests)

    assert review("--fail-on", "info")[0] == 3
    assert review("a.py", "--fail-on", "info", "c.py")[0] == 0
    assert len(model.requests) == asked
    write(workspace, {"b.py": "a = 1\n"})
    code, report = review("--fail-on", "info")
    assert (code, [each["status"] for each in report["findings"]]) == (0, ["dismissed", "fixed"])


def test_a_pull_request_is_reviewed_from_its_merge_base_without_a_checkout(review, workspace):
    commit(workspace, files={"old.py": FAULTY})
    git(workspace, "switch", "-c", "theirs")
    commit(workspace, files={"new.py": FAULTY})
    git(workspace, "switch", "main")
    commit(workspace, files={"later.py": FAULTY})
    write(workspace, {"mine.py": FAULTY})

    for arguments, expected in [
        (("--base", "main", "--head", "theirs"), ["new.py"]),
        ((), ["mine.py"]),
        (("--all",), ["later.py", "mine.py", "old.py"]),
    ]:
        _, report = review(*arguments)
        assert report["reviewed"] == [each["file"] for each in report["findings"]] == expected


def test_any_file_name_can_be_named_and_is_reported(cli, review, model, workspace):
    name = os.fsdecode(b"-caf\xe9 #1:\n.py")
    write(workspace, {name: FAULTY, "other.py": FAULTY})
    model.respond = lambda request: reports(
        {"severity": "info", "file": next(iter(files_in(request))), "line": 2, "title": "Is odd"}
    )
    _, report = review("--", name)
    assert (report["reviewed"], report["findings"][0]["file"]) == ([name], name)
    assert "info  -caf‹E9› #1: ↵ .py:2" in cli("review", "--", name).stdout
    (result,) = valid_run(cli("review", "--format", "sarif", "--", name).stdout)["results"]
    file = result["locations"][0]["physicalLocation"]["artifactLocation"]
    assert file["uri"] == "-caf%E9%20%231%3A%0A.py"


def test_a_fresh_machine_gives_a_moved_finding_the_same_fingerprint(cli, workspace, home):
    def fingerprints():
        (result,) = valid_run(cli("review", "--format", "sarif").stdout)["results"]
        return result["partialFingerprints"]

    write(workspace, {"a.py": FAULTY})
    before, stores = fingerprints(), list(home.glob("bob/findings/*"))
    assert stores
    (home / "bob/findings").rename(home / "gone")
    write(workspace, {"a.py": f"import os\n{FAULTY}"})
    assert fingerprints() == before


def test_a_finding_that_names_no_file_of_the_review_is_counted_on_stderr(cli, model, workspace):
    write(workspace, {"a.py": FAULTY, "b.py": FAULTY})
    model.script(reports({"severity": "error", "file": "made/up.py", "title": "Is odd"}))
    del model.respond
    done = cli("review", "--format", "json", "--fail-on", "info")
    assert (done.returncode, json.loads(done.stdout)["findings"]) == (0, [])
    assert done.stderr.startswith("Dropped 1 finding")


@pytest.mark.parametrize("failure", [fails(400, {"error": "no"}), says("Looks good to me!")])
def test_a_failed_batch_exits_1_whatever_was_found(review, configure, model, workspace, failure):
    configure(SMALL_WINDOW + ONE_REVIEWER)
    write(workspace, {"a.py": FAULTY + LONG, "b.py": LONG})
    model.respond = lambda asked: failure if "b.py" in files_in(asked) else finds_faults(asked)
    code, report = review("--fail-on", "error")

    assert (code, len(report["findings"]), len(report["problems"])) == (1, 1, 1)
    assert "b.py" not in report["reviewed"]
    assert report["skipped"][-1]["reason"].startswith("Code Quality failed: ")


def test_a_terminal_shows_size_and_progress_and_ctrl_c_prints_what_was_found(
    configure, model, workspace
):
    configure(SMALL_WINDOW + ONE_REVIEWER)
    write(workspace, {"a.py": FAULTY} | {f"b{number}.py": LONG for number in range(40)})
    stalls = says(model.hold())
    model.respond = lambda asked: finds_faults(asked) if "a.py" in files_in(asked) else stalls
    with closing(Terminal(workspace, "review", "--fail-on", "info", size=(160, 60))) as terminal:
        terminal.see("Reviewing 41 files with 1 reviewer: about ", "/41 checks, 1 finding")
        terminal.press(ctrl("c"))
        assert terminal.exit_code() == 130
        terminal.see("a.py:2  Runs its input", "The review is incomplete. Open: 1 error")
        assert "checks" not in terminal.text


def test_a_cancelled_job_still_gets_its_report(review, model, workspace):
    write(workspace, {"a.py": FAULTY})
    model.respond = lambda _: os.kill(os.getpid(), signal.SIGTERM) or says(model.hold())
    with kept_from_pytest(signal.SIGTERM):
        code, report = review()
    assert (code, report["problems"]) == (130, ["The review was interrupted."])
    assert (report["reviewed"], report["skipped"][0]["path"]) == ([], "a.py")


@pytest.mark.parametrize(
    ("arguments", "settings", "said"),
    [
        (["review", "--git", "--all"], "", "not allowed with"),
        (["review", "--base", ""], "", "--base: it is empty"),
        (["review", ""], "", "a PATH is empty"),
        (["--resume", "latest", "review"], "", "go with bob chat"),
        (["review", "--base", "nowhere"], "", "nowhere"),
        (["review", "slip.py"], "", "slip.py does not exist"),
        (["--model", "Gone", "review"], "", "Gone"),
        (["review"], entry("Code Quality", enabled=False), "No reviewer is enabled"),
        (["review"], entry("Code Quality", modelProfileName="Gone"), "Correct its modelProfile"),
    ],
    ids=range(9),
)
def test_wrong_usage_exits_2_with_no_report(cli, configure, workspace, arguments, settings, said):
    commit(workspace)
    configure(ONE_REVIEWER + settings)
    done = cli(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr and "Traceback" not in done.stderr


def test_with_no_changes_it_says_so_and_never_loads_textual(workspace):
    commit(workspace, files={"a.py": FAULTY})
    program = (
        "import sys, bob_tui.cli.main as m\n"
        "assert m.main(['review']) == 0 and m.main(['review', '--all', '--fail-on=info']) == 3\n"
        "assert 'textual' not in sys.modules"
    )
    output = subprocess.check_output([sys.executable, "-c", program], cwd=workspace, text=True)
    assert "There is nothing to review. 0 files reviewed" in output


def test_the_manuals_recipe_works_on_a_detached_checkout(model, workspace, request, monkeypatch):
    manual = (
        (request.config.rootpath / "docs/scripting.md").read_text().partition("## Reviews in CI")
    )
    script = manual[2].partition("```sh\n")[2].partition("```")[0]
    script = re.sub('endpoint = ".*"', f'endpoint = "{model.url}"', script)
    git(workspace, "update-ref", "refs/remotes/origin/main", commit(workspace))
    git(workspace, "switch", "--detach")
    commit(workspace, files={"a.py": FAULTY})
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("TARGET", "main")
    monkeypatch.setenv("OPENAI_API_KEY", "for-this-test")

    assert subprocess.run(["sh", "-ec", script], cwd=workspace).returncode == 3
    assert len(valid_run((workspace / "bob.sarif").read_text())["results"]) == 3
    assert (
        "Open: 3 errors (0 new). 1 file reviewed, 0 skipped." in (workspace / "bob.md").read_text()
    )
    assert len(model.requests) == 3
