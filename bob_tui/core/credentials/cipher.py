"""Keys under a passphrase: scrypt, then AES-256-GCM. The parameters are part of the format.

A key's name is not sealed with it, so that renaming needs no passphrase.
"""

import secrets
import unicodedata
from base64 import b64decode, b64encode

from bob_tui.core.credentials.secrets_file import Seal

_SALT_BYTES, _NONCE_BYTES = 16, 12
_CHECK = "bob-tui"


class Cipher:
    """For the file's seal, or for a new one where it has none."""

    def __init__(self, passphrase: str, seal: Seal | None) -> None:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM
        from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

        salt = bytes.fromhex(seal.salt) if seal else secrets.token_bytes(_SALT_BYTES)
        # Keyboards differ in how they compose an accent.
        material = unicodedata.normalize("NFKC", passphrase).encode(errors="surrogatepass")
        self._aead = AESGCM(Scrypt(salt, length=32, n=2**15, r=8, p=3).derive(material))
        self.seal = seal or Seal(salt.hex(), self.encrypt(_CHECK))

    def fits(self, seal: Seal | None) -> bool:
        return seal is None or self.decrypt(seal.check) == _CHECK

    def encrypt(self, text: str) -> str:
        nonce = secrets.token_bytes(_NONCE_BYTES)
        return b64encode(nonce + self._aead.encrypt(nonce, text.encode(), None)).decode()

    def decrypt(self, text: str) -> str | None:
        """None for another passphrase's text, or a changed one."""
        from cryptography.exceptions import InvalidTag

        try:
            data = b64decode(text)
            return self._aead.decrypt(data[:_NONCE_BYTES], data[_NONCE_BYTES:], None).decode()
        except (InvalidTag, ValueError):
            return None
