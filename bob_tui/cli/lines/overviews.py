"""The commands that read out what the full screen has a pane or a page for."""

from bob_tui.cli.lines.describing import call_line, tell_unified, tell_verdicts
from bob_tui.cli.lines.outside import edit_text
from bob_tui.cli.lines.talk import Talk, first_word, numbered
from bob_tui.core import commands, queries
from bob_tui.core.errors import BobError
from bob_tui.core.library_queries import ListLibrary
from bob_tui.core.overviews import Permission
from bob_tui.core.state import TerminalInfo, TextEntry
from bob_tui.core.wording import GROUP_NOUNS, count

_TODO_STATES = {"not-started": "Open", "in-progress": "In progress", "completed": "Done"}
_PERMISSIONS = {
    "rule": "Allowed in this project",
    "project": "Allowed by .bob/config.toml",
    "group": "Allowed for this task",
    "command": "Allowed for this task",
    "host": "Web host allowed for this task",
    "private host": "Private web host allowed for this task",
    "mcp tool": "MCP tool allowed for this task",
    "allowed": "Allowed in the settings",
    "denied": "Denied in the settings",
    "project denied": "Denied by .bob/config.toml",
}


async def status(talk: Talk, _: str) -> None:
    now = talk.status
    facts = [
        f"{now.workspace}{f', on {now.branch}' * bool(now.branch)}",
        f"{now.mode} mode",
        f"model {now.profile or 'not set up'}",
        "trusted" if now.trusted else "not trusted",
        f"auto-approve {'on' if now.auto_approve else 'off'}",
        f"gate {'on' if now.gate else 'off'}",
        f"{now.context_tokens:,} of {now.context_window:,} tokens used",
        "" if now.cost is None else f"cost ${now.cost:,.2f}",
        "working" if now.busy else "idle",
    ]
    talk.out.quote("Status:", ", ".join(filter(None, facts)) + ".")


async def todos(talk: Talk, _: str) -> None:
    found = await talk.client.query(queries.ListTodos())
    for todo in found.own:
        note = f" ({todo.note})" * bool(todo.note)
        talk.out.quote(f"{_TODO_STATES[todo.status]}:", todo.title + note)
    for todo in found.others:
        talk.out.quote("Waits for /continue:", todo.title)
    talk.out.say(*["There are no todos."] * (not (found.own or found.others)))


async def context(talk: Talk, _: str) -> None:
    use = await talk.client.query(queries.GetContextUse())
    used, size = sum(part.tokens for part in use.parts), "" if use.window_is_known else ", assumed"
    talk.out.say(f"About {used:,} tokens are used, of a window of {use.window:,}{size}.")
    for part in use.parts:
        talk.out.quote(f"  {part.name}: {part.tokens:,}", f"({part.remark})" * bool(part.remark))
    if use.summary:
        talk.out.quote("Summary:", use.summary)


async def details(talk: Talk, argument: str) -> None:
    newest_first = list(reversed(talk.news.details))
    if not newest_first:
        raise BobError("There is no call or reasoning to show yet.")
    if argument.lower() == "list":
        rows = ("Reasoning" if isinstance(e, TextEntry) else call_line(e) for e in newest_first)
        talk.out.listing(rows)
        return
    entry = numbered(newest_first, argument or "1")
    if isinstance(entry, TextEntry):
        talk.out.quote("Reasoning:", entry.text)
        return
    detail = await talk.client.query(queries.GetToolDetail(entry.id))
    talk.out.say(call_line(entry))
    if detail.is_diff:
        tell_unified(talk.out, detail.text)
    else:
        talk.out.block(detail.text)
    tell_verdicts(talk.out, entry.verdicts, in_full=True)


async def agents(talk: Talk, argument: str) -> None:
    if not (known := talk.news.sub_agents):
        raise BobError("No sub-agent has been started in this chat.")
    verb, rest = first_word(argument)
    if not verb:
        for each in known:
            calls = count(each.tool_calls, "call")
            talk.out.quote(f"Sub-agent {each.key}, {each.state}, {calls}:", each.task)
        return
    number = rest if verb == "cancel" else argument
    if not (agent := next((each for each in known if str(each.key) == number), None)):
        raise BobError("No sub-agent has that number. /agents lists them.")
    if verb == "cancel":
        talk.client.send(commands.CancelSubAgent(agent.key))
        talk.out.say(f"Sub-agent {agent.key} is told to stop.")
        return
    for entry in await talk.client.query(queries.GetSubAgentEntries(agent.key)):
        told = entry.text if hasattr(entry, "text") else call_line(entry)
        talk.out.quote(f"Sub-agent {agent.key}:", told)


async def terminals(talk: Talk, argument: str) -> None:
    if not (known := await talk.client.query(queries.ListTerminals())):
        raise BobError("No terminal is open. The first command that BOB runs opens one.")
    verb, rest = first_word(argument)
    if not verb:
        talk.out.listing(map(_describe_terminal, known))
    elif verb in ("stop", "close"):
        name = numbered(known, rest).name
        await talk.client.query(queries.StopTerminal(name, close=verb == "close"))
        talk.out.quote("Closed:" if verb == "close" else "Stopped:", name)
    else:
        name = numbered(known, argument).name
        talk.out.block(await talk.client.query(queries.GetTerminalOutput(name)))


async def permissions(talk: Talk, argument: str) -> None:
    entries = (await talk.client.query(queries.ListPermissions())).entries
    verb, rest = first_word(argument)
    if verb == "allow" and rest:
        await talk.client.query(queries.SaveRules((rest,)))
        talk.out.say(f"Allowed in this project: {talk.out.exact(rest)}")
    elif verb == "revoke":
        entry = numbered(entries, rest)
        await talk.client.query(queries.Revoke(entry))
        talk.out.say(f"Revoked: {talk.out.exact(_permitted(entry))}")
    elif verb:
        raise BobError("Write /permissions allow WORDS or /permissions revoke NUMBER.")
    else:
        talk.out.listing(
            talk.out.exact(f"{_PERMISSIONS[e.kind]}: {_permitted(e)}") for e in entries
        )
        talk.out.say(*["There are no rules or grants yet."] * (not entries))


async def memory(talk: Talk, argument: str) -> None:
    files = await talk.client.query(queries.ListMemory())
    if not argument:
        for file in files:
            size = "not written yet" if file.size is None else count(file.size, "byte")
            talk.out.say(talk.out.exact(f"{file.name}, {size}. {file.purpose.capitalize()}"))
        return
    verb, rest = first_word(argument)
    wanted = rest if verb == "edit" and rest else argument
    names = (f.name for f in files if wanted.lower() in (f.name.lower(), f.name.lower()[:-3]))
    name = next(names, wanted)
    before = await talk.client.query(queries.ReadMemory(name))
    if wanted == argument:
        talk.out.block(before or "It is empty.")
    elif (text := await edit_text(talk, name, before)) != before:
        try:
            await talk.client.query(queries.SaveMemory(name, text, before))
        except BobError:
            talk.out.quote("Your text, which is not saved:", text)
            raise
        talk.out.quote("Saved:", name)


async def skills(talk: Talk, _: str) -> None:
    loaded = await talk.client.query(ListLibrary())
    for path in loaded.instructions:
        talk.out.quote("Instructions:", path)
    for kind, offers in (("Command /", loaded.commands), ("Skill $", loaded.skills)):
        for offer in offers:
            name = talk.out.exact(f"{kind}{offer.name} {offer.argument_hint}".rstrip())
            talk.out.quote(f"{name}:", f"{offer.description} (from {offer.source})")
    for problem in loaded.problems:
        talk.out.quote("Warning:", problem)
    talk.out.say(*["No commands or skills were found."] * (not (loaded.commands or loaded.skills)))


def _describe_terminal(terminal: TerminalInfo) -> str:
    state = "idle" if terminal.exit_code is None else f"exit code {terminal.exit_code}"
    return f"{terminal.name}, {'running' if terminal.running else state}: {terminal.command}"


def _permitted(entry: Permission) -> str:
    if entry.kind == "group":
        return f"all {GROUP_NOUNS[entry.text]}"
    return entry.text + f" (in {entry.folder})" * bool(entry.folder)
