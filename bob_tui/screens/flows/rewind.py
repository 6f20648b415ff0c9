"""Choosing the prompt to go back to."""

from collections.abc import Callable, Sequence

from bob_tui.core import queries
from bob_tui.core.overviews import EarlierPrompt
from bob_tui.core.wording import count
from bob_tui.screens.dialog import Dialog
from bob_tui.screens.preview import PreviewScreen
from bob_tui.widgets.question import Option


async def rewind(
    dialog: Dialog, prompts: Sequence[EarlierPrompt], on_done: Callable[[str], None]
) -> None:
    options = [
        Option(" ".join(p.text.split()), p.id, mark=count(p.files, "file") if p.files else "")
        for p in prompts
    ]
    text = "The newest is first. You will see a preview before anything changes."
    prompt_id = await dialog.choose("Go back to before this prompt", options, text)
    preview = await dialog.client.query(queries.PreviewRewind(prompt_id))
    dialog.next_screen = PreviewScreen(dialog.client, preview, on_done)
