"""Has the user's own editor change a file or a text. The line-by-line chat uses it too."""

import asyncio
import os
import tempfile
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path, PurePath

from bob_tui.core.errors import BobError
from bob_tui.core.limits import EDITED_FILE_BYTES

CANNOT_RUN = 127
_TAKE_A_LINE = {"vi", "vim", "nvim", "nano", "pico", "emacs", "emacsclient", "micro", "kak", "hx"}

Run = Callable[[Sequence[str]], Awaitable[tuple[int, str]]]


def chosen_editor() -> str:
    return os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()


async def open_editor(run: Run, editor: str, path: Path, line: int = 0) -> None:
    place = [f"+{line}"] if line and PurePath(editor.split()[0]).name in _TAKE_A_LINE else []
    # The variable holds a command line, as it does for git.
    code, _ = await run(["/bin/sh", "-c", f'{editor} "$@"', "sh", *place, str(path)])
    if code == CANNOT_RUN:
        raise BobError(f"The editor {editor} was not found. Correct VISUAL or EDITOR.")
    if code:
        raise BobError(f"The editor {editor} failed with exit code {code}.")


async def edit_copy(name: str, text: str, edit: Callable[[Path], Awaitable[None]]) -> str:
    try:
        with tempfile.TemporaryDirectory(prefix="bob-") as folder:
            copy = Path(folder, PurePath(name).name)
            await asyncio.to_thread(copy.write_bytes, text.encode(errors="surrogateescape"))
            await edit(copy)
            return await asyncio.to_thread(_read_back, copy)
    except OSError as error:
        raise BobError(f"The copy for your editor failed ({error.strerror}).") from None


def _read_back(copy: Path) -> str:
    if copy.stat().st_size > EDITED_FILE_BYTES:
        raise BobError("The edited text is over the limit of 10 MB, so it was not taken.")
    return copy.read_bytes().decode(errors="surrogateescape")
