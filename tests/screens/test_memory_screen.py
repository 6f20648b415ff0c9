import pytest

from bob_tui.core import events, queries
from bob_tui.core.overviews import MemoryFile
from tests.screens.test_snapshots import FRESH, Recording
from tests.support import in_process
from tests.support.headless import at_both_sizes, looks_as_before, new_app
from tests.support.terminal import DOWN, ENTER, ESCAPE, TAB, ctrl

launch = in_process.launch
FILES = (
    MemoryFile("MEMORY.md", ".bob/MEMORY.md", "decisions and lasting facts", 1204),
    MemoryFile("CONVENTIONS.md", ".bob/CONVENTIONS.md", "coding standards", 310),
    MemoryFile("SOUL.md", ".bob/SOUL.md", "personality and behaviour", None),
    MemoryFile("memory/2030-05-20.md", ".bob/memory/2030-05-20.md", "today's log", 88),
)
TEXT = "# Decisions\n\n- Prices are a list[int] of cents.\n- Round once, after tax.\n"


@pytest.fixture
def file(workspace):
    (workspace / ".bob").mkdir()
    (workspace / ".bob/MEMORY.md").write_bytes(b"  old [b]\r\n")
    return workspace / ".bob/MEMORY.md"


def test_a_file_is_shown_and_edited_in_bob(launch, file):
    bob = launch()
    bob.press("/memory", ENTER)
    bob.see(
        "decisions and lasting facts", "11 bytes", "not written yet", "is not trusted, so chats"
    )
    bob.press(ENTER)
    bob.see("old [b]")
    bob.press(DOWN, "new", ctrl("j"), ENTER)
    bob.see("Saved .bob/MEMORY.md.", "16 bytes")
    assert file.read_bytes() == b"  old [b]\r\nnew\r\n"


def test_a_stale_save_loses_neither_text(launch, file):
    bob = launch()
    bob.press("/memory memory", ENTER)
    bob.see("old [b]")
    file.write_text("  old [b]\ntheirs\n")
    bob.press(DOWN, "mine", ENTER)
    bob.see("changed meanwhile", "Go on editing")
    assert "mine" not in file.read_text()
    bob.press(ENTER)
    bob.see("mine", "theirs")
    bob.press(ESCAPE)
    bob.see("Drop my text")
    bob.press(ENTER, ENTER)
    bob.until(lambda: file.read_text() == "  old [b]\nmine\ntheirs\n")


def test_the_users_editor_takes_what_the_text_area_would_alter(start, file, monkeypatch):
    monkeypatch.setenv("EDITOR", "echo added >>")
    file.write_text("a\fb\n")
    bob = start()
    bob.press("/memory", ENTER, ENTER)
    bob.see("unusual line breaks")
    bob.press(TAB)
    bob.see("Saved .bob/MEMORY.md.")
    assert file.read_text() == "a\fb\nadded\n"


def test_looking_creates_nothing_and_a_wrong_name_is_explained(launch, workspace):
    bob = launch()
    bob.press("/memory soul", ENTER)
    bob.see("Personality and behaviour")
    bob.press(ENTER, "/memory ../a.md", ENTER)
    bob.see("is not a memory file")
    assert not any(workspace.iterdir())


class WithMemory(Recording):
    async def query(self, request):
        replies = {queries.ListMemory: FILES, queries.ReadMemory: TEXT}
        return replies.get(type(request)) or await super().query(request)


@at_both_sizes
@pytest.mark.parametrize("keys", [[], ["enter"]], ids=["list", "file"])
def test_screen(snap_compare, keys, size):
    app = new_app(WithMemory([events.Snapshot(FRESH)]))
    assert looks_as_before(snap_compare, app, ["/memory", *keys], size)
