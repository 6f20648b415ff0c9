"""How a front end wants its session started."""

from pathlib import Path

from bob_tui.core.frozen import frozen
from bob_tui.core.state import Mode


@frozen
class SessionOptions:
    workspace: Path
    model: str = ""
    mode: Mode | None = None
    resume: str = ""
    trust: bool = False
    auto_approve: bool = False
    needs_profile: bool = False
    """Refuse to start without a model, instead of opening and explaining."""
    can_ask: bool = False
    """Someone is there to answer questions about the folder."""
    is_unattended: bool = False
    """Every approval will be rejected, so a change that reviewers dispute ends the turn."""
    built_in_commands: frozenset[str] = frozenset()
    """The front end's, which win over the user's own."""
    max_rounds: int | None = None
    max_cost: float | None = None
    team_id: str = ""
    instance: str = ""
