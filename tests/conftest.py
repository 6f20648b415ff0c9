import gc
import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from pytest_textual_snapshot import SVGImageExtension

from tests.support import warm
from tests.support.driver import Driver
from tests.support.model import ScriptedModel

SNAPSHOTS = Path(__file__).parents[1] / "snapshots"
SVGImageExtension.dirname = classmethod(
    lambda _, test_location: str(SNAPSHOTS / test_location.basename)
)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

_IN_MEMORY = "/dev/shm"
_KEPT_VARIABLES = ("PATH", "PYTEST_CURRENT_TEST", "TEXTUAL_SNAPSHOT_TEMPDIR")


def _has_room_in_memory():
    """Containers often have only 64 MB there, or run no program from it."""
    if not os.access(_IN_MEMORY, os.W_OK):
        return False
    disk = os.statvfs(_IN_MEMORY)
    return disk.f_bavail * disk.f_frsize > 2**31 and not disk.f_flag & os.ST_NOEXEC


def pytest_configure():
    if _has_room_in_memory() and "TMPDIR" not in os.environ:
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", _IN_MEMORY)  # each save waits for the disk
    gc.set_threshold(500_000, 10, 10)  # at Python's own, a quarter of the time goes into it
    # Under nohup or &, BOB would inherit these as ignored. A handler ends at the exec.
    for number in (signal.SIGHUP, signal.SIGQUIT):
        if signal.getsignal(number) is signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_xdist_auto_num_workers():
    return min(2 * os.cpu_count(), 16)  # many tests wait for a terminal or a disk


def pytest_collection_finish():
    gc.freeze()


def pytest_runtest_logfinish():
    gc.collect(0)  # what is left of the test, while nothing of the next is in use


def pytest_sessionfinish():
    gc.freeze()


@pytest.fixture(autouse=True)
def _cheap_starts(monkeypatch):
    monkeypatch.setattr("bob_tui.cli.main._tune_python", lambda: None)  # it would outlast the test
    monkeypatch.setattr(warm, "from_cold", False)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A throwaway home, and none of this machine's keys, proxies or settings."""
    home = tmp_path.resolve() / "home"
    (home / "bob").mkdir(parents=True)
    for name in os.environ.keys() - _KEPT_VARIABLES:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("BOB_HOME", str(home / "bob"))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("BOB_SETUP__LOCAL_SERVERS", "[]")
    monkeypatch.setenv("AZURE_TOKEN_CREDENTIALS", "AzureCliCredential")  # no metadata probe
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.setattr("bob_tui.core.redaction._keys", ())  # those that earlier tests showed it
    return home


@pytest.fixture
def workspace(home):
    (home / "shop").mkdir()
    return home / "shop"


@pytest.fixture
def model():
    server = ScriptedModel()
    yield server
    server.stop()


@pytest.fixture
def configure(home, model):
    """Write one profile for the scripted model, followed by the given lines."""

    def write(more="", endpoint=model.url):
        profile = f'[[models]]\nname = "Local"\nendpoint = "{endpoint}"\nmodel = "scripted"\n'
        (home / "bob/config.toml").write_text(profile + more, encoding="utf-8")

    write()
    return write


@pytest.fixture
async def bob(workspace, model, configure):
    driver = Driver(workspace, model)
    yield driver
    await driver.close()


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("bob_tui.core.providers.retries.FIRST_DELAY_SECONDS", 0.001)
