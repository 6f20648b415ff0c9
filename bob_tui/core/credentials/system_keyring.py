"""The system's keyring, held at arm's length: any call to it may hang for ever."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing
from typing import TYPE_CHECKING, Any, TypeVar

from bob_tui.core.errors import BobError
from bob_tui.core.network.detached import detach

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

SERVICE = "bob-tui"
PROBE_SECONDS = 2.5
CALL_SECONDS = 10.0  # macOS may ask the user to allow access to one key

_PROBE_ACCOUNT = " probe"  # names are trimmed, so this is nobody's
_SILENT = "the system keyring does not answer"
# These keep plain text, or ask for a password on the terminal that BOB is drawing on.
_FILE_BACKENDS = ("keyrings.alt.", "keyrings.cryptfile.")

T = TypeVar("T")


class KeyringUnavailable(BobError):
    """The message is a clause, for the caller to build a sentence with."""


class SystemKeyring:
    def __init__(self) -> None:
        self._overdue: Future[Any] | None = None

    def problem(self) -> str:
        try:
            self._within(PROBE_SECONDS, _open)
        except KeyringUnavailable as error:
            return str(error)
        return ""

    def get(self, account: str) -> str:
        return self._use(lambda backend: backend.get_password(SERVICE, account)) or ""

    def set(self, account: str, key: str) -> None:
        self._use(lambda backend: backend.set_password(SERVICE, account, key))

    def delete(self, account: str) -> bool:
        if found := bool(self.get(account)):
            self._use(lambda backend: backend.delete_password(SERVICE, account))
        return found

    def _use(self, action: "Callable[[KeyringBackend], T]") -> T:
        backend = self._within(PROBE_SECONDS, _open)
        return self._within(CALL_SECONDS, lambda: action(backend))

    def _within(self, seconds: float, call: Callable[[], T]) -> T:
        if self._overdue and not self._overdue.done():
            raise KeyringUnavailable(_SILENT)
        outcome = detach(lambda: _guarded(call))
        try:
            return outcome.result(seconds)
        except TimeoutError:
            self._overdue = outcome
            raise KeyringUnavailable(_SILENT) from None


def _guarded(call: Callable[[], T]) -> T:
    try:
        return call()
    except KeyringUnavailable:
        raise
    except Exception as error:
        # Backends raise what they like, and their text may quote the key.
        kind = type(error).__name__
        problem = "is locked" if kind == "KeyringLocked" else f"failed with {kind}"
        raise KeyringUnavailable(f"the system keyring {problem}") from None


def _open() -> "KeyringBackend":
    import keyring
    from keyring.backends import SecretService, chainer

    chosen = keyring.get_keyring()
    for backend in chosen.backends if isinstance(chosen, chainer.ChainerBackend) else [chosen]:
        if backend.priority >= 1 and not type(backend).__module__.startswith(_FILE_BACKENDS):
            if isinstance(backend, SecretService.Keyring):
                _check_collection(getattr(backend, "preferred_collection", ""))
            backend.get_password(SERVICE, _PROBE_ACCOUNT)
            return backend
    raise KeyringUnavailable("there is no system keyring")


def _check_collection(path: str) -> None:
    """The backend would open a dialog to create or unlock it, on a screen that nobody may see."""
    from secretstorage import Collection, ItemNotFoundException, dbus_init

    with closing(dbus_init()) as bus:
        try:
            collection = Collection(bus, path) if path else Collection(bus)
        except ItemNotFoundException:
            raise KeyringUnavailable("the system keyring has not been set up") from None
        if collection.is_locked():
            raise KeyringUnavailable("the system keyring is locked")
