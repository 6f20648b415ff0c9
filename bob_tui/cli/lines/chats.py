"""Finding, opening, renaming and deleting saved chats, and the queue of this one."""

import time

from bob_tui.cli.lines.narrator import due_at
from bob_tui.cli.lines.talk import Talk, first_word, numbered
from bob_tui.core import commands, queries
from bob_tui.core.errors import BobError
from bob_tui.core.overviews import SessionRow

QUEUE_USAGE = "[add TEXT | edit NUMBER TEXT | remove|send|up|down NUMBER]"
_SESSIONS_LISTED = 20


async def sessions(talk: Talk, words: str) -> None:
    if not (rows := await talk.client.query(queries.ListSessions(words))):
        raise BobError("No saved chat was found in this folder.")
    if len(rows) > _SESSIONS_LISTED:
        talk.out.say(f"The newest of {len(rows):,} follow. /sessions WORDS searches them all.")
    rows = rows[:_SESSIONS_LISTED]
    chosen = await talk.choose("the chat to open", rows, [_describe(row) for row in rows])
    await talk.client.query(queries.OpenSession(chosen.id))


async def rename(talk: Talk, title: str) -> None:
    await talk.client.query(queries.RenameSession(title or await talk.ask("Title of this chat:")))
    talk.out.say("The chat is renamed.")


async def delete(talk: Talk, _: str) -> None:
    if await talk.confirm("Delete this chat for good? Your files stay as they are."):
        await talk.client.query(queries.DeleteSession())


async def queue(talk: Talk, argument: str) -> None:
    verb, rest = first_word(argument)
    if verb == "add" and rest:
        await talk.send_and_wait(commands.SubmitPrompt(rest, after_turn=True))
        return
    if verb:
        number, text = first_word(rest)
        if verb not in ("edit", "remove", "send", "up", "down") or (verb == "edit") != bool(text):
            raise BobError(f"Write /queue {QUEUE_USAGE}.")
        key = numbered(talk.news.queue, number).id
        by_verb: dict[str, commands.Command] = {
            "edit": commands.EditPrompt(key, text),
            "remove": commands.WithdrawPrompt(key),
            "send": commands.SendPromptNow(key),
            "up": commands.MovePrompt(key, -1),
            "down": commands.MovePrompt(key, 1),
        }
        talk.client.send(by_verb[verb])
    prompts = (await talk.catch_up()).queue
    talk.out.listing(f"For {due_at(prompt)}: {prompt.text}" for prompt in prompts)
    talk.out.say(*["The queue is empty."] * (not prompts))


def _describe(row: SessionRow) -> str:
    state = row.status if row.status != "active" else f"open in {row.place or 'this terminal'}"
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(row.updated_ms / 1000))
    return f"{row.title} ({state}, {when})"
