"""Showing and editing the memory files."""

import re
from contextlib import suppress

from bob_tui.core import queries
from bob_tui.core.errors import BobError
from bob_tui.core.overviews import MemoryFile
from bob_tui.core.wording import count
from bob_tui.screens.dialog import Back, Dialog
from bob_tui.screens.outside import edit_text
from bob_tui.widgets.question import Option, Question

_KEYS = {"enter": "show and edit", "tab": "open in your editor"}
_TRUSTED = "Each chat starts with these notes on the project. /init has BOB write them."
_UNTRUSTED = "This folder is not trusted, so chats do not start with these notes; see /trust."
_MOST_CHARS = 200_000
# The text area would turn each of these into a plain line break.
_OTHER_BREAKS = re.compile("[\r\v\f\x1c-\x1e\x85\u2028\u2029]")


async def show_memory(dialog: Dialog, wanted: str) -> None:
    files, start = await dialog.client.query(queries.ListMemory()), ""
    if wanted:
        named = (f for f in files if wanted.lower() in (f.name.lower(), f.name.lower()[:-3]))
        await _edit(dialog, next(named, MemoryFile(wanted, wanted, "", None)), is_outside=False)
        return
    while True:
        options = [Option(file.name, file, file.purpose, mark=_size(file)) for file in files]
        text = _TRUSTED if dialog.status().trusted else _UNTRUSTED
        question = Question("Memory", text, options=options, start=start)
        file, key = await dialog.browse(question, _KEYS)
        try:
            await _edit(dialog, file, is_outside=key == "tab")
        except BobError as error:
            dialog.remark("error", str(error))
        files, start = await dialog.client.query(queries.ListMemory()), file.name


def _size(file: MemoryFile) -> str:
    return "not written yet" if file.size is None else count(file.size, "byte")


async def _edit(dialog: Dialog, file: MemoryFile, *, is_outside: bool) -> None:
    """Once a save has failed, only a choice to drop the text gives it up."""
    before = text = await dialog.client.query(queries.ReadMemory(file.name))
    if not is_outside:
        _require_typeable(file, text)
    while True:
        try:
            if is_outside:
                text = await edit_text(dialog.app, file.name, text, 1)
            else:
                text = await _type(dialog, file, text)
            if text != before:
                await dialog.client.query(queries.SaveMemory(file.name, text, before))
                dialog.remark("good", f"Saved {file.path}.")
            return
        except Back:
            if text == before:
                return
        except BobError as error:
            if text == before:
                raise
            dialog.remark("error", str(error))
            before, text = await _catch_up(dialog, file, before, text)
        with suppress(Back):
            options = [Option("Go on editing", False), Option("Drop my text", True)]
            if await dialog.choose("Your text is not saved", options):
                return


def _require_typeable(file: MemoryFile, text: str) -> None:
    if len(text) > _MOST_CHARS or _OTHER_BREAKS.search(text):
        why = "is over 200,000 characters" if len(text) > _MOST_CHARS else "has unusual line breaks"
        raise BobError(f"{file.path} {why}. Tab in /memory opens it in your editor.")


async def _type(dialog: Dialog, file: MemoryFile, text: str) -> str:
    about = filter(None, (file.purpose.capitalize(), count(len(text.splitlines()), "line")))
    await dialog.ask(file.path, " · ".join(about), text, "lines")
    return dialog.box.editor.text  # the answer itself is stripped


async def _catch_up(dialog: Dialog, file: MemoryFile, before: str, text: str) -> tuple[str, str]:
    """The file as it is now, and the user's text with the lines that the file has gained."""
    try:
        now = await dialog.client.query(queries.ReadMemory(file.name))
    except BobError:
        return before, text
    known = {*before.split("\n"), *text.split("\n")}
    if gained := [line for line in now.split("\n") if line not in known]:
        dialog.remark(
            "info", f"It gained {count(len(gained), 'line')}, now at the end of your text."
        )
        text = "\n".join((text.removesuffix("\n"), *gained)) + "\n"
    return now, text
