"""The offer to carry a plan out."""

import asyncio
from pathlib import Path

from bob_tui.core.commands import AnswerPlan
from bob_tui.core.errors import BobError
from bob_tui.screens.dialog import Dialog
from bob_tui.screens.outside import edit_file
from bob_tui.widgets.question import Option

_ANSWERS: tuple[Option[bool | None], ...] = (
    Option("Carry it out", True, "switches to Agent mode"),
    Option("Edit it first", None, "opens it in your editor"),
    Option("Keep planning", False, "stays in Plan mode"),
)


async def answer_plan(dialog: Dialog) -> None:
    status = dialog.status()
    file = await asyncio.to_thread(Path(status.workspace, status.plan).expanduser)
    text = f"It is saved as {status.plan}."
    while (answer := await dialog.choose("What about this plan?", _ANSWERS, text)) is None:
        try:
            await edit_file(dialog.app, file, 1)
        except BobError as error:
            dialog.remark("error", str(error))
    dialog.client.send(AnswerPlan(answer))
