import pytest

from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.settings.folders import Folders


@pytest.fixture
def file(home):
    return home / "bob/config.toml"


@pytest.fixture
def store():
    return SecretStore(Folders.locate())
