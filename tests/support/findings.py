"""A file with faults, and short ways for tests to look at a session's findings."""

from bob_tui.core.review_queries import ListFindings, MarkFinding
from tests.support.reviewing import run_review

APP = """\
def find(db, name):
    return db.execute("SELECT " + name)  # FAULT SQL built from input


def share(total, people):
    return total / people  # FAULT Division by zero
"""
SQL, ZERO = "SQL built from input", "Division by zero"


async def review(bob, *mode, **more):
    result, report = await run_review(bob, *mode, **more)
    assert result.ending == "completed", result.problem
    await inbox(bob)  # or the look that follows a turn could meet a file that is half written
    return report


async def inbox(bob, branch=None):
    return await bob.ask(ListFindings(branch))


async def states(bob, branch=None):
    return {each.title: each.status for each in (await inbox(bob, branch)).findings}


async def titled(bob, title, branch=None):
    return next(each for each in (await inbox(bob, branch)).findings if each.title == title)


async def mark(bob, title, status, reason=""):
    branch, finding = (await inbox(bob)).branch, await titled(bob, title)
    await bob.ask(MarkFinding(branch, finding.id, status, reason))
