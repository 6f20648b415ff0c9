"""The questions that come unasked: about the folder, and about a plan."""

from bob_tui.cli.lines import mcp
from bob_tui.cli.lines.talk import NoAnswer, Talk
from bob_tui.core import commands, queries
from bob_tui.core.mcp_queries import ListMcpServers
from bob_tui.core.wording import listed

_TRUST = (
    "In a trusted folder, auto-approve works, and the folder's own settings and instructions "
    "count. Otherwise BOB still reads it and proposes changes."
)


async def settle_folder(talk: Talk) -> None:
    question = talk.status.question

    async def confirm(text: str) -> bool:
        return await talk.confirm(
            text, is_guarded=True, stands=lambda: talk.status.question == question
        )

    known = await talk.client.query(queries.ListPermissions())
    try:
        if question == "trust":
            talk.out.say(_TRUST)
            if known.ignored:
                talk.out.say(f"It has: {talk.out.exact(listed(known.ignored, 8))}.")
            is_trusted = await confirm(f"Trust {talk.out.exact(talk.status.workspace)}?")
            await talk.send_and_wait(commands.SetTrust(is_trusted))
        elif question == "servers":
            for server in (await talk.client.query(ListMcpServers())).unconfirmed:
                await mcp.confirm(talk, server, lambda: talk.status.question == question)
        else:
            talk.out.say(".bob/config.toml would allow, without asking, what starts with:")
            talk.out.say(*(f"  {talk.out.exact(command)}" for command in known.unconfirmed))
            allowed = await confirm("Allow these commands?")
            await talk.client.query(queries.ConfirmCommands(known.unconfirmed, allowed))
    except NoAnswer:
        if talk.status.question == question:
            talk.out.say("BOB will ask again at the next start.")
            talk.client.send(commands.PostponeQuestion())


async def offer_plan(talk: Talk) -> None:
    plan = talk.status.plan
    try:
        carry_out = await talk.confirm(
            "Carry the plan out in agent mode?",
            is_guarded=True,
            stands=lambda: talk.status.plan == plan,
        )
    except NoAnswer:
        carry_out = False
    if talk.status.plan == plan:
        talk.client.send(commands.AnswerPlan(carry_out))
        talk.out.say(*["Staying in plan mode."] * (not carry_out))
