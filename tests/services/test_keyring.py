"""Keys against a real gnome-keyring, on a session bus of its own."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
import secretstorage
from jeepney.bus_messages import message_bus

from tests.support.terminal import BOB
from tests.support.waiting import LIMIT_SECONDS, wait_until

KEY = "sk-gnome-0123456789"
# It lists no services, so the bus starts no daemon and no dialog by itself.
BUS = """<busconfig>
  <type>session</type>
  <listen>unix:path={folder}/bus</listen>
  <policy context="default">
    <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
  </policy>
</busconfig>"""
STORE = """
from bob_tui.core.credentials.store import Folders, KeyNeeded, SecretStore
store = SecretStore(Folders.locate())
try:
    print({})
except KeyNeeded as error:
    print(error)
"""


def run(*argv, piped=""):
    done = subprocess.run(argv, input=piped, capture_output=True, text=True, timeout=LIMIT_SECONDS)
    assert done.returncode == 0, done.stderr
    return (done.stdout + done.stderr).strip()


def evaluate(expression):
    """In a new process, since the keyring library picks its backend once."""
    return run(sys.executable, "-c", STORE.format(expression))


def set_key():
    return run(*BOB, "secret", "set", "Work", piped=KEY)


def is_serving():
    with closing(secretstorage.dbus_init()) as bus:
        return bus.send_and_get_reply(message_bus.NameHasOwner("org.freedesktop.secrets")).body[0]


def accounts():
    with closing(secretstorage.dbus_init()) as bus:
        items = secretstorage.search_items(bus, {"service": "bob-tui"})
        return {item.get_attributes()["username"]: item.get_secret().decode() for item in items}


@pytest.fixture(autouse=True)
def detected_backend(home, monkeypatch):
    monkeypatch.delenv("PYTHON_KEYRING_BACKEND")


@pytest.fixture
def bus(monkeypatch):
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        config = Path(folder, "bus.conf")
        config.write_text(BUS.format(folder=folder))
        argv = ["dbus-daemon", "--nofork", "--print-address", f"--config-file={config}"]
        with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as daemon:
            monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", daemon.stdout.readline().strip())
            monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
            yield
            daemon.kill()


@pytest.fixture
def log_in(bus):
    """Start the daemon afresh. A password unlocks the login collection, or creates it."""
    running = []

    def stop():
        while running:
            with running.pop() as daemon:
                daemon.kill()
        wait_until(lambda: not is_serving())

    def start(password=""):
        stop()
        argv = ["gnome-keyring-daemon", "--foreground", "--components=secrets"]
        argv += ["--unlock"] if password else []
        running.append(daemon := subprocess.Popen(argv, stdin=subprocess.PIPE, text=True))
        with daemon.stdin:
            daemon.stdin.write(password)
        wait_until(is_serving)
        return daemon

    yield start
    stop()


def test_a_key_outlives_the_login_and_is_renamed_and_removed(home, log_in):
    log_in("password")
    assert set_key() == 'Stored the key "Work" in the system keyring.'
    assert not any(KEY.encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())
    log_in("password")
    assert evaluate("store.get('WORK')") == KEY
    evaluate("store.rename('Work', 'Büro')")
    assert accounts() == {"büro": KEY}
    assert run(*BOB, "secret", "list") == "Büro  keyring"
    run(*BOB, "secret", "rm", "Büro")
    assert accounts() == {}


def test_a_key_moved_to_a_file_leaves_the_keyring(log_in):
    log_in("password")
    set_key()
    assert accounts() == {"work": KEY}
    evaluate("store.set('Work', 'sk-other', 'plain')")
    assert accounts() == {}


def test_a_locked_keyring_is_named_and_the_key_can_be_stored_again(log_in):
    log_in("password")
    set_key()
    log_in()
    assert "but now the system keyring is locked" in evaluate("store.get('Work')")
    assert_falls_back("the system keyring is locked", "may still be in the keyring")


def test_a_keyring_without_a_collection_is_not_asked_to_create_one(log_in):
    log_in()
    assert_falls_back("the system keyring has not been set up")


def test_a_frozen_daemon_holds_up_neither_the_command_nor_its_exit(log_in):
    os.kill(log_in("password").pid, signal.SIGSTOP)
    assert_falls_back("the system keyring does not answer")


def test_a_bus_without_a_keyring(bus):
    assert_falls_back("there is no system keyring")


def test_no_bus():
    assert_falls_back("there is no system keyring")


def assert_falls_back(*phrases):
    said = set_key()
    assert all(phrase in said for phrase in (*phrases, "0600")), said
    assert evaluate("store.place_of('Work'), store.get('Work')") == f"plain {KEY}"
