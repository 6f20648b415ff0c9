import errno
import fcntl
import itertools
import json
import os
import shutil
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import keyring.core
import pytest
from hypothesis import given
from hypothesis import strategies as st
from keyring.backends import chainer, fail, null

from bob_tui.core import redaction
from bob_tui.core.credentials import system_keyring
from bob_tui.core.credentials.keys import KEY_CHARS, accept_key
from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.errors import BobError, KeyNeeded, PassphraseNeeded, UsageError
from bob_tui.core.settings.folders import Folders
from tests.core.credentials import backends
from tests.support.waiting import wait_until

KEY, OTHER = "sk-first-0123456789", "sk-second-0123456789"
STORED = ("keyring", "encrypted", "plain")
PASSPHRASE = "crème brûlée"  # that of format_1.json


def start():
    return SecretStore(Folders.locate())


@pytest.fixture
def use(monkeypatch):
    def choose(backend):
        monkeypatch.setattr(keyring.core, "_keyring_backend", backend)
        return backend

    return choose


@pytest.fixture(autouse=True)
def ring(use):
    return use(backends.Working())


@pytest.fixture
def store():
    return start()


@pytest.fixture
def saved(store):
    shutil.copy(Path(__file__).with_name("format_1.json"), store.path)


@pytest.mark.parametrize("place", STORED)
def test_a_key_is_there_in_the_next_run_and_is_redacted(store, place, monkeypatch):
    monkeypatch.setenv("BOB_PASSPHRASE", PASSPHRASE)
    store.set(" Work ", f"\ufeff {KEY} \r\n\r\n", place)
    monkeypatch.setattr(redaction, "_keys", frozenset())
    assert start().get("WORK ", search_keyring=False) == KEY
    assert redaction.redact(KEY) == redaction.MASK
    assert start().entries() == [("Work", place)]
    assert (KEY in store.path.read_text()) == (place == "plain")
    assert store.path.stat().st_mode & 0o777 == 0o600
    assert [store.remove("work"), store.remove("work"), start().get("work")] == [True, False, ""]


def test_storing_a_key_removes_its_older_copy(store, ring):
    store.unlock(PASSPHRASE)
    for old, new in itertools.product(STORED, STORED):
        store.set("Work", KEY, old)
        assert store.get("Work") == KEY
        store.set("work", OTHER, new)
        assert (store.get("Work"), store.entries()) == (OTHER, [("work", new)])
        assert ring.keys == ({("bob-tui", "work"): OTHER} if new == "keyring" else {})
        assert KEY not in store.path.read_text()


def test_a_key_for_this_run_wins_until_another_is_stored(store):
    store.set("Work", KEY, "plain")
    store.set("work", OTHER, "memory")
    assert (store.get("Work"), store.place_of("Work")) == (OTHER, "memory")
    assert start().get("Work") == KEY
    store.set("Work", KEY, "keyring")
    assert store.get("Work") == KEY


@pytest.mark.parametrize(
    ("key", "cause"),
    [
        (" \r\n", "empty"),
        ("sk-one\r\nsk-two", "several lines"),
        ("“sk-one”", "characters that no API key has"),
        ("sk-\x1b[0m", "characters that no API key has"),
        ("k" * (KEY_CHARS + 1), "limit of 16,384"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_what_cannot_be_a_key_is_refused_and_the_old_one_stays(store, key, cause):
    store.set("Work", KEY, "plain")
    with pytest.raises(UsageError, match=cause):
        store.set("Work", key, "plain")
    assert store.get("Work") == KEY


@pytest.mark.parametrize("name", [" ", "a\nb", "\udcff", "n" * 201], ids=lambda n: ascii(n[:3]))
def test_what_cannot_be_a_name_is_refused(store, name):
    with pytest.raises(UsageError, match="one line of 1 to 200"):
        store.set(name, KEY, "plain")


@given(st.text() | st.text(" \t\r\n\ufeffab"))
def test_an_accepted_key_fits_in_a_header(text):
    try:
        key = accept_key(text)
    except UsageError:
        return
    assert key in text
    assert key == key.strip() != ""
    assert all(" " <= letter <= "~" for letter in key)


def test_the_first_format_opens_with_its_passphrase_however_it_is_typed(store, saved):
    assert store.get("home") == "sk-plain-example"
    assert (store.has_passphrase(), store.is_unlocked()) == (True, False)
    with pytest.raises(PassphraseNeeded, match="set BOB_PASSPHRASE"):
        store.get("Work")
    with pytest.raises(PassphraseNeeded):
        store.set("New", KEY, "encrypted")
    with pytest.raises(UsageError, match="not the passphrase"):
        store.unlock("creme brulee")
    store.unlock(unicodedata.normalize("NFD", PASSPHRASE) + " \r")
    assert (store.is_unlocked(), store.get("Work")) == (True, "sk-encrypted-example")


def test_a_wrong_passphrase_variable_is_named(store, saved, monkeypatch):
    monkeypatch.setenv("BOB_PASSPHRASE", "something else")
    with pytest.raises(PassphraseNeeded, match="BOB_PASSPHRASE is not"):
        store.get("Work")


def test_a_forgotten_passphrase_goes_with_its_last_key(store, saved):
    store.remove("Work")
    assert not store.has_passphrase()
    assert store.get("Home") == "sk-plain-example"


def test_two_first_passphrases_never_share_the_file(store):
    other = start()
    store.unlock("one")
    other.unlock("two")
    store.set("Work", KEY, "encrypted")
    with pytest.raises(PassphraseNeeded):
        other.set("Home", OTHER, "encrypted")
    assert store.get("Work") == KEY


def test_a_changed_ciphertext_is_noticed(store, saved):
    document = json.loads(store.path.read_text())
    document["keys"][0]["value"] = document["keys"][0]["value"].swapcase()
    store.path.write_text(json.dumps(document))
    store.unlock(PASSPHRASE)
    with pytest.raises(KeyNeeded, match=r"damaged.*bob secret set Work"):
        store.get("Work")


@pytest.mark.parametrize("place", ["keyring", "plain", "memory"])
def test_renaming_carries_the_key(store, place):
    store.set("Work", KEY, place)
    store.rename("work", "Office")
    store.rename("Office", "OFFICE")
    store.rename("Nothing", "Office")
    assert store.entries() == [("OFFICE", place)]
    assert (store.get("Office"), store.get("Work")) == (KEY, "")


def test_renaming_needs_no_passphrase_and_overwrites_nothing(store, saved):
    with pytest.raises(UsageError, match="already a key"):
        store.rename("Work", "home")
    store.rename("Work", "Office")
    store.unlock(PASSPHRASE)
    assert (store.get("Office"), store.get("Home")) == ("sk-encrypted-example", "sk-plain-example")


def test_renaming_spares_a_keyring_key_that_the_index_lacks(store, ring):
    ring.keys["bob-tui", "office"] = OTHER
    store.set("Work", KEY, "keyring")
    with pytest.raises(UsageError, match="already a key"):
        store.rename("Work", "Office")
    assert (store.get("Work"), store.get("Office")) == (KEY, OTHER)


def test_the_keyring_is_searched_only_when_wanted_and_then_once(store, ring):
    ring.keys["bob-tui", "work"] = KEY
    assert (store.get("Work", search_keyring=False), store.place_of("Work")) == ("", None)
    assert ring.calls == 0
    assert store.get("Work") == KEY
    ring.locked = True
    assert store.get("Work") == KEY


def test_a_key_replaced_by_another_bob_is_picked_up(store):
    store.set("Work", KEY, "keyring")
    assert store.get("Work") == KEY
    start().set("Work", OTHER, "keyring")
    assert store.get("Work") == OTHER


def test_a_key_in_a_locked_keyring_is_not_lost(store, ring):
    store.set("Work", KEY, "keyring")
    ring.locked = True
    for attempt in (store.get, store.remove, lambda name: store.rename(name, "Office")):
        with pytest.raises(KeyNeeded, match="the system keyring is locked"):
            attempt("Work")
    assert store.get("Unknown") == ""
    ring.locked = False
    assert (store.get("Work"), store.entries()) == (KEY, [("Work", "keyring")])


def test_a_keyring_that_refuses_leaves_the_older_key_and_is_not_quoted(store, use):
    store.set("Work", KEY, "plain")
    use(backends.ReadOnly())
    with pytest.raises(KeyNeeded, match="failed with RuntimeError") as caught:
        store.set("Work", OTHER, "keyring")
    assert OTHER not in str(caught.value)
    assert store.get("Work") == KEY


@pytest.mark.parametrize(
    "backend", [fail.Keyring, null.Keyring, backends.PlainText, backends.Prompting]
)
def test_stand_ins_count_as_no_keyring(store, use, backend):
    use(backend())
    assert store.keyring_problem() == "there is no system keyring"


def test_a_chain_of_backends_is_used_without_its_files(store, use, ring, monkeypatch):
    monkeypatch.setattr(chainer.ChainerBackend, "backends", [backends.Prompting(), ring])
    use(chainer.ChainerBackend())
    store.set("Work", KEY, "keyring")
    assert ring.keys == {("bob-tui", "work"): KEY}


def test_a_hanging_keyring_is_waited_for_once_and_may_recover(store, use, monkeypatch):
    monkeypatch.setattr(system_keyring, "PROBE_SECONDS", 0.1)
    hanging = use(backends.Hanging())
    assert store.keyring_problem() == "the system keyring does not answer"
    assert store.get("Work") == ""
    assert wait_until(lambda: hanging.calls) == 1
    hanging.released.set()
    wait_until(lambda: store.keyring_problem() == "")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "damaged"),
        ('{"version": 1, "keys": [', "damaged"),
        ("[]", "damaged"),
        ('{"version": 1, "keys": [{"name": "a", "place": [], "value": "k"}]}', "damaged"),
        ('{"version": 1, "keys": [{"name": "a", "place": "encrypted", "value": ""}]}', "damaged"),
        ('{"version": 2}', "newer BOB"),
    ],
)
def test_a_file_that_is_not_understood_is_reported_and_kept(store, ring, text, cause):
    store.path.write_text(text)
    for attempt in (store.get, store.remove, lambda name: store.set(name, KEY, "keyring")):
        with pytest.raises(UsageError, match=cause):
            attempt("Work")
    assert (store.path.read_text(), ring.keys) == (text, {})
    store.set("Work", KEY, "memory")
    assert store.get("Work") == KEY


def test_a_restored_file_is_read_and_made_private_again(store, saved):
    store.path.write_text(store.path.read_text(), encoding="utf-8-sig", newline="\r\n")
    store.path.chmod(0o644)
    store.set("New", KEY, "plain")
    assert [name for name, _ in store.entries()] == ["Home", "New", "Work"]
    assert store.path.stat().st_mode & 0o777 == 0o600


def test_a_full_disk_loses_no_key(store, monkeypatch):
    def fill_up(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    store.set("Work", KEY, "keyring")
    monkeypatch.setattr(os, "fsync", fill_up)
    with pytest.raises(BobError, match="No space left"):
        store.set("Work", OTHER, "plain")
    assert start().get("Work") == KEY


def test_a_stopped_writer_is_not_waited_for_for_ever(store, monkeypatch):
    monkeypatch.setattr("bob_tui.core.locks.WAIT_SECONDS", 0.05)
    with store.path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pytest.raises(BobError, match="Another BOB"):
            store.set("Work", KEY, "plain")


def test_processes_and_threads_writing_at_once_lose_nothing(store):
    script = """
import sys
from bob_tui.core.credentials.store import Folders, SecretStore
for number in range(30):
    SecretStore(Folders.locate()).set(f"{sys.argv[1]}{number}", "key", "plain")
assert not {"keyring", "cryptography", "pydantic"} & sys.modules.keys()
"""
    others = [subprocess.Popen([sys.executable, "-c", script, name]) for name in "ab"]
    wait_until(store.path.exists)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: store.set(f"c{number}", "key", "plain"), range(30)))
    assert [process.wait() for process in others] == [0, 0]
    assert len(store.entries()) == 90
