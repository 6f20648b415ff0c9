"""`bob mcp serve`. Stdout belongs to the protocol, so all that is for people goes to stderr."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

from bob_tui.cli import console, event_loop
from bob_tui.core.errors import BobError
from bob_tui.core.mcp_server.environment import absolute_search_path
from bob_tui.core.mcp_server.server import serve
from bob_tui.core.mcp_server.tools import Toolbox
from bob_tui.core.permissions.shell_words import rule_words
from bob_tui.core.settings.folders import Folders
from bob_tui.core.settings.loader import load_settings
from bob_tui.core.settings.model import McpSettings
from bob_tui.core.wording import cause_of
from bob_tui.core.workspace.paths import Workspace


def serve_mcp(root: Path) -> int:
    folders = Folders.locate()
    settings, warnings = load_settings(folders.config_file)
    with ExitStack() as cleanup:
        output = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="bob-")))
        toolbox = Toolbox(Workspace(root, folders, output.resolve()), settings)
        cleanup.callback(toolbox.close)
        # Or a file of the workspace could be taken for the shell or for git.
        os.environ["PATH"] = absolute_search_path()
        for note in (*warnings, *_notes(settings.mcp, toolbox, root)):
            console.say(note)
        event_loop.run(_serve(toolbox, settings.mcp, cleanup.close))
    return console.DONE


async def _serve(toolbox: Toolbox, settings: McpSettings, clean_up: Callable[[], None]) -> None:
    def leave() -> None:
        clean_up()
        os._exit(console.DONE)  # the SDK reads stdin in a thread that nothing can wake

    event_loop.on_stop_signals(leave)
    try:
        await serve(toolbox, settings)
    except* BrokenPipeError:
        pass  # the client has gone, with a reply still due
    except* OSError as failures:
        cause = cause_of(failures.exceptions[0])
        raise BobError(
            f"The pipes to the client have failed ({cause}); check its set-up."
        ) from None


def _notes(settings: McpSettings, toolbox: Toolbox, root: Path) -> Iterator[str]:
    for rule in settings.allowed_commands:
        if not rule_words(rule):
            yield f'Ignored "{rule}" in mcp.allowedCommands: give one plain command\'s first words.'
    if toolbox.bounds.holds_home:
        yield f"The workspace, {root}, holds your home folder. Start the server in a project."
    if os.isatty(0):
        yield "Waiting for an MCP client on stdin; an editor starts this command. Ctrl+C ends it."
