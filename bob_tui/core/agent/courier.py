"""Makes a backlog item of a finding, and keeps the item's link with it."""

import asyncio
import hashlib
import re

from bob_tui.core.configuration.connections import is_locked
from bob_tui.core.configuration.model_link import ModelLink
from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.findings.database import blob
from bob_tui.core.findings.keeper import Findings
from bob_tui.core.findings.quoting import place_of
from bob_tui.core.integrations.backlog.connections import (
    create_item,
    describe,
    pick_connection,
    preview_item,
)
from bob_tui.core.integrations.backlog.markup import with_fence_closed
from bob_tui.core.markdown_code import code_span
from bob_tui.core.plans import PlanItem
from bob_tui.core.review_queries import PreviewFinding, SendFinding
from bob_tui.core.reviews import BacklogLink, Finding, Handover, Parcel, Severity
from bob_tui.core.sanitise import one_line
from bob_tui.core.wording import abridged

NO_BACKLOG = "No backlog is set up yet. Add one in /settings, under planning.connections."
TEXT_CHARS = 20_000
"""Each of a finding's texts. GitHub takes 65,536 characters in all."""

_PRIORITIES: dict[Severity, str] = {"error": "high", "warning": "medium", "info": "low"}
_NAMED_CHARS = 60
_INDENTED = re.compile(r"\n[ \t]+\S")
_MARKDOWN = re.compile(r"```|~~~|^(?:[-*]|\d+\.) ", re.MULTILINE)


class Courier:
    def __init__(self, model: ModelLink, findings: Findings) -> None:
        self._model, self._findings = model, findings

    async def preview(self, request: PreviewFinding) -> Parcel:
        await self._model.reload()  # the file may have been edited by hand meanwhile
        settings = self._model.settings
        if not settings.planning.connections:
            raise UsageError(NO_BACKLOG)
        first = settings.planning.active_connection or settings.planning.connections[0].name
        connection = pick_connection(settings, request.connection or first)
        finding = await self._findings.finding(request.branch, request.id)
        item = await asyncio.to_thread(item_of, finding, request.branch)
        text = await asyncio.to_thread(preview_item, item, connection)
        return Parcel(
            *(request.branch, finding, item, text, connection.name, describe(connection)),
            tuple(each.name for each in settings.planning.connections),
            await asyncio.to_thread(is_locked, connection, self._model.access.secrets),
        )

    async def send(self, request: SendFinding) -> Handover:
        """The chat is told too, as whoever asked may have gone on to something else."""
        named = f'"{abridged(one_line(request.parcel.item.title), _NAMED_CHARS)}"'
        try:
            handover = Handover(await self._send(request.parcel, named))
        except BobError as error:
            handover = Handover(f"Sending {named} failed. {error}", has_failed=True)
        self._model.on_notice("warning" if handover.has_failed else "info", handover.words)
        return handover

    async def _send(self, parcel: Parcel, named: str) -> str:
        connection = pick_connection(self._model.settings, parcel.connection)
        if describe(connection) != parcel.place:
            raise UsageError(f'"{connection.name}" has changed meanwhile; send it again.')
        made = await create_item(connection, self._model.access, parcel.item)
        link = BacklogLink(made.id, made.url)
        words = f"{named} is {'now' if made.is_new else 'already'} {link.label}: {link.url}"
        try:
            await self._findings.link(parcel.branch, parcel.finding.id, link)
        except BobError as error:
            return f"{words} Its card cannot show that. {error}"
        return words


def item_of(finding: Finding, branch: str) -> PlanItem:
    """Its key follows from the id, which outlasts new wording, moves and fresh checkouts."""
    where = _code(place_of(finding)) + f" on {_code(branch)}" * bool(branch)
    parts = (
        _text(finding.detail),
        f"### Suggestion\n\n{_text(finding.suggestion)}" * bool(finding.suggestion.strip()),
        f"Found at {where} by BOB's {one_line(finding.agent)} reviewer.",
    )
    return PlanItem(
        hashlib.sha256(blob(f"finding\0{finding.id}")).hexdigest()[:20],
        finding.title,
        "task" if finding.severity == "info" else "bug",
        "\n\n".join(filter(None, parts)),
        _PRIORITIES[finding.severity],
    )


def _text(words: str) -> str:
    """A code block that is left open would swallow what follows it."""
    text = words.strip()
    text = text if len(text) <= TEXT_CHARS else f"{text[:TEXT_CHARS]}…"
    is_bare_code = _INDENTED.search(text) and not _MARKDOWN.search(text)
    return f"```\n{text}\n```" if is_bare_code else with_fence_closed(text)


def _code(name: str) -> str:
    """Or Markdown would turn __init__.py into a bold init."""
    return code_span(one_line(name))
