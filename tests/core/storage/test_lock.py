import fcntl
import os
import subprocess
import time

import pytest

from bob_tui.core.errors import UsageError
from bob_tui.core.storage import lock

HERE = f"process {os.getpid()} on {os.uname().nodename}"


def test_the_holder_is_named_only_while_it_holds(tmp_path):
    assert lock.holder(tmp_path) == ""
    with lock.acquire(tmp_path):
        assert lock.holder(tmp_path) == HERE
        with pytest.raises(UsageError, match=f"open in {HERE}; quit it there"):
            lock.acquire(tmp_path)
    assert lock.holder(tmp_path) == ""


def test_a_process_that_becomes_an_instance_says_so_in_the_lock_it_has(tmp_path, monkeypatch):
    monkeypatch.setattr(lock, "_instance", "")
    with lock.acquire(tmp_path):
        lock.sign_as("work")
        assert lock.holder(tmp_path) == f'instance "work" ({HERE})'
        with pytest.raises(UsageError, match=f"attach to it with bob --resume {tmp_path.name}"):
            lock.acquire(tmp_path)


def test_a_child_that_shares_the_lock_does_not_keep_it_after_its_release(tmp_path):
    with lock.acquire(tmp_path) as held:
        child = subprocess.Popen(["cat"], stdin=subprocess.PIPE, pass_fds=[held.fileno()])
    with child:
        assert not lock.is_held(tmp_path)


def test_a_probe_does_not_turn_a_new_holder_away(tmp_path, monkeypatch):
    with (tmp_path / "lock").open("a+") as probe:
        fcntl.flock(probe, fcntl.LOCK_SH)
        monkeypatch.setattr(time, "sleep", lambda _: probe.close())
        with lock.acquire(tmp_path):
            assert probe.closed
            assert lock.is_held(tmp_path)
