"""The findings, full screen."""

from bob_tui.core.bus import Client
from bob_tui.core.review_queries import ListFindings
from bob_tui.screens.base import KeyboardScreen
from bob_tui.screens.reader import Reader
from bob_tui.widgets.render.findings import full_blocks


async def open_findings(screen: KeyboardScreen, client: Client) -> None:
    inbox = await client.query(ListFindings())
    blocks = [block for finding in inbox.findings for block in full_blocks(finding)]
    await screen.app.push_screen(Reader("Findings", lambda: blocks))
