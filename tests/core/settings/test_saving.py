"""Saves of settings and keys that meet a full disk, a read-only folder or another BOB."""

import pytest

from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.errors import BobError
from bob_tui.core.settings import writer
from bob_tui.core.settings.folders import Folders
from tests.support.disk import full_disk, plain_user, read_only

__all__ = ["plain_user"]


def save_setting(folders, value):
    with writer.edit_config(folders.config_file) as edit:
        edit.set(["terminal", "shell"], value)


def save_key(folders, value):
    SecretStore(folders).set("Cloud", value, "plain")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.usefixtures("plain_user")
@pytest.mark.parametrize(("save", "file"), [(save_setting, "config.toml"), (save_key, "secrets")])
@pytest.mark.parametrize("way_out", ["free s", "writable|permissions"])
def test_a_save_that_fails_names_the_way_out_and_loses_nothing(save, file, way_out):
    folders = Folders.locate()
    save(folders, "first-value")
    before = contents(folders.config)
    fault = full_disk() if way_out == "free s" else read_only(folders.config)
    with pytest.raises(BobError, match=f"{file}.*({way_out})"), fault:
        save(folders, "second-value")
    assert contents(folders.config) == before
    save(folders, "third-value")
    assert b"third-value" in b"".join(contents(folders.config).values())


def test_a_bob_that_is_stopped_in_a_save_holds_no_other_up_for_ever(monkeypatch):
    folders = Folders.locate()
    monkeypatch.setattr("bob_tui.core.locks.WAIT_SECONDS", 0.05)
    with writer.edit_config(folders.config_file) as edit:
        edit.set(["terminal", "shell"], "first")
        with pytest.raises(BobError, match="Another BOB is changing"):
            save_setting(folders, "second")
    assert "first" in folders.config_file.read_text()
