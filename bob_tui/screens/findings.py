"""The findings, full screen: their cards, and the code of the chosen one."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.widgets import Static

from bob_tui.core import review_queries as queries
from bob_tui.core.bus import Client
from bob_tui.core.commands import StartReview
from bob_tui.core.errors import BobError
from bob_tui.core.events import FileOpened
from bob_tui.core.reviews import (
    SEVERITIES,
    Finding,
    FindingCode,
    FindingStatus,
    Handover,
    Inbox,
    ReviewRequest,
)
from bob_tui.screens import finding_filters
from bob_tui.screens.base import KeyboardScreen
from bob_tui.screens.branch_diff import BranchDiffScreen
from bob_tui.screens.finding_filters import Filters, next_of
from bob_tui.screens.mirror import Mirror
from bob_tui.screens.reader import FileViewer
from bob_tui.screens.sending import offer_to_backlog
from bob_tui.widgets import inbox_text
from bob_tui.widgets.bars import Bar, hint_gap, key_hints, screen_title
from bob_tui.widgets.cards import Cards
from bob_tui.widgets.code_view import CodeView
from bob_tui.widgets.diff_view import SIDE_BY_SIDE_COLUMNS
from bob_tui.widgets.editor import Editor, Input, is_text, key_of
from bob_tui.widgets.grace import Grace
from bob_tui.widgets.render.layout import shorten, spread
from bob_tui.widgets.throttle import Throttle

_CODE_SECONDS = 0.1
_RELOAD_SECONDS = 0.5


async def open_findings(screen: KeyboardScreen, client: Client, start: str = "") -> None:
    """`start` is the id of the card to choose."""
    revision = screen.mirror.findings.revision
    inbox = await client.query(queries.ListFindings())
    findings = FindingsScreen(client, screen.mirror, inbox, revision)
    await screen.app.push_screen(findings)
    if wanted := next((finding for finding in inbox.findings if finding.id == start), None):
        findings.cards.find(wanted)
    with suppress(BobError):  # no review has ended in this chat
        report = await client.query(queries.GetReviewReport())
        if report.failures or report.was_interrupted:
            findings.tell(inbox_text.outcome(report))


class FindingsScreen(KeyboardScreen):
    """Keys that cost money or close a finding count only after a moment, so typing does neither."""

    closing_action = "findings"

    def __init__(self, client: Client, mirror: Mirror, inbox: Inbox, revision: int) -> None:
        super().__init__()
        self.mirror, self._client = mirror, client
        self.cards, self.code = Cards(self._cards_shown), CodeView()
        self.grace = Grace(self, self._show_bars)
        # Colouring each file that a held key passes would make the cards stutter.
        self.fetching = Throttle(self._fetch_code, _CODE_SECONDS, awaits_calm=True)
        self.reloading = Throttle(self._reload, _RELOAD_SECONDS)
        self._inbox, self._revision, self._filters = inbox, revision, Filters()
        self._branch: str | None = None
        """None follows the branch in view."""
        self._first_branch = inbox.branch
        self._reviewers: list[str] = []
        self._own_changes = self._under_way = 0
        self._code_is_for: Finding | None = None
        self._dismissing: Finding | None = None
        self._is_reviewing = self._awaits_report = self._was_covered = False
        self._heading = self._news = Text()
        self._title, self._filter_bar, self._code_title = Bar(), Bar("filters"), Bar()
        self._code_pane = Vertical(self._code_title, self.code, id="code")
        self._reason = Editor("Why? You can leave this empty.")
        self._remark, self._upper_keys, self._lower_keys = Static(), Bar(), Bar()

    def compose(self) -> ComposeResult:
        yield from (self._title, self._filter_bar, Container(self.cards, self._code_pane))
        yield from (self._reason, self._remark, self._upper_keys, self._lower_keys)

    def on_mount(self) -> None:
        self._reason.display = self._remark.display = False
        self.on_resize()
        self.fetching.start(self)
        self.reloading.start(self)
        self._list(self._inbox)
        self.follow(self.mirror)
        self.grace.start()

    def on_resize(self) -> None:
        self.set_class(self.app.size.width >= SIDE_BY_SIDE_COLUMNS, "wide")
        self._show_bars()

    def on_screen_resume(self) -> None:
        if self._was_covered:  # the user may have edited a file
            self.reloading.ask()

    def follow(self, mirror: Mirror) -> None:
        self.mirror, was_reviewing = mirror, self._is_reviewing
        self._is_reviewing = mirror.review is not None
        self._awaits_report |= was_reviewing and not self._is_reviewing
        if mirror.findings.revision != self._revision or was_reviewing != self._is_reviewing:
            self._revision = mirror.findings.revision
            self.reloading.ask()
        self._show_bars()

    async def take_input(self, event: Input) -> None:
        key = key_of(event)
        self.tell(Text())
        try:
            if self._dismissing:
                await self._take_reason(self._dismissing, event)
            elif key == "ctrl+c" and self.get_selected_text():
                await self.copy_selection()
            elif self.is_closed_by(key):
                await self.app.pop_screen()
            elif self.cards.take_key(key) or await self._look(key) or await self._act(key):
                pass
            elif is_text(event):
                self.grace.start()
        except BobError as error:
            self.tell(inbox_text.problem(str(error)))

    async def _look(self, key: str) -> bool:
        inbox, finding = self._inbox, self.cards.chosen
        if key in finding_filters.KEYS:
            self._filters = self._filters.after_key(key, inbox.findings)
            self._list(inbox)
        elif key == "b":
            branch = next_of(self._branches(), inbox.branch)
            other = await self._client.query(queries.ListFindings(branch))
            self._branch, self._own_changes = branch, self._own_changes + 1
            self._list(other)
        elif key == "v" and inbox.has_diff:
            files = await self._client.query(queries.ListBranchFiles(inbox.branch))
            await self._open(BranchDiffScreen(self._client, files, inbox, finding, self.cards.find))
        elif key == "enter" and finding:
            code = await self._client.query(queries.GetFindingCode(inbox.branch, finding.id))
            if code.problem:
                raise BobError(code.problem)
            opened = FileOpened(finding.file, code.text, code.line or 0)
            workspace = self.mirror.status.workspace if inbox.is_checked_out else None
            await self._open(FileViewer(opened, workspace))
        elif key == inbox_text.BACKLOG_KEY and finding:
            request = queries.PreviewFinding(inbox.branch, finding.id)
            await offer_to_backlog(self, self._client, request, self._show_sending)
        else:
            return False
        return True

    def _show_sending(self, handover: Handover | None) -> None:
        self._under_way += -1 if handover else 1
        if not self.is_attached:
            return
        if handover:
            self.tell(inbox_text.handed_over(handover))
            self.reloading.ask()  # the summary tells only of the branch in view
        self._show_bars()

    async def _act(self, key: str) -> bool:
        finding = self.cards.chosen
        if finding is None or key not in dict(inbox_text.actions(self._inbox, finding)):
            return False
        if key == "d":
            self._ask_reason(finding)
        elif not self.grace.is_over:
            self.grace.start()
        elif key == "m":
            await self._mark(finding, "fixed" if finding.status == "open" else "open")
        elif key == "f":
            await self._client.query(queries.FixFinding(self._inbox.branch, finding.id))
            await self.app.pop_screen()
        else:
            await self._review_again(finding.file)
        return True

    async def _review_again(self, path: str) -> None:
        if self.mirror.status.busy:
            raise BobError("BOB is busy. Review the file when it has finished.")
        request = ReviewRequest("all", (path,))
        await self._client.query(queries.SizeReview(request))  # a refusal would go to the chat
        self._client.send(StartReview(request))

    def _ask_reason(self, finding: Finding | None) -> None:
        self._dismissing, self._reason.display = finding, bool(finding)
        if finding:
            self._reason.border_title = inbox_text.dismissal(finding)
            self._reason.text = finding.reason
            self._reason.select_all()
        self.set_focus(self._reason if finding else None)
        self._show_bars()

    async def _take_reason(self, finding: Finding, event: Input) -> None:
        key = key_of(event)
        if key in ("escape", "ctrl+c"):
            self._ask_reason(None)
        elif not await self._reason.take_input(event) and key == "enter":
            await self._mark(finding, "dismissed", self._reason.text.strip())
            self._ask_reason(None)

    async def _mark(self, finding: Finding, status: FindingStatus, reason: str = "") -> None:
        """The list changes at once, as asking for all of it again can take a while."""
        await self._client.query(
            queries.MarkFinding(self._inbox.branch, finding.id, status, reason)
        )
        self._own_changes += 1
        findings = tuple(
            replace(each, status=status, reason=reason) if each.id == finding.id else each
            for each in self._inbox.findings
        )
        self._list(replace(self._inbox, findings=findings))
        self.tell(inbox_text.marked(finding, status))

    async def _open(self, screen: KeyboardScreen) -> None:
        self._was_covered = True
        await self.app.push_screen(screen)
        screen.follow(self.mirror)

    async def _reload(self) -> None:
        own_changes = self._own_changes
        try:
            inbox = await self._client.query(queries.ListFindings(self._branch))
            if own_changes != self._own_changes:  # the reply may be older than what is shown
                self.reloading.ask()
                return
            self._list(inbox)
            if self._awaits_report:
                self._awaits_report = False
                self.tell(inbox_text.outcome(await self._client.query(queries.GetReviewReport())))
        except BobError as error:
            self.tell(inbox_text.problem(str(error)))

    async def _fetch_code(self) -> None:
        if finding := self.cards.chosen:
            try:
                code = await self._client.query(
                    queries.GetFindingCode(self._inbox.branch, finding.id)
                )
            except BobError as error:
                code = FindingCode("", None, str(error))
            self.code.show(finding.file, code)
            self._code_title.show(partial(inbox_text.code_title, replace(finding, line=code.line)))

    def _list(self, inbox: Inbox) -> None:
        # The reviewer with the worst news comes first, and keeps that place while it is dealt with.
        worst_first = (finding.agent for finding in sorted(inbox.findings, key=_urgency))
        self._reviewers = list(dict.fromkeys((*self._reviewers, *worst_first)))
        findings = sorted(inbox.findings, key=lambda each: self._reviewers.index(each.agent))
        self._inbox = replace(inbox, findings=tuple(findings))
        self._heading, listed = inbox_text.heading(inbox), self._filters.apply(findings)
        self.cards.offer(listed, self._filters.why_none(inbox, is_reviewing=self._is_reviewing))
        self._code_pane.display = bool(listed)
        self.fetching.ask()
        self._show_bars()

    def _branches(self) -> list[str]:
        return sorted({self._first_branch, self._inbox.branch, *self._inbox.branches})

    def _cards_shown(self) -> None:
        if self.cards.chosen != self._code_is_for:
            self._code_is_for = self.cards.chosen
            self.fetching.ask()
        self._show_bars()

    def tell(self, news: Text) -> None:
        if news != self._news:
            self._news, self._remark.display = news, bool(news)
            self._remark.update(news)

    def _show_bars(self) -> None:
        cards, gap = self.cards, hint_gap(self.app.size.width)
        self._title.show(partial(screen_title, self._heading, bool(self.mirror.approvals)))
        self._filter_bar.show(self._filters.line)
        moves = [("↑ ↓", f"{cards.index + 1:,} of {len(cards.findings):,}")] * bool(cards.findings)
        moves += [("PgDn", "read on")] * cards.is_cut_below
        moves += [("b", "branch")] * (len(self._branches()) > 1)
        moves += [("v", "diff")] * self._inbox.has_diff
        moves += [inbox_text.BACKLOG_HINT] * bool(cards.chosen)
        upper = key_hints(*moves, ("Esc", "close"), gap=gap)
        actions = inbox_text.actions(self._inbox, cards.chosen) if cards.chosen else []
        lower = key_hints(*actions, enabled=self.grace.is_over, gap=gap)
        if self._dismissing:
            upper, lower = Text(), key_hints(("Enter", "dismiss"), ("Esc", "cancel"))
        progress = inbox_text.progress(self.mirror.review, is_sending=bool(self._under_way))
        self._upper_keys.show(partial(spread, upper, progress))
        self._lower_keys.show(partial(shorten, lower))


def _urgency(finding: Finding) -> tuple[bool, int]:
    return finding.status != "open", SEVERITIES.index(finding.severity)
