"""The tool with which plan mode hands its plan to the user."""

import re
import threading
from itertools import count

from pydantic import Field

from bob_tui.core.atomic import write_bytes
from bob_tui.core.errors import ToolError
from bob_tui.core.frozen import frozen
from bob_tui.core.memory.names import today
from bob_tui.core.redaction import redact
from bob_tui.core.tools.base import Arguments, Context, Outcome, Tool, acts

MOST_PLAN_CHARS = 100_000
_SLUG_CHARS = 50


@frozen
class SubmittedPlan(Outcome):
    """It ends the turn."""

    path: str = ""
    markdown: str = ""


class PlanSubmit(Arguments):
    title: str = Field(min_length=1, max_length=200)
    markdown: str = Field(min_length=1, max_length=MOST_PLAN_CHARS)

    def subject(self) -> str:
        return self.title


def plan_submit(arguments: PlanSubmit, context: Context, _: threading.Event) -> Outcome:
    title, markdown = " ".join(arguments.title.split()), arguments.markdown.strip()
    if not (title and markdown):
        raise ToolError("A plan needs a title and a text.")
    text = redact(markdown if markdown.startswith("# ") else f"# {title}\n\n{markdown}")
    slug = "-".join(re.findall(r"[^\W_]+", redact(title).lower()))[:_SLUG_CHARS].strip("-")
    folder, stem = context.memory.folder, f"plans/{today()}-{slug or 'plan'}"
    names = (f"{stem}{f'-{number}' * (number > 1)}.md" for number in count(1))
    with folder.writing(f"{stem}.md"):
        place = folder.place(next(name for name in names if not folder.stamp(name)))
        write_bytes(place.path, f"{text}\n".encode())
    told = f"Saved as {place.shown}, and shown to the user, who decides what comes next."
    return SubmittedPlan(told, "saved", path=place.shown, markdown=text)


TOOLS = (
    Tool(
        "plan_submit",
        "Plan",
        "planning",
        "Present your finished plan to the user. It ends your turn.",
        PlanSubmit,
        acts(plan_submit),
    ),
)
