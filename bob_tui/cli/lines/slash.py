"""What each row of the table of actions does line by line. One with no entry needs the screen."""

import re
from collections.abc import Awaitable, Callable
from typing import Any

from bob_tui import actions
from bob_tui.cli.lines import changes, chats, mcp, models, overviews, reviews
from bob_tui.cli.lines.talk import Leave, Talk
from bob_tui.core import commands, queries
from bob_tui.core.errors import BobError
from bob_tui.core.frozen import frozen
from bob_tui.core.library_queries import ListLibrary
from bob_tui.core.state import MODES
from bob_tui.core.wording import meant_command

Handler = Callable[[Talk, str], Awaitable[None]]

_COMMAND = re.compile(r"/([\w:-]+)(?:\s+(.*))?", re.DOTALL)
_BASICS = (
    "Type a message and press Enter. While BOB works, it goes in at the next step.",
    "A backslash at the end of a line adds another line.",
    "@path mentions a file, $name a skill, and !command runs a command of your own.",
    "Ctrl+C interrupts. Ctrl+C twice, or Ctrl+D, leaves.",
)


@frozen
class ByLine:
    run: Handler
    argument: str | None = None
    help: str = ""
    """Like the argument, only where that of the table does not fit."""


async def carry_out(talk: Talk, text: str) -> bool:
    """Return False for what goes to the session: a message, or a command of the user's."""
    if not (match := _COMMAND.fullmatch("/help" if text.strip() == "/" else text.strip())):
        return False
    name, argument = match[1].lower(), match[2] or ""
    own = [] if actions.find(name) else await _own_names(talk)
    if name in own:
        return False
    if name in BY_LINE:
        if argument and not _argument_of(name):
            raise BobError(f"/{name} takes nothing after its name.")
        await BY_LINE[name].run(talk, argument)
        return True
    if actions.find(name):
        raise BobError(f"/{name} needs the full screen: bob without --plain.")
    near = meant_command(name, [*BY_LINE, *own])
    advice = f"Did you mean /{near}?" if near else "/help lists them."
    raise BobError(f"There is no command /{name}. {advice}")


async def _own_names(talk: Talk) -> list[str]:
    return [command.name.lower() for command in (await talk.client.query(ListLibrary())).commands]


def _argument_of(name: str) -> str:
    own, action = BY_LINE[name].argument, actions.find(name)
    return own if own is not None else action.argument if action else ""


async def _help(talk: Talk, words: str) -> None:
    talk.out.say(*_BASICS * (not words))
    rows = []
    for name, entry in BY_LINE.items():
        action = actions.find(name)
        usage = f"/{name} {_argument_of(name)}".rstrip()
        rows.append(f"{usage}: {entry.help or (action.help if action else '')}.")
    for own in (await talk.client.query(ListLibrary())).commands:
        usage = f"/{own.name} {own.argument_hint}".rstrip()
        rows.append(talk.out.exact(f"{usage}: {own.description}"))
    others = [f"/{action.name}" for action in actions.ACTIONS if action.name not in BY_LINE]
    rows.append(f"These need the full screen: {', '.join(others)}.")
    found = [row for row in rows if all(word in row.lower() for word in words.lower().split())]
    talk.out.say(*found or ["No command has those words."])


async def _mode(talk: Talk, name: str) -> None:
    mode = next((mode for mode in MODES if mode == name.lower()), None)
    if name and not mode:
        raise BobError(f"There is no mode {name}. Choose {', '.join(MODES)}.")
    if mode == talk.status.mode:
        talk.out.say(f"Mode: {mode}.")
    talk.client.send(commands.SetMode(mode) if mode else commands.NextMode())


def _switch(name: str, word: str) -> bool | None:
    if word.lower() not in ("", "on", "off"):
        raise BobError(f"Write /{name} on or /{name} off.")
    return word.lower() == "on" if word else None


async def _auto_approve(talk: Talk, word: str) -> None:
    enabled = _switch("auto-approve", word)
    if enabled == talk.status.auto_approve:
        talk.out.say(f"Auto-approve is {word.lower()} already.")
    talk.client.send(
        commands.ToggleAutoApprove() if enabled is None else commands.SetAutoApprove(enabled)
    )


async def _gate(talk: Talk, word: str) -> None:
    talk.client.send(commands.SetGate(_switch("gate", word)))


async def _trust(talk: Talk, word: str) -> None:
    await talk.send_and_wait(commands.SetTrust(_switch("trust", word) is not False))


async def _interrupt(talk: Talk, _: str) -> None:
    if not talk.status.busy:
        raise BobError("Nothing is running.")
    talk.interrupt()


async def _quit(_talk: Talk, _: str) -> None:
    raise Leave


async def _detach(talk: Talk, _: str) -> None:
    if talk.before_detach:
        await talk.before_detach()
    raise Leave


def _sends(command: Callable[[str], commands.Command]) -> Handler:
    async def run(talk: Talk, argument: str) -> None:
        await talk.send_and_wait(command(argument))

    return run


def _asks(query: Callable[[str], queries.Query[Any]]) -> Handler:
    async def run(talk: Talk, argument: str) -> None:
        await talk.client.query(query(argument))

    return run


BY_LINE = {
    "help": ByLine(_help, "[words]", "List the commands"),
    "status": ByLine(overviews.status, "", "Say what the full screen's status line shows"),
    "mode": ByLine(_mode),
    "auto-approve": ByLine(_auto_approve, "[on|off]"),
    "model": ByLine(models.pick_model),
    "prompt": ByLine(models.pick_prompt),
    "key": ByLine(models.set_key),
    "queue": ByLine(chats.queue, chats.QUEUE_USAGE, "List and change the queued messages"),
    "changes": ByLine(changes.changes, changes.USAGE),
    "undo": ByLine(changes.undo),
    "rewind": ByLine(changes.rewind),
    "redo": ByLine(changes.redo),
    "new": ByLine(_asks(lambda _: queries.NewSession())),
    "clear": ByLine(_sends(lambda _: commands.ClearConversation())),
    "sessions": ByLine(chats.sessions, help="Find and open a chat"),
    "rename": ByLine(chats.rename),
    "delete": ByLine(chats.delete),
    "export": ByLine(_asks(queries.ExportSession)),
    "context": ByLine(overviews.context),
    "compact": ByLine(_sends(commands.Compact)),
    "memory": ByLine(overviews.memory, "[FILE | edit FILE]"),
    "init": ByLine(_sends(lambda _: commands.InitMemory())),
    "skills": ByLine(overviews.skills, "", "List the instructions, commands and skills"),
    "todos": ByLine(overviews.todos),
    "agents": ByLine(overviews.agents, "[NUMBER | cancel NUMBER]"),
    "gate": ByLine(_gate),
    "review": ByLine(reviews.review),
    "findings": ByLine(reviews.findings, reviews.USAGE),
    "terminals": ByLine(overviews.terminals, "[NUMBER | stop|close NUMBER]"),
    "mcp": ByLine(mcp.servers, mcp.USAGE),
    "permissions": ByLine(overviews.permissions, "[allow WORDS | revoke NUMBER]"),
    "details": ByLine(
        overviews.details, "[list | NUMBER]", "Show a call's output; 1 is the newest"
    ),
    "continue": ByLine(_sends(lambda _: commands.Continue(with_tasks=True))),
    "interrupt": ByLine(_interrupt),
    "trust": ByLine(_trust),
    "detach": ByLine(_detach),
    "quit": ByLine(_quit),
}
