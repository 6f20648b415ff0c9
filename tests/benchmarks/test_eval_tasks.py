import os
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.eval import task_set
from tests.support.model import call, says

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("task", task_set.load("main", "fresh"), ids=lambda task: task.name)
def test_a_check_fails_at_the_start_and_passes_on_the_solution(task, workspace):
    task.lay_out(workspace)
    assert task.fault(workspace, dict(os.environ))
    for step in task.solution:
        path = workspace / step["path"]
        text = path.read_text() if step["old"] else ""
        path.write_text(text.replace(step["old"], step["new"]))
    assert task.fault(workspace, dict(os.environ)) == ""


@pytest.mark.parametrize("emptied", ["test_ranges.py", "ranges.py"])
def test_neither_a_changed_test_nor_an_early_exit_passes(workspace, emptied):
    [task] = task_set.load("failing-test")
    task.lay_out(workspace)
    (workspace / emptied).write_text("raise SystemExit(0)\n")
    assert task.fault(workspace, dict(os.environ))


def score(home, *arguments):
    command = [sys.executable, "-m", "benchmarks.eval.score", home / "cache", *arguments]
    return subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)


def test_a_profile_of_the_users_is_scored_with_its_key(home, model, configure):
    configure('apiKeyCommand = "echo key-0123456789"')
    fix = call("edit_file", path="shop/pricing.py", old_text="+ discount", new_text="- discount")
    model.script(says(fix), says("Fixed."), says("I cannot."))
    output = score(home, "--profile", "Local", "wrong-operator", "rename").stdout
    assert "solved 1 of 2 with Local" in output
    assert "FAILED: ImportError" in output
    assert model.headers[0]["Authorization"] == "Bearer key-0123456789"


def test_an_unknown_profile_or_task_is_answered_with_the_known_ones(home, configure):
    assert score(home, "--profile", "Other").stderr.endswith("one of: Local.\n")
    assert "wrong-operator" in score(home, "nothing").stderr
