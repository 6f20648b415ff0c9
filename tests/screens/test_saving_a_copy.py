"""Saving an answer or a code block to a file."""

import pytest

from bob_tui.core.errors import BobError
from bob_tui.screens.flows.copying import _write_new
from tests.support.disk import full_disk


def test_a_full_disk_leaves_no_file_and_the_name_free(workspace):
    with pytest.raises(BobError, match=r"Cannot write a\.py"), full_disk():
        _write_new(workspace, "a.py", "x = 1")
    _write_new(workspace, "a.py", "x = 1")
    assert (workspace / "a.py").read_text() == "x = 1\n"
