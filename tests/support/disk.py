"""A full disk, a read-only folder and damaged databases, for root and plain users alike."""

import ctypes
import os
import resource
import sqlite3
import sys
from contextlib import closing, contextmanager

import pytest

PAGE = 4096
_PAST_PERMISSIONS = 0b110  # CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH
_PR_SET_SECUREBITS = 28
_NOT_AS_ROOT = 0b101  # in the programs that it starts, and in access(2)


@contextmanager
def full_disk():
    """No thread can write a byte to any file. Files can still be created, renamed and deleted."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def read_only(*folders):
    """With all that is in them. It needs `plain_user`."""
    modes = {path: path.stat().st_mode for top in folders for path in (top, *top.rglob("*"))}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


@pytest.fixture
def plain_user():
    """Permissions bind root too, in this thread and those that it starts from now on.

    Gives whether they also bind the programs that it starts.
    """
    if os.geteuid():
        yield True
        return
    if sys.platform != "linux":
        pytest.skip("only Linux lets root give up its rights for a while")
    libc, header = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(0x20080522, 0)
    sets = (ctypes.c_uint32 * 6)()
    assert libc.capget(header, sets) == 0
    effective, sets[0] = sets[0], sets[0] & ~_PAST_PERMISSIONS
    assert libc.capset(header, sets) == 0
    yield libc.prctl(_PR_SET_SECUREBITS, _NOT_AS_ROOT, 0, 0, 0) == 0
    libc.prctl(_PR_SET_SECUREBITS, 0, 0, 0, 0)
    sets[0] = effective
    assert libc.capset(header, sets) == 0


def run_sql(database, statement):
    with closing(sqlite3.connect(database)) as connection, connection:
        return connection.execute(statement).fetchall()


def spoil_page(database, holding):
    """Overwrite each page that holds these bytes, in a way that open connections notice."""
    data = bytearray(database.read_bytes())
    pages = [at for at in range(PAGE, len(data), PAGE) if holding in data[at : at + PAGE]]
    assert pages
    for at in pages:
        data[at : at + PAGE] = b"\xa5" * PAGE
    data[24] ^= 1  # the count of changes
    database.write_bytes(data)
