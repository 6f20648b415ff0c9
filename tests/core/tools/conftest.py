import pytest

from tests.support.shells import Shells


@pytest.fixture
def shells(workspace, monkeypatch):
    monkeypatch.setattr("bob_tui.core.tools.command_run.SETTLE_SECONDS", 0.05)
    (workspace / "sub").mkdir()
    shells = Shells(workspace)
    yield shells
    shells.terminals.close_all()
