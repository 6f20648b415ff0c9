"""`bob review`: one workspace review for a script or a pull request, as a client of the bus."""

import asyncio
from contextlib import aclosing
from dataclasses import replace

from bob_tui.cli import console, event_loop
from bob_tui.cli.progress import ProgressLine
from bob_tui.cli.reports import write_report
from bob_tui.cli.run import startup_warnings
from bob_tui.cli.secret import unlock_for_session
from bob_tui.core import events
from bob_tui.core.agent.startup import open_session
from bob_tui.core.bus import Client
from bob_tui.core.commands import Interrupt, StartReview
from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.errors import UsageError
from bob_tui.core.options import SessionOptions
from bob_tui.core.review_queries import GetReviewReport, SizeReview
from bob_tui.core.reviews import (
    SEVERITIES,
    ReviewProgress,
    ReviewReport,
    ReviewRequest,
    ReviewSize,
    Severity,
)
from bob_tui.core.settings.folders import Folders
from bob_tui.core.state import NoticeEntry, ToolEntry, TurnResult
from bob_tui.core.wording import count, token_figure


def review(
    options: SessionOptions, request: ReviewRequest, format_name: str, fail_on: Severity | None
) -> int:
    secrets = SecretStore(Folders.locate())
    unlock_for_session(secrets, options, for_review=True)
    result, report = event_loop.run(_review(options, secrets, request))
    if report:
        print(write_report(format_name, report, options.workspace))
        if report.dropped:
            findings = count(report.dropped, "finding")
            console.say(f"Dropped {findings} that named no file of this review or no fault.")
    if not report or result.ending != "completed":
        return console.EXIT_CODES[result.ending]
    failing = SEVERITIES[: SEVERITIES.index(fail_on) + 1] if fail_on else ()
    if found := sum(f.status == "open" and f.severity in failing for f in report.findings):
        are = count(found, "open finding is", "open findings are")
        console.say(f"{are} at or above --fail-on {fail_on}.")
        return console.FOUND
    return console.DONE


async def _review(
    options: SessionOptions, secrets: SecretStore, request: ReviewRequest
) -> tuple[TurnResult, ReviewReport | None]:
    async with open_session(options, secrets) as client:
        with ProgressLine() as line:
            result, subject = await event_loop.unless_crashed(_follow(client, request, line))
        if result.ending == "misconfigured":
            return result, None
        try:
            report = await client.query(GetReviewReport())
        except UsageError:  # it ended before the first batch
            report = ReviewReport("")
    # However it broke off, the report must not pass for a whole one.
    failures = report.failures or (result.problem,) * (result.ending in ("failed", "limit"))
    report = replace(report, subject=report.subject or subject, failures=failures)
    return result, replace(report, was_interrupted=result.ending == "interrupted")


async def _follow(
    client: Client, request: ReviewRequest, line: ProgressLine
) -> tuple[TurnResult, str]:
    """How it ended, and its subject."""
    async with aclosing(client.subscribe()) as stream:
        opening = await anext(stream)
        assert isinstance(opening, events.Snapshot)
        for warning in startup_warnings(opening):
            line.say(warning)
        line.show("Reading the files…")
        sizing = asyncio.ensure_future(client.query(SizeReview(request)))
        event_loop.on_stop_signals(sizing.cancel)
        await asyncio.wait([sizing])
        if sizing.cancelled():
            line.say("Interrupted.")
            return TurnResult("interrupted"), "the workspace"
        size, waits = sizing.result(), set[str]()
        client.send(StartReview(size.request))
        event_loop.on_stop_signals(lambda: client.send(Interrupt()))
        if size.is_large:
            line.say(_size_words(size))
        while True:
            match await anext(stream):
                case events.ReviewProgressed(ReviewProgress(total=total) as progress) if total:
                    line.show(_progress_words(progress))
                case events.ToolProgressed(ToolEntry(tail=wait)) if wait and wait not in waits:
                    waits.add(wait)
                    line.say(wait)
                case events.EntryAdded(NoticeEntry(_, "warning" | "error", text)):
                    line.say(text)
                case events.TurnEnded(result):
                    return result, size.subject
                case events.Snapshot(last_turn=TurnResult() as result):
                    if result.problem:
                        line.say(result.problem)
                    return result, size.subject


def _size_words(size: ReviewSize) -> str:
    unchanged = f" ({size.unchanged:,} unchanged, and not sent again)" * bool(size.unchanged)
    cost = "" if size.cost is None else f", ${size.cost:,.2f}"
    return (
        f"Reviewing {count(size.files, 'file')}{unchanged} with "
        f"{count(len(size.reviewers), 'reviewer')}: about {count(size.requests, 'request')}, "
        f"{token_figure(size.tokens)} tokens{cost}. Ctrl+C stops, and keeps what was found."
    )


def _progress_words(progress: ReviewProgress) -> str:
    parts = [f"Reviewing: {progress.done:,}/{progress.total:,} checks"]
    parts += [count(progress.found, "finding")] * bool(progress.found)
    if progress.failed_batches:
        parts.append(count(progress.failed_batches, "failed batch", "failed batches"))
    return ", ".join(parts)
