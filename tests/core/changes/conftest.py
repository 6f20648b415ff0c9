import pytest


@pytest.fixture(autouse=True)
def without_daily_logs(home, monkeypatch):
    """These tests compare whole workspaces. tests/core/memory covers undo beside the log."""
    monkeypatch.setenv("BOB_MEMORY__DAILY_LOGS", "false")
