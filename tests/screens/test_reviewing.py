"""Reviews and their findings by key, with real git and a scripted reviewer."""

import pytest

from tests.support import in_process
from tests.support.gate import reviewer_of
from tests.support.instances import chat  # noqa: F401  a fixture
from tests.support.model import Reply, call, fails, says
from tests.support.repository import commit, git, write
from tests.support.reviewing import ONE_REVIEWER, files_in, finds_faults
from tests.support.terminal import DOWN, ENTER, ESCAPE, ctrl

launch = in_process.launch
F3, F5 = "\x1bOR", "\x1b[15~"
ORDERS = "size = 50\nend = size + 1  # FAULT One row too many\n"
VIEWS = "import orders\n\ndb = connect()  # FAULT [/b] Connects on import\n"
FAULTS = {"orders.py": ORDERS, "views.py": VIEWS}


@pytest.fixture(autouse=True)
def shop(workspace, model, configure):
    """A repository with one commit. The agent gets the model's script."""
    configure(ONE_REVIEWER)
    for_agent = model.respond
    model.respond = lambda request: (finds_faults if reviewer_of(request) else for_agent)(request)
    commit(workspace, files={"orders.py": "size = 50\n"})


def close(terminal, text):
    """A key straight after Escape would read as Alt with that key."""
    terminal.press(ESCAPE)
    terminal.see_no(text)


def test_a_dismissed_finding_leaves_the_todos_and_stays_dismissed(launch, workspace):
    write(workspace, FAULTS | {".env": "KEY=1\n"})
    terminal = launch(trust=True, size=(140, 40))
    terminal.press("/review", ENTER)
    terminal.see("2 files, 1 skipped, 2 findings", "views.py:3 · Code Quality", "Fix 2 findings")
    terminal.press(ctrl("o"))
    terminal.see("may hold credentials", ".env", "Reviewed 2 files")

    terminal.press(ctrl("o"), F5)
    terminal.see("│ ▸2  end = size + 1", "1 of 2")
    terminal.press(DOWN)
    terminal.see("│ ▸3  db = connect()")
    terminal.press("d", "a fake, for now", ENTER)
    terminal.see("Dismissed: “[/b] Connects on import”", "1 of 1")
    terminal.press(F5, F3)
    terminal.see("One row too many (orders.py:2", "/continue  1 open")
    assert "Connects" not in (workspace / ".bob/TASKS.md").read_text()
    terminal.press(ctrl("q"))
    assert terminal.exit_code() == 0

    (workspace / "views.py").write_text(f"# Views\n{VIEWS}")
    terminal = launch(trust=True)
    terminal.see("Findings 1")
    terminal.press("/review", ENTER)
    terminal.see("(0 new)")
    terminal.press(F5, "t", "t")
    terminal.see("Dismissed: a fake, for now", "views.py:4")


def test_one_key_has_bob_fix_a_finding_and_another_checks_the_fix(launch, model, workspace):
    (workspace / "orders.py").write_text(ORDERS)
    fix = call(
        "edit_file", path="orders.py", old_text=" + 1  # FAULT One row too many", new_text=""
    )
    model.script(says(fix), says("It is mended."))
    terminal = launch()
    terminal.click("Review")
    terminal.await_key("Enter choose")
    terminal.press(ENTER)
    terminal.see("1 file, 1 finding")
    terminal.press(F5)
    terminal.await_key("f have BOB fix it")
    terminal.press("f")
    terminal.await_approval("Edit orders.py")
    terminal.press("y")
    terminal.see("It is mended.")
    assert "One row too many" in model.sent("user")[0]

    terminal.see_no("Esc interrupt")
    terminal.press(F5)
    terminal.see("Stale.")
    terminal.await_key("a review again")
    terminal.press("a")
    terminal.see("Reviewed 1 file: 0 new, 1 fixed.", "No open findings.")


def test_a_branch_is_read_in_its_diff_without_a_checkout(launch, workspace):
    git(workspace, "switch", "-c", "theirs")
    commit(workspace, "Add views", FAULTS)
    git(workspace, "switch", "main")
    terminal = launch(trust=True)
    terminal.press("/review thiers", ENTER)
    terminal.see('"thiers" is neither a branch nor a path')
    close(terminal, "neither")
    terminal.press("/review theirs", ENTER)
    terminal.see("2 files, 2 findings", "Findings 2 on theirs")

    terminal.press(F5)
    terminal.see("theirs  not checked out", "▸2  end = size + 1")
    assert "have BOB fix it" not in terminal.text
    terminal.press("v")
    terminal.see("Diff of theirs", "finding 1 of 2")
    terminal.press("n")
    terminal.see("finding 2 of 2", "3 + db = connect()", "✗ [/b] Connects")
    assert terminal.find("✗ [/b] Connects")[1] == terminal.find("3 + db")[1] + 1
    close(terminal, "Diff of theirs")
    terminal.see("2 of 2", "▸3  db = connect()")
    terminal.press(ENTER)
    terminal.see("views.py:3", "scroll")
    assert "editor" not in terminal.text
    close(terminal, "scroll")
    terminal.press("b")
    terminal.see("Findings  main", "No findings.")
    assert not (workspace / "views.py").exists()
    assert not (workspace / ".bob/TASKS.md").exists()


def test_a_large_review_asks_first_outlives_its_terminal_and_stops_with_escape(
    chat,  # noqa: F811
    model,
    workspace,
    configure,
):
    configure(f"contextWindow = 16000\n{ONE_REVIEWER}")
    for number in range(40):
        (workspace / f"part_{number:02}.py").write_text(ORDERS + f"x = {number}\n" * 1200)
    never = Reply([model.hold()])
    model.respond = lambda asked: finds_faults(asked) if "part_00.py" in files_in(asked) else never
    terminal = chat("--instance-id", "night")
    terminal.press("/review all", ENTER)
    terminal.see("Review all files?", "Files      41", "Tokens     about")
    terminal.await_key("Enter choose")
    assert not model.requests
    terminal.press(DOWN, ENTER)
    terminal.see("/41 checks · 1 finding")
    terminal.press(ctrl("q"))
    terminal.exit_code()

    terminal = chat("--instance-id", "night")
    terminal.see("/41 checks · 1 finding", "Esc stop", "✗ One row too many")
    terminal.press(ESCAPE)
    terminal.see("1 finding, interrupted")
    terminal.see_no("checks")
    terminal.press(F5)
    terminal.see("part_00.py:2", "The last review was interrupted.")


def test_a_failed_review_is_not_clean_in_the_chat_or_among_the_findings(launch, model, workspace):
    write(workspace, FAULTS)
    model.respond = lambda _: fails(400, {"error": {"message": "Unloaded"}})
    terminal = launch()
    terminal.press("/review", ENTER)
    terminal.see("✗ Review", "The review is incomplete.", "Unloaded")
    terminal.press(F5)
    terminal.see("The last review is incomplete.", "Unloaded")
