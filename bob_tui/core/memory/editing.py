"""What /memory does to the files. The user sees neither BOM nor CRLF, and both are kept."""

from bob_tui.core.atomic import write_bytes
from bob_tui.core.errors import BobError
from bob_tui.core.memory import names
from bob_tui.core.memory.folder import MemoryFolder
from bob_tui.core.memory.text import plain, read_if_there
from bob_tui.core.overviews import MemoryFile
from bob_tui.core.workspace import files
from bob_tui.core.workspace.edits import BOM
from bob_tui.core.workspace.endings import keep_endings, usual_ending


def overview(folder: MemoryFolder) -> tuple[MemoryFile, ...]:
    """With the usual files that do not exist yet."""
    sizes = folder.files()
    missing = names.PURPOSES.keys() - map(names.usual_spelling, sizes)
    return tuple(
        MemoryFile(name, f"{folder.name}/{name}", names.purpose_of(name), sizes.get(name))
        for name in names.in_order([*sizes, *missing])
    )


def read(folder: MemoryFolder, written: str) -> str:
    return plain(read_if_there(folder.place(folder.meant_by(written))) or "")


def save(folder: MemoryFolder, written: str, text: str, before: str) -> None:
    name = folder.meant_by(written)
    with folder.writing(name):
        place = folder.place(name)
        now = read_if_there(place) or ""
        if plain(now) != before:
            raise BobError(f"{place.shown} changed meanwhile, so your text was not saved.")
        bom = BOM * now.startswith(BOM)
        body = keep_endings(now.removeprefix(bom), text.removeprefix(bom), usual_ending(now))
        data = files.to_bytes(bom + body)
        files.require_text(place, data)
        files.require_editable_size(place, len(data))
        write_bytes(place.path, data)
