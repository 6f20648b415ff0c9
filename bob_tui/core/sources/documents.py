"""A file as it is put before reviewers."""

import hashlib

from bob_tui.core.frozen import frozen


@frozen
class Change:
    """The new lines `first` to `last`, from 1. For a pure removal, `last` is `first` - 1."""

    first: int
    last: int
    removed: tuple[str, ...] = ()
    """The lines that they replaced, without endings."""


@frozen
class Document:
    path: str
    text: str
    changes: tuple[Change, ...] | None = None
    """None where all of it is under review."""


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]
