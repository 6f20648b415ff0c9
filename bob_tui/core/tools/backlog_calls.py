"""What the backlog tools do. A write's text is fixed before it is approved."""

import asyncio
import re
from collections.abc import Awaitable, Callable

from bob_tui.core.errors import ToolError
from bob_tui.core.integrations.backlog import drafts, markup, operations, reports
from bob_tui.core.integrations.backlog.connections import (
    connect,
    describe,
    pick_connection,
    sole_writer,
)
from bob_tui.core.integrations.backlog.creation import Entry, create_all
from bob_tui.core.integrations.backlog.items import (
    Change,
    Filter,
    Host,
    Item,
    OutcomeUnknown,
    label_note,
)
from bob_tui.core.plans import walk
from bob_tui.core.settings.model import BacklogConnection
from bob_tui.core.state import ToolStatus
from bob_tui.core.tools.backlog import Fetch, NewComment, OnBacklog, Update
from bob_tui.core.tools.base import Context, Outcome, Proposal
from bob_tui.core.wording import count

MOST_ITEMS = 500

_ONE_ITEM = re.compile(r"#([0-9]{1,9})")


def create(arguments: OnBacklog, context: Context) -> Proposal:
    connection = pick_connection(context.settings, arguments.connection)
    if not (plan := context.plans.current):
        raise ToolError("There is no plan; call preview_plan first.")
    plan = context.plans.for_sending(plan)
    kind, place, by_key = connection.provider_type, describe(connection), dict[str, Entry]()
    for item, above in walk(plan.items):
        parent = by_key[above[-1].key] if above else None
        by_key[item.key] = Entry(drafts.draft_of(item, kind), parent)
    entries = list(by_key.values())

    async def apply() -> Outcome:
        host = await connect(connection, context.access, context.show_output)
        context.plans.note_sent(plan)
        status: ToolStatus
        try:
            async with sole_writer(connection):
                await create_all(host, entries, context.show_output)
            status = "success" if all(entry.item for entry in entries) else "error"
        except asyncio.CancelledError:  # what was made stays made, and must be told
            status = "interrupted"
        told, links = reports.creation_report(entries, place), reports.first_lines(entries)
        return Outcome(told, reports.tally(entries), status, shown=links)

    shown = [
        drafts.show_draft(e.draft, kind, e.parent.draft.title if e.parent else "") for e in entries
    ]
    titles = [f"{'  ' * len(above)}- {item.title}" for item, above in walk(plan.items)]
    head = ["Items that are there already are not sent again.", *titles * (len(titles) > 1)]
    sent = "\n\n".join(("\n".join(head), *shown))
    return Proposal(apply, subject=f"{count(len(entries), 'item')} in {place}", sent=sent)


def fetch(arguments: Fetch, context: Context) -> Proposal:
    connection = pick_connection(context.settings, arguments.connection)
    kind, query = connection.provider_type, drafts.line_of(arguments.query)
    state = drafts.state_of(arguments.state.strip() or "open", kind, "all")
    words = tuple(query.replace('"', " ").split())
    wanted = Filter(state, drafts.labels_of(arguments.labels, kind), words)

    async def apply() -> Outcome:
        host = await connect(connection, context.access, context.show_output)
        chars = context.result_chars
        if number := _ONE_ITEM.fullmatch(query):
            item = await operations.require(host, int(number[1]))
            comments = await host.comments(item)
            text = await asyncio.to_thread(reports.whole, item, comments, chars)
            return Outcome(text, count(len(comments), "comment"))
        items, has_more = await operations.find(host, wanted, min(arguments.limit, MOST_ITEMS))
        text, shown = reports.listing(items, has_more, describe(connection), chars)
        return Outcome(text, count(shown, "item"))

    return Proposal(apply)


def comment(arguments: NewComment, context: Context) -> Proposal:
    connection = pick_connection(context.settings, arguments.connection)
    if not (body := drafts.body_of(arguments.body, connection.provider_type)):
        raise ToolError("The comment is empty; give its text in body.")
    text = markup.text_of(body) if connection.provider_type == "azureDevOps" else body

    async def write(host: Host, item: Item) -> Outcome:
        if await operations.comment_once(host, item, body, text):
            return Outcome(f"Commented on #{item.id} {item.url}", "added")
        return Outcome(
            f"That is already the last comment on #{item.id} {item.url}", "already there"
        )

    return _on_item(arguments.id, connection, context, write, body)


def update(arguments: Update, context: Context) -> Proposal:
    connection = pick_connection(context.settings, arguments.connection)
    kind, text, labels = connection.provider_type, arguments.description, arguments.labels
    change = Change(
        drafts.title_of(arguments.title or "") or None,
        None if text is None else drafts.body_of(text, kind, "The description"),
        drafts.state_of(arguments.state, kind) if arguments.state else None,
        None if labels is None else drafts.labels_of(labels, kind),
    )
    if change == Change():
        raise ToolError("Nothing would change; give a title, description, state or labels.")

    async def write(host: Host, item: Item) -> Outcome:
        item = await host.update(item, change)
        told = f"Now: {reports.headline(item)}\n{label_note(item, change.labels or ())}"
        return Outcome(told.strip(), "updated")

    return _on_item(arguments.id, connection, context, write, drafts.show_change(change))


def _on_item(
    number: int,
    connection: BacklogConnection,
    context: Context,
    write: Callable[[Host, Item], Awaitable[Outcome]],
    sent: str,
) -> Proposal:
    doubt = f'The write may have happened. Look with fetch_backlog_items, query "#{number}".'

    async def apply() -> Outcome:
        host = await connect(connection, context.access, context.show_output)
        async with sole_writer(connection):
            item = await operations.require(host, number)
            try:
                return await write(host, item)
            except OutcomeUnknown as error:
                return Outcome(f"Error: {error} {doubt}", "outcome unknown", "error")
            except asyncio.CancelledError:
                return Outcome(f"Interrupted. {doubt}", "outcome unknown", "interrupted")

    return Proposal(apply, subject=f"#{number} in {describe(connection)}", sent=sent)
