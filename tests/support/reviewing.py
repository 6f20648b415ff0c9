"""A scripted reviewer that reads its batch, and reports each line that is marked as a fault."""

import json
import re

from bob_tui.core import commands
from bob_tui.core.review_queries import GetReviewReport
from bob_tui.core.reviews import ReviewRequest
from tests.support.model import Reply, delta, ending

ONE_REVIEWER = "".join(
    f'[[controlAgents.profiles]]\nname = "{name}"\nenabled = false\n'
    for name in ("Security", "Architecture")
)
_FENCED = re.compile(r"^BEGIN (\w+) ([^\n]*)\n(.*?)\nEND \1$", re.MULTILINE | re.DOTALL)
_FAULT = re.compile(r"^\+?(\d+)\| .*FAULT (.*)$", re.MULTILINE)


def question_in(request):
    return next(message["content"] for message in request["messages"] if message["role"] == "user")


def files_in(request):
    """All that is fenced, by its title."""
    return {title: body for _, title, body in _FENCED.findall(question_in(request))}


def reports(*findings):
    return Reply([delta(content=json.dumps({"findings": findings})), *ending()])


def finds_faults(request):
    return reports(
        *(
            {"severity": "error", "file": path, "line": int(line), "title": title}
            for path, rows in files_in(request).items()
            for line, title in _FAULT.findall(rows)
        )
    )


async def run_review(bob, mode="all", **more):
    """How it ended, and its report."""
    if bob.client is None:
        await bob.start()
    bob.send(commands.StartReview(ReviewRequest(mode, **more)))
    return await bob.finish(), await bob.ask(GetReviewReport())
