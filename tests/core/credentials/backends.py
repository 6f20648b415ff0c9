"""Keyring backends for tests, to be named in PYTHON_KEYRING_BACKEND or set directly."""

import threading
from pathlib import Path

from keyring.backend import KeyringBackend
from keyring.errors import KeyringLocked

ROOT = Path(__file__).parents[3]


def variables(backend):
    return {"PYTHON_KEYRING_BACKEND": f"{__name__}.{backend.__name__}", "PYTHONPATH": str(ROOT)}


class Working(KeyringBackend):
    priority = 5
    viable = False  # never detected, only chosen

    def __init__(self):
        self.keys, self.calls, self.locked = {}, 0, False

    def get_password(self, service, username):
        self.calls += 1
        if self.locked:
            raise KeyringLocked
        return self.keys.get((service, username))

    def set_password(self, service, username, password):
        self.keys[service, username] = password

    def delete_password(self, service, username):
        del self.keys[service, username]


class Hanging(Working):
    def __init__(self):
        super().__init__()
        self.released = threading.Event()

    def get_password(self, service, username):
        self.calls += 1
        self.released.wait()


class ReadOnly(Working):
    def set_password(self, service, username, password):
        raise RuntimeError(f"cannot store {password}")


class PlainText(Working):
    priority = 0.5


class Prompting(Working):
    __module__ = "keyrings.cryptfile.cryptfile"
