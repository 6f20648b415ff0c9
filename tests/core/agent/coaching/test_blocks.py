import pytest

from bob_tui.core.agent.coaching.blocks import Block, blocks_in
from bob_tui.core.agent.coaching.intent import wants_change
from bob_tui.core.agent.coaching.saving import Saver
from bob_tui.core.history import parse_arguments
from bob_tui.core.settings.folders import Folders
from bob_tui.core.workspace.paths import Workspace


@pytest.mark.parametrize(
    "opening",
    [
        "src/a.py\n```\n",
        "path/to/src/a.py\n\n```python\n",
        "**File: `./src/a.py`**\n```py\n",
        "### src/a.py:\n```\n",
        "Here it is:\n```src/a.py\n",
        "Here it is:\n```python\n# src/a.py\n",
    ],
)
def test_the_ways_to_head_a_block(opening):
    assert list(blocks_in(f"{opening}x = 1\n```")) == [Block("src/a.py", "x = 1\n")]


@pytest.mark.parametrize("heading", ["Run main.py like this:", "Done.", "Example:", "3.14"])
def test_prose_names_no_file(heading):
    assert list(blocks_in(f"{heading}\n```\nx\n```")) == [Block("", "x\n")]


@pytest.mark.parametrize(
    "answer", ["a.py\n```\nx = 1\n", "a.py\n```diff\n-x\n```", "a.py\n```\n```"]
)
def test_a_cut_block_a_diff_and_an_empty_block_are_passed_over(answer):
    assert not list(blocks_in(answer))


def test_a_block_may_hold_another():
    text = "Run:\n```sh\nmake\n```\n"
    assert list(blocks_in(f"README.md\n```\n{text}```")) == [Block("README.md", text)]


@pytest.mark.parametrize(
    ("text", "asks"),
    [
        ("What does this do?", True),
        ("Can you explain the cache?", True),
        ("Look for the bug, but don't change anything.", True),
        ("Run the tests.", True),
        ("Call edit_file on a.py.", True),
        ("Run the tests and fix what fails.", False),
        ("Hi, the cache is broken.", False),
        ("hello.py crashes.", False),
        ("Why does it crash? Please fix it.", False),
        ("Can you fix the cache?", False),
        ("When the list is empty, it crashes.", False),
        ("Add a flag, and don't change anything else.", False),
    ],
)
def test_questions_are_told_from_orders(text, asks):
    assert wants_change(text) != asks


TWO = "def first():\n    return 1\n\n\ndef second():\n    return 2\n"
FIRST = "def first():\n    return 1\n"
SCRIPT = "import os\n\nprint(os.sep)\n"


@pytest.mark.parametrize(
    ("asked", "old", "given", "saved"),
    [
        ("Remove second", TWO, FIRST, FIRST),
        ("Rename second", TWO, TWO.replace("second", "last"), TWO.replace("second", "last")),
        ("Fix first", TWO, FIRST.replace("1", "0"), TWO.replace("1", "0")),
        ("Fix first", TWO, FIRST, None),
        ("Fix first", TWO, "def first():\n    # ... existing code\n    return 0\n", None),
        ("Fix it", SCRIPT, "import os\nimport re\n", SCRIPT.replace("os\n", "os\nimport re\n")),
    ],
)
def test_a_block_loses_only_what_the_request_is_about(workspace, asked, old, given, saved):
    (workspace / "a.py").write_text(old)
    saver = Saver(Workspace(workspace, Folders.locate(), workspace / "out"), asked, old, [])
    calls = [step.call for step in saver.steps([Block("a.py", given)]) if step.call]
    assert [parse_arguments(call.arguments)["content"] for call in calls] == [saved] * bool(saved)
