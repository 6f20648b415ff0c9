"""Asks about web hosts while a call runs, as a redirect or a name lookup brings them up."""

from dataclasses import field

from bob_tui.core.frozen import frozen
from bob_tui.core.permissions.approvals import APPROVAL_IDS, Approvals
from bob_tui.core.permissions.policy import Visit, rule_on_visit
from bob_tui.core.state import Approval
from bob_tui.core.tools.base import Progress
from bob_tui.core.watchdog import Watchdog


class VisitRejected(Exception):
    pass


@frozen
class Visits:
    """Those of one call."""

    approvals: Approvals
    asker: str
    watchdog: Watchdog
    progress: Progress
    notes: list[str] = field(default_factory=list)

    async def permit(self, visit: Visit) -> None:
        ruling = rule_on_visit(visit)
        always_asks = ruling.verdict == "always asks"
        approval = Approval(
            next(APPROVAL_IDS),
            "Fetch from",
            visit.host,
            "web",
            ("once", "reject") if always_asks else ("once", "group", "reject"),
            reason=ruling.reason,
            always_asks=always_asks,
            asker=self.asker,
            sent=visit.url,
            host=f"{visit.host} at {visit.address}" if visit.address else visit.host,
        )
        if self.approvals.is_granted(approval):
            return
        self.progress("asking")
        with self.watchdog.paused():
            decision = await self.approvals.ask(approval)
        self.notes.append(decision.note)
        if decision.choice == "reject":
            raise VisitRejected
        self.progress("running")
