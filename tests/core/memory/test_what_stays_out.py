"""Places that the memory leaves alone, and text that it does not keep."""

from bob_tui.core.redaction import remember
from tests.support.model import says

KEY = "sk-0123456789abcdefghijklmnopqrstuvwxyz-memory"


async def test_the_other_products_folder_in_the_home_is_not_used(bob, model, home):
    (home / ".bob").mkdir()
    (home / ".bob/MEMORY.md").write_text("Theirs")
    bob.workspace = home
    await bob.start(trust=True)
    await bob.use("manage_todo_list", todos=[{"title": "Look", "status": "completed"}])
    assert "another product" in await bob.use("memory_append", file="MEMORY.md", content="x")
    assert "Theirs" not in model.sent("system")[0]
    assert [path.name for path in (home / ".bob").iterdir()] == ["MEMORY.md"]
    assert not (home / ".gitignore").exists()


async def test_a_todo_expires_no_log(bob, put):
    log = put(".bob/memory/2020-01-01.md")
    await bob.start(trust=True, mode="plan")
    await bob.use("manage_todo_list", todos=["Look"])
    assert log.exists()


async def test_a_known_key_reaches_neither_the_memory_nor_a_cut_title(bob, model, workspace):
    remember(KEY)
    await bob.start(trust=True)
    model.script(says("Hi."))
    await bob.turn(text=f"{'word ' * 8}{KEY}")
    assert KEY[:20] not in (await bob.snapshot()).status.title
    for tool in ("memory_write", "memory_append"):
        await bob.use(tool, file="TOOLS.md", content=f"Use {KEY}")
        assert KEY not in (workspace / ".bob/TOOLS.md").read_text()


def test_an_editors_backup_is_no_team_file(open_folder, put, workspace):
    put(".bob/TASKS.md~")
    put(".bob/MEMORY.md.bak")
    open_folder().prepare("MEMORY.md")
    assert (workspace / ".gitignore").read_text() == ".bob/\n"
