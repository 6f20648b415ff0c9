"""`bob run`: a client of the same bus as the screen, with no one to ask."""

from collections.abc import Iterator
from contextlib import aclosing

from bob_tui.cli import console, event_loop
from bob_tui.cli.event_loop import on_stop_signals
from bob_tui.cli.formats import FORMATS, Format
from bob_tui.cli.prompt import gather_prompt
from bob_tui.cli.secret import unlock_for_session
from bob_tui.core import events
from bob_tui.core.agent.startup import open_session
from bob_tui.core.bus import Client
from bob_tui.core.commands import Interrupt, ResolveApproval, SubmitPrompt
from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.options import SessionOptions
from bob_tui.core.settings.folders import Folders
from bob_tui.core.state import Approval, NoticeEntry, Status, TurnResult


def run(options: SessionOptions, words: list[str], format_name: str) -> int:
    prompt, secrets = gather_prompt(words), SecretStore(Folders.locate())
    unlock_for_session(secrets, options)
    return event_loop.run(_run(options, secrets, prompt, FORMATS[format_name]()))


async def _run(
    options: SessionOptions, secrets: SecretStore, prompt: SubmitPrompt, output: Format
) -> int:
    async with open_session(options, secrets) as client:
        on_stop_signals(lambda: client.send(Interrupt()))
        result, status = await event_loop.unless_crashed(_follow_turn(client, prompt, output))
    output.result(result, status)
    return console.EXIT_CODES[result.ending]


async def _follow_turn(
    client: Client, prompt: SubmitPrompt, output: Format
) -> tuple[TurnResult, Status]:
    async with aclosing(client.subscribe()) as stream:
        opening = await anext(stream)
        assert isinstance(opening, events.Snapshot)
        status = opening.status
        for warning in startup_warnings(opening):
            console.say(warning)
        client.send(prompt)
        while True:
            event = await anext(stream)
            output.event(event)
            match event:
                case events.StatusChanged():
                    status = event.status
                case events.ApprovalRequested(approval):
                    _reject(client, approval)
                case events.TurnEnded(result):
                    return result, status
                case events.Snapshot():
                    console.say("BOB fell behind, and some progress was not printed.")
                    status = event.status
                    if event.last_turn:
                        return event.last_turn, status
                    for approval in event.approvals:
                        _reject(client, approval)


def startup_warnings(opening: events.Snapshot) -> Iterator[str]:
    for entry in opening.entries:
        is_new = entry.id >= opening.first_new_id
        if is_new and isinstance(entry, NoticeEntry) and entry.level != "info":
            yield entry.text


def _reject(client: Client, approval: Approval) -> None:
    if approval.always_asks:
        advice = f"{approval.reason} That always asks, so do it in bob chat."
    else:
        advice = "To allow it, run with --trust --auto-approve."
    call = console.name_call(approval.label, approval.subject)
    console.say(f"Rejected{' for a sub-agent' * bool(approval.asker)}: {call}. {advice}")
    client.send(ResolveApproval(approval.id, "reject", console.UNATTENDED_NOTE))
