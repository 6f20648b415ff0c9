"""Keys by name, wherever each is kept. Methods block, and may be called from any thread."""

import os
import secrets
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from bob_tui.core import redaction
from bob_tui.core.credentials.cipher import Cipher
from bob_tui.core.credentials.keys import accept_key, accept_name, fold
from bob_tui.core.credentials.secrets_file import Entry, Seal, SecretsFile
from bob_tui.core.credentials.secrets_file import Place as Place
from bob_tui.core.credentials.system_keyring import KeyringUnavailable, SystemKeyring
from bob_tui.core.errors import KeyNeeded, PassphraseNeeded, UsageError
from bob_tui.core.settings.folders import Folders

PASSPHRASE_VARIABLE = "BOB_PASSPHRASE"
PLACE_NAMES: dict[Place, str] = {
    "keyring": "the system keyring",
    "encrypted": "the encrypted file",
    "plain": "a plain file that only you can read",
    "memory": "memory, for this run only",
}


class SecretStore:
    def __init__(self, folders: Folders) -> None:
        self._file = SecretsFile(folders.data)
        self._keyring = SystemKeyring()
        self._cipher: Cipher | None = None
        self._memory: dict[str, Entry] = {}
        # Each beside the entry it was read under, so that another BOB's change is noticed.
        self._from_keyring: dict[str, tuple[Entry | None, str]] = {}
        self.path = self._file.path

    def get(self, name: str, search_keyring: bool = True) -> str:
        """The key, or "". With `search_keyring`, one that the index lacks is looked for too."""
        account = fold(name)
        if held := self._memory.get(account):
            return held.value
        contents = self._file.read()
        entry = contents.entries.get(account)
        if entry is None:
            return self._search(account) if search_keyring else ""
        if entry.place == "keyring":
            with _needing_keyring(entry.name):
                return self._read_keyring(account, entry)
        if entry.place == "plain":
            return _checked(entry.name, entry.value)
        return _checked(entry.name, self._unlocked(contents.seal).decrypt(entry.value))

    def set(self, name: str, key: str, place: Place) -> None:
        """An older copy in a keyring that is out of reach stays there, unused."""
        name, key = accept_name(name), accept_key(key)
        account = fold(name)
        if place == "memory":
            self._memory[account] = Entry(name, place, key)
            return
        with self._file.editing() as contents:
            older, value = contents.entries.get(account), key
            if place == "keyring":
                value = self._write_keyring(account, key)
            elif place == "encrypted":
                cipher = self._unlocked(contents.seal)
                contents.seal, value = cipher.seal, cipher.encrypt(key)
            contents.entries[account] = Entry(name, place, value)
            self._file.save(contents)
            self._memory.pop(account, None)
            was_found = self._from_keyring.pop(account, None)
            if place != "keyring" and (was_found or (older and older.place == "keyring")):
                self._discard_from_keyring(account)

    def remove(self, name: str) -> bool:
        account = fold(name)
        with self._file.editing() as contents:
            entry = contents.entries.pop(account, None)
            if entry and entry.place == "keyring":
                with _needing_keyring(entry.name):
                    found = self._keyring.delete(account)
            else:
                found = self._discard_from_keyring(account)
            if entry:
                self._file.save(contents)
            self._from_keyring.pop(account, None)
            return bool(self._memory.pop(account, None) or entry or found)

    def rename(self, old: str, new: str) -> None:
        """Carry the key along, if there is one. Another key is never overwritten."""
        new = accept_name(new)
        source, target = fold(old), fold(new)
        with self._file.editing() as contents:
            entry, key = contents.entries.pop(source, None), ""
            if source != target:
                if entry is None:
                    key = self._search(source)
                elif entry.place == "keyring":
                    with _needing_keyring(entry.name):
                        key = self._read_keyring(source, entry)
                is_taken = target in contents.entries or target in self._memory
                if key and self._search(target) not in ("", key):
                    is_taken = True
                if is_taken and (entry or key or source in self._memory):
                    raise UsageError(
                        f'There is already a key named "{new}"; choose another name, '
                        f"or remove that key with: bob secret rm {shlex.quote(new)}"
                    )
            if key:
                entry = Entry(new, "keyring", self._write_keyring(target, key))
            if entry:
                contents.entries[target] = replace(entry, name=new)
                self._file.save(contents)
            if key:
                self._discard_from_keyring(source)
            if held := self._memory.pop(source, None):
                self._memory[target] = replace(held, name=new)

    def place_of(self, name: str) -> Place | None:
        entry = self._memory.get(fold(name)) or self._file.read().entries.get(fold(name))
        return entry.place if entry else None

    def entries(self) -> list[tuple[str, Place]]:
        known = self._file.read().entries | self._memory
        return [(known[account].name, known[account].place) for account in sorted(known)]

    def keyring_problem(self) -> str:
        """A clause such as "the system keyring is locked", or "" when it can be used."""
        return self._keyring.problem()

    def has_passphrase(self) -> bool:
        return bool(self._file.read().seal or self._cipher)

    def is_unlocked(self) -> bool:
        """Whether encrypted keys can be read and stored without asking for the passphrase."""
        try:
            self._unlocked(self._file.read().seal)
        except PassphraseNeeded:
            return False
        return True

    def unlock(self, passphrase: str) -> None:
        """Where there is none yet this sets it, and it is saved with the first encrypted key."""
        if not passphrase.strip():
            raise UsageError("The passphrase is empty; type a few words.")
        if not self._try_passphrase(passphrase, self._file.read().seal):
            raise UsageError(
                "That is not the passphrase. If it is lost, remove each encrypted key "
                "with `bob secret rm` and store it again."
            )

    def _unlocked(self, seal: Seal | None) -> Cipher:
        if (cipher := self._cipher) and cipher.fits(seal):
            return cipher
        if not (passphrase := os.environ.get(PASSPHRASE_VARIABLE, "").strip()):
            raise PassphraseNeeded(
                f"The encrypted key file is locked; set {PASSPHRASE_VARIABLE} to its passphrase."
            )
        redaction.remember(passphrase)  # a command may print the environment
        if cipher := self._try_passphrase(passphrase, seal):
            return cipher
        raise PassphraseNeeded(
            f"{PASSPHRASE_VARIABLE} is not the encrypted key file's passphrase; correct it."
        )

    def _try_passphrase(self, passphrase: str, seal: Seal | None) -> Cipher | None:
        cipher = Cipher(passphrase.strip(), seal)
        if not cipher.fits(seal):
            return None
        self._cipher = cipher
        return cipher

    def _search(self, account: str) -> str:
        try:
            return self._read_keyring(account, None)
        except KeyringUnavailable:
            return ""

    def _read_keyring(self, account: str, entry: Entry | None) -> str:
        read_under, key = self._from_keyring.get(account, (None, ""))
        if key and read_under == entry:
            return key
        if key := self._keyring.get(account):
            key = _checked(entry.name if entry else account, key)
            self._from_keyring[account] = entry, key
        return key

    def _write_keyring(self, account: str, key: str) -> str:
        """Returns the mark for its entry."""
        try:
            self._keyring.set(account, key)
        except KeyringUnavailable as problem:
            raise KeyNeeded(f"The key was not stored: {problem}. Choose another place.") from None
        return secrets.token_hex(8)

    def _discard_from_keyring(self, account: str) -> bool:
        self._from_keyring.pop(account, None)
        with suppress(KeyringUnavailable):
            return self._keyring.delete(account)
        return False


def _checked(name: str, key: str | None) -> str:
    """Other programs can change what is stored, and a key goes into a header."""
    try:
        return accept_key(key or "")
    except UsageError:
        raise KeyNeeded(f'The stored key "{name}" is damaged; {_store_again(name)}') from None


@contextmanager
def _needing_keyring(name: str) -> Iterator[None]:
    try:
        yield
    except KeyringUnavailable as problem:
        raise KeyNeeded(
            f'The key "{name}" was put in the keyring, but now {problem}. '
            f"Unlock the keyring, or {_store_again(name)}"
        ) from None


def _store_again(name: str) -> str:
    return f"store the key again with: bob secret set {shlex.quote(name)}"
