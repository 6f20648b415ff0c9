import os

import pytest

from bob_tui.core import commands, events
from bob_tui.core.queries import GetToolDetail
from tests.support.model import call, says


async def edit(bob, path="f"):
    return await bob.use("edit_file", "once", path=path, old_text="x=1", new_text="x=2")


async def test_bytes_mode_and_links_survive_an_edit(bob):
    file = bob.workspace / "f"
    file.write_bytes(b"\xef\xbb\xbfx=1\r\n# f\xfcr")
    file.chmod(0o751)
    os.utime(file, (1, 1))
    (bob.workspace / "soft").symlink_to("f")
    await edit(bob, "soft")

    assert file.read_bytes() == b"\xef\xbb\xbfx=2\r\n# f\xfcr"
    assert file.stat().st_mode & 0o7777 == 0o751
    assert file.stat().st_mtime > 1
    assert (bob.workspace / "soft").is_symlink()
    assert sorted(os.listdir(bob.workspace)) == ["f", "soft"]


async def test_a_hard_link_still_shares_the_edited_file(bob):
    (bob.workspace / "f").write_text("x=1")
    (bob.workspace / "hard").hardlink_to(bob.workspace / "f")
    await edit(bob)
    assert (bob.workspace / "hard").read_text() == "x=2"
    assert sorted(os.listdir(bob.workspace)) == ["f", "hard"]


async def test_the_group_survives_an_edit(bob):
    file = bob.workspace / "f"
    file.write_text("x=1")
    group = 4321 if os.geteuid() == 0 else max(os.getgroups(), default=os.getegid())
    os.chown(file, -1, group)
    await edit(bob)
    assert (file.read_text(), file.stat().st_gid) == ("x=2", group)


@pytest.mark.parametrize(
    ("before", "made"),
    [
        ("x=1", call("edit_file", path="f", old_text="x=1", new_text="x=2")),
        ("x=1", call("delete_file", path="f")),
        (None, call("write_file", path="f", content="x=2")),
    ],
)
async def test_what_the_user_saves_during_an_approval_is_kept(bob, model, before, made):
    if before:
        (bob.workspace / "f").write_text(before)
    model.script(says(made), says("Done."))
    await bob.submit()
    approval = await bob.approval()
    (bob.workspace / "f").write_text("x=1 # mine")
    bob.send(commands.ResolveApproval(approval.id, "once"))
    await bob.finish()

    assert (bob.workspace / "f").read_text() == "x=1 # mine"
    assert "Read it again" in model.sent("tool")[0]


async def test_a_folder_swapped_for_a_link_during_an_approval_gets_no_write(bob, model, home):
    model.script(says(call("write_file", path="sub/new", content="x")), says("Done."))
    await bob.submit()
    approval = await bob.approval()
    (bob.workspace / "sub").symlink_to(home)
    bob.send(commands.ResolveApproval(approval.id, "once"))
    await bob.finish()
    assert not (home / "new").exists()


async def test_a_new_file_gets_its_folders_and_its_diff_can_be_fetched(bob):
    await bob.use("write_file", "once", path="a/b/c", content="one\n")
    assert (bob.workspace / "a/b/c").read_text() == "one\n"
    detail = await bob.client.query(GetToolDetail(bob.all(events.ToolFinished)[0].entry.id))
    assert (detail.text, detail.is_diff) == ("@@ line 1\n+one", True)


async def test_deleting_a_link_keeps_its_target(bob):
    (bob.workspace / "f").write_text("x")
    (bob.workspace / "soft").symlink_to("f")
    await bob.use("delete_file", "once", path="soft")
    assert os.listdir(bob.workspace) == ["f"]


async def test_what_cannot_be_edited_is_refused_without_asking(bob):
    (bob.workspace / "binary").write_bytes(b"x=1\0")
    (bob.workspace / "huge").write_bytes(b"x" * (10 * 2**20 + 1))
    (bob.workspace / "same").write_text("x")
    os.mkfifo(bob.workspace / "pipe")
    reasons = {
        "binary": "binary",
        "huge": "10 MB",
        "pipe": "pipe",
        ".": "folder",
        "same": "as it is",
    }
    for path, reason in reasons.items():
        assert reason in await bob.use("write_file", path=path, content="x")
