import pytest

from bob_tui.core import events
from bob_tui.core.library_queries import Loaded, Offered
from bob_tui.screens.flows.library import library_screen
from tests.screens.test_snapshots import FRESH, Recording
from tests.support import in_process
from tests.support.headless import at_both_sizes, looks_as_before, new_app
from tests.support.terminal import ENTER

launch = in_process.launch
LOADED = Loaded(
    ("~/.config/bob-tui/AGENTS.md", "AGENTS.md", "api/AGENTS.md"),
    (
        Offered("fix", "Fix an issue", ".bob/commands/fix.md", "[number] [how]"),
        Offered("my:review", "Look hard at the [b]diff", ".claude/commands/review.md"),
    ),
    (
        Offered(
            "release",
            "Use when the user wants to cut a release: it bumps the version, writes the changelog "
            "and tags the commit",
            "~/.agents/skills/release/SKILL.md",
        ),
    ),
    ("Skipped .bob/skills/pdf/SKILL.md: it needs a description in its front matter.",),
    "~/.config/bob-tui",
    is_trusted=True,
)


def test_the_chat_says_what_was_loaded_and_lists_it(launch, workspace):
    (workspace / ".claude/commands").mkdir(parents=True)
    (workspace / ".claude/commands/review.md").write_text("Look \x1b[2Jhard at [b].")
    (workspace / "CLAUDE.md").write_text("Use tabs.")
    bob = launch(trust=True)
    bob.see("Loaded CLAUDE.md, 1 command.", "/review is built in")
    bob.press("/skills", ENTER)
    bob.see("/my:review  .claude/commands/review.md", "␛[2Jhard at [b].", "becomes $NAME")


@at_both_sizes
@pytest.mark.parametrize("loaded", [LOADED, Loaded(own_folder="~/bob")], ids=["full", "empty"])
def test_screen(snap_compare, loaded, size):
    steps = [lambda app: app.push_screen(library_screen(loaded))]
    assert looks_as_before(snap_compare, new_app(Recording([events.Snapshot(FRESH)])), steps, size)
