"""Reads the library's files, and none that a link or a rule puts out of bounds. It blocks."""

import os
import stat
from pathlib import Path

from bob_tui.core.errors import BobError
from bob_tui.core.library.documents import Document, Unusable, decode, parse
from bob_tui.core.limits import MB
from bob_tui.core.sanitise import well_formed
from bob_tui.core.wording import cause_of, home_relative
from bob_tui.core.workspace.paths import Workspace

FILE_BYTES = MB


class Reader:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._known: dict[tuple[Path, bool], tuple[int, Document | str]] = {}

    def show(self, path: Path) -> str:
        """A name that the user knows and that read_file takes."""
        is_inside = path.is_relative_to(self.workspace.root)
        return well_formed(self.workspace.show(path) if is_inside else home_relative(path))

    def resolve(self, path: Path, *, is_projects: bool) -> Path:
        try:
            place = self.workspace.locate(str(path))
        except BobError:
            raise Unusable("its link leads nowhere") from None
        except OSError as error:
            raise Unusable(cause_of(error).lower()) from None
        if place.hidden:
            raise Unusable(".bobignore hides it")
        if place.secret or place.secret_folder:
            raise Unusable(f"{self.show(place.path)} may hold secrets")
        if is_projects and not place.inside:
            raise Unusable("its link leads out of the workspace. Put a copy there")
        return place.path

    def read(self, path: Path, *, is_projects: bool, has_fields: bool = True) -> Document:
        real = self.resolve(path, is_projects=is_projects)
        try:
            facts = real.stat()
            if not stat.S_ISREG(facts.st_mode):
                raise Unusable("it is not a file")
            if facts.st_size > FILE_BYTES:
                raise Unusable("it is over the limit of 1 MB")
            data = real.read_bytes()
        except FileNotFoundError:
            raise Unusable("its link leads nowhere") from None
        except OSError as error:
            raise Unusable(cause_of(error).lower()) from None
        # Times are too coarse to show every change. Reading is cheap, and YAML is not.
        key = path, has_fields
        if key not in self._known or self._known[key][0] != hash(data):
            self._known[key] = hash(data), _document_or_cause(data, has_fields)
        if isinstance(document := self._known[key][1], str):
            raise Unusable(document)
        return document


def _document_or_cause(data: bytes, has_fields: bool) -> Document | str:
    try:
        return parse(decode(data)) if has_fields else Document(decode(data).strip())
    except Unusable as why:
        return str(why)


def entries(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise Unusable(cause_of(error).lower()) from None


def named(folder: Path, *names: str) -> Path | None:
    """The first of them that is there, in any letter case."""
    try:
        present = os.listdir(folder)  # noqa: PTH208  much faster in a large folder
    except OSError:
        return None
    for name in names:
        if found := [entry for entry in present if entry.lower() == name.lower()]:
            return folder / (name if name in found else min(found))
    return None
