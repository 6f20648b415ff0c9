import os
import subprocess
import sys

import pytest

from bob_tui.core.atomic import write_bytes
from bob_tui.core.errors import ToolError

NOBODY = 65534
IS_ROOT = os.geteuid() == 0
# Root may write anywhere, so the child gives that up. A size limit stands in for a full disk.
WRITER = f"""
import os, pathlib, resource, sys, tempfile
from bob_tui.core.atomic import write_bytes
os.chdir(sys.argv[1])
tempfile.tempdir = "spare"
if os.geteuid() == 0:
    os.setgroups([]), os.setgid({NOBODY}), os.setuid({NOBODY})
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
try:
    write_bytes(pathlib.Path("folder/f"), b"n" * int(sys.argv[2]))
except Exception as error:
    print(error)
"""


@pytest.fixture
def file(workspace):
    for folder in (workspace, workspace / "folder", workspace / "spare"):
        folder.mkdir(exist_ok=True)
        folder.chmod(0o777)
    file = workspace / "folder/f"
    file.write_bytes(b"old")
    if IS_ROOT:
        os.chown(file, NOBODY, NOBODY)
    yield file
    file.parent.chmod(0o777)
    assert os.listdir(file.parent) == ["f"]
    assert not os.listdir(workspace / "spare")


def write_as_user(file, size):
    command = [sys.executable, "-c", WRITER, str(file.parents[1]), str(size)]
    return subprocess.check_output(command, text=True)


def test_a_file_in_a_folder_that_cannot_be_written_is_written(file):
    file.parent.chmod(0o555)
    assert write_as_user(file, 2) == ""
    assert file.read_bytes() == b"nn"


@pytest.mark.parametrize("hard_link", [False, True])
def test_a_write_that_runs_out_of_room_leaves_the_original(file, workspace, hard_link):
    if hard_link:
        (workspace / "twin").hardlink_to(file)
    assert "File too large" in write_as_user(file, 2000)
    assert file.read_bytes() == b"old"


def test_nothing_is_written_in_place_without_room_for_the_original(file, workspace):
    file.write_bytes(b"o" * 2000)
    (workspace / "twin").hardlink_to(file)
    assert "File too large" in write_as_user(file, 2)
    assert file.read_bytes() == b"o" * 2000


@pytest.mark.parametrize("hard_link", [False, True])
def test_setuid_and_setgid_survive_a_write_by_the_owner(file, workspace, hard_link):
    if not IS_ROOT:
        os.chown(file, -1, os.getegid())
    file.chmod(0o6755)
    if hard_link:
        (workspace / "twin").hardlink_to(file)
    assert write_as_user(file, 2) == ""
    assert (file.read_bytes(), file.stat().st_mode & 0o7777) == (b"nn", 0o6755)


@pytest.mark.skipif(not IS_ROOT, reason="only root can make a file for someone else")
def test_someone_elses_file_keeps_its_owner(file):
    os.chown(file, 4321, 4321)
    file.chmod(0o666)
    assert write_as_user(file, 2) == ""
    assert (file.read_bytes(), file.stat().st_uid, file.stat().st_gid) == (b"nn", 4321, 4321)


def test_the_longest_name_can_be_written(workspace):
    file = workspace / ("n" * os.pathconf(workspace, "PC_NAME_MAX"))
    for data in (b"new", b"newer"):
        write_bytes(file, data)
        assert file.read_bytes() == data


def test_a_pipe_is_not_replaced(workspace):
    os.mkfifo(workspace / "pipe")
    with pytest.raises(ToolError, match="pipe"):
        write_bytes(workspace / "pipe", b"x")
    assert (workspace / "pipe").is_fifo()
