"""Starting a review, and reading, fixing, dismissing and sending on its findings."""

from bob_tui.cli.lines.models import unlock
from bob_tui.cli.lines.talk import Talk, first_word, numbered
from bob_tui.cli.reports.outline import place_of, title_of
from bob_tui.core import review_queries as queries
from bob_tui.core.commands import StartReview
from bob_tui.core.errors import STILL_WORKING, BobError
from bob_tui.core.lines import split_lines, without_ending
from bob_tui.core.reviews import SEVERITIES, Finding
from bob_tui.core.wording import count, token_figure

USAGE = "[all | NUMBER | fix|dismiss|reopen NUMBER [reason] | backlog NUMBER [connection]]"
_LINES_AROUND = 2


async def review(talk: Talk, words: str) -> None:
    if talk.status.busy:
        raise BobError(STILL_WORKING)
    size = await talk.client.query(queries.SizeReview(words))
    if not size.files:
        advice = " /review all reads every file." * (not words)
        raise BobError(f"Nothing to review in {size.subject}.{advice}")
    if size.is_large:
        cost = "not known" if size.cost is None else f"about ${size.cost:,.2f}"
        talk.out.say(
            f"That is {count(size.files, 'file')}, at least {count(size.requests, 'request')} "
            f"and about {token_figure(size.tokens)} tokens. The cost is {cost}."
        )
        if not await talk.confirm("Start the review?"):
            return
    await talk.send_and_wait(StartReview(size.request))


async def findings(talk: Talk, argument: str) -> None:
    inbox = await talk.client.query(queries.ListFindings())
    # Whatever their status, so that a number stays the same after a fix or a dismissal.
    found = sorted(inbox.findings, key=lambda f: (SEVERITIES.index(f.severity), f.file, f.id))
    verb, rest = first_word(argument)
    if not found:
        raise BobError("There are no findings. /review looks for faults.")
    if verb in ("", "all"):
        shown = [(n, each) for n, each in enumerate(found, 1) if verb or each.status == "open"]
        for number, finding in shown:
            talk.out.say(f"{number}. {_headline(talk, finding)}")
        talk.out.say(f"{sum(each.status == 'open' for each in found)} of {len(found)} are open.")
        talk.out.say(f"For more: /findings {USAGE}")
    elif verb in ("fix", "dismiss", "reopen"):
        which, reason = first_word(rest)
        finding = numbered(found, which)
        if verb == "fix":
            await talk.client.query(queries.FixFinding(inbox.branch, finding.id))
            return
        is_open = verb == "reopen"
        await talk.client.query(
            queries.MarkFinding(
                inbox.branch, finding.id, "open" if is_open else "dismissed", reason
            )
        )
        talk.out.quote("Reopened:" if is_open else "Dismissed:", title_of(finding))
    elif verb == "backlog":
        which, connection = first_word(rest)
        await _send(
            talk, queries.PreviewFinding(inbox.branch, numbered(found, which).id, connection)
        )
    else:
        await _tell_finding(talk, inbox.branch, numbered(found, argument))


async def _send(talk: Talk, request: queries.PreviewFinding) -> None:
    parcel = await talk.client.query(request)
    talk.out.quote("Backlog:", parcel.place)
    talk.out.quote("Item:", parcel.text)
    if link := parcel.finding.link:
        talk.out.quote("No backlog gets it twice. It was sent before, as", link.url)
    if await talk.confirm("Send it?"):
        if parcel.is_locked:
            await unlock(talk)
        await talk.client.query(queries.SendFinding(parcel))


def _headline(talk: Talk, finding: Finding) -> str:
    facts = [finding.agent, *[finding.status] * (finding.status != "open")]
    facts += ["the file has changed since"] * finding.is_stale
    facts += [f"in the backlog as {finding.link.label}"] if finding.link else []
    place = f"{finding.severity.title()} in {place_of(finding)}"
    return talk.out.exact(f"{place}: {title_of(finding)} ({', '.join(facts)})")


async def _tell_finding(talk: Talk, branch: str, finding: Finding) -> None:
    talk.out.say(_headline(talk, finding))
    parts = {
        "Detail:": finding.detail,
        "Suggestion:": finding.suggestion,
        "Reason:": finding.reason,
        "Backlog:": finding.link.url if finding.link else "",
    }
    for heading, text in parts.items():
        if text:
            talk.out.quote(heading, text)
    code = await talk.client.query(queries.GetFindingCode(branch, finding.id))
    if code.line:
        start = max(code.line - _LINES_AROUND, 1)
        for number, line in enumerate(
            split_lines(code.text)[start - 1 : code.line + _LINES_AROUND], start
        ):
            talk.out.say(f"  {number}: {talk.out.exact(without_ending(line))}")
