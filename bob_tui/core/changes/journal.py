"""The tracker's records and the contents that they name, kept in the session's database."""

import hashlib
import zlib
from collections.abc import Iterable

from bob_tui.core.changes.content import Content, Unreadable
from bob_tui.core.storage.damage import UNREADABLE
from bob_tui.core.storage.records import Gap, Intent, Keyed, Reversal, Step, TrackedFile, Version
from bob_tui.core.storage.store import SessionStore
from bob_tui.core.wording import cause_of


def version_of(content: Content | None) -> Version | None:
    if content is None:
        return None
    return Version(
        hashlib.sha256(content.data).hexdigest(), content.mode, content.is_link, content.owner
    )


class Journal:
    def __init__(self, store: SessionStore, saved: Iterable[Keyed]) -> None:
        self.steps: dict[int, Step] = {}
        self.gaps: dict[str, Gap] = {}
        self.tracked: dict[str, TrackedFile] = {}
        self.reversals: dict[int, Reversal] = {}
        self.intended: Step | None = None
        self._store = store
        self._kept: set[str] = set()
        for item in saved:
            self._index(item)

    def put(self, item: Step | Intent | Gap | TrackedFile | Reversal) -> None:
        self._index(item)
        self._store.put_record(item)

    def untrack(self, path: str) -> None:
        if tracked := self.tracked.pop(path, None):
            self._store.drop_record(tracked)

    def forget(self, item: Gap | Reversal) -> None:
        self._store.drop_record(item)
        if isinstance(item, Gap):
            del self.gaps[item.key]
        else:
            del self.reversals[item.key]

    def add_reversal(self, subject: str, writes: Iterable[Step]) -> Reversal:
        reversal = Reversal(max(self.reversals, default=0) + 1, subject, tuple(writes))
        self.put(reversal)
        return reversal

    def keep(self, content: Content | None) -> Version | None:
        version = version_of(content)
        if content and version and version.digest not in self._kept:
            self._store.put_content(version.digest, zlib.compress(content.data, 1))
            self._kept.add(version.digest)
        return version

    def load(self, version: Version | None) -> Content | None:
        if version is None:
            return None
        try:
            data = zlib.decompress(self._store.content(version.digest))
        except zlib.error:
            raise Unreadable("has lost its stored original") from None
        except UNREADABLE as error:
            problem = f"has an original that cannot be read from {self._store.folder} just now"
            raise Unreadable(f"{problem} ({cause_of(error)})") from None
        return Content(data, version.mode, version.is_link, version.owner)

    def commit(self) -> None:
        self._store.commit()

    def _index(self, item: Keyed) -> None:
        match item:
            case Step():
                self.steps[item.key] = item
            case Intent():
                self.intended = item.step
            case Gap():
                self.gaps[item.key] = item
            case TrackedFile():
                self.tracked[item.key] = item
            case Reversal():
                self.reversals[item.key] = item
