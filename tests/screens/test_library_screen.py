import pytest

from bob_tui.app import BobApp
from bob_tui.core import events
from bob_tui.core.library_queries import Loaded, Offered
from bob_tui.screens.flows.library import library_screen
from bob_tui.widgets.pager import Pager
from tests.screens.test_snapshots import FRESH, Recording
from tests.support.terminal import ENTER
from tests.support.waiting import until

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


def test_the_chat_says_what_was_loaded_and_lists_it(start, workspace):
    (workspace / ".claude/commands").mkdir(parents=True)
    (workspace / ".claude/commands/review.md").write_text("Look \x1b[2Jhard at [b].")
    (workspace / "CLAUDE.md").write_text("Use tabs.")
    bob = start("--trust")
    bob.see("Loaded CLAUDE.md, 1 command.", "/review is built in")
    bob.press("/skills", ENTER)
    bob.see("/my:review  .claude/commands/review.md", "␛[2Jhard at [b].", "becomes $NAME")


@pytest.mark.parametrize("size", [(80, 24), (140, 40)], ids=["80x24", "140x40"])
@pytest.mark.parametrize("loaded", [LOADED, Loaded(own_folder="~/bob")], ids=["full", "empty"])
def test_screen(snap_compare, loaded, size):
    client = Recording([events.Snapshot(FRESH)])
    app = BobApp(client)

    async def play(pilot):
        await until(lambda: client.played)
        await app.push_screen(library_screen(loaded))
        await pilot.pause()
        await until(lambda: all(pager.settled for pager in app.screen.query(Pager)))

    assert snap_compare(app, terminal_size=size, run_before=play)
