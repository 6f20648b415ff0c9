"""A session that is connected to a backlog, and a plan to give it."""

import pytest

PACKAGE = "bob_tui.core.integrations.backlog"
PLAN = {
    "title": "Checkout",
    "summary": "All that paying needs",
    "items": [
        {
            "title": "Payments",
            "type": "epic",
            "labels": ["shop", "needs design"],
            "children": [
                {
                    "title": "Pay by card",
                    "type": "story",
                    "description": "Visa first, then the café’s own 💳.",
                    "priority": "high",
                    "acceptance_criteria": ["A receipt is sent"],
                    "children": [{"title": "Store the token"}],
                },
            ],
        },
        {"title": "Totals are off", "type": "bug", "description": "By a cent", "labels": ["shop"]},
    ],
}
TITLES = ["Payments", "Pay by card", "Store the token", "Totals are off"]


class Work:
    """Each method has the model call one tool, approves it, and gives what the model was told."""

    def __init__(self, bob):
        self.bob = bob

    async def plan(self, *items):
        return await self.bob.use("preview_plan", **PLAN | ({"items": items} if items else {}))

    async def create(self, **arguments):
        return await self.bob.use("create_backlog_items", "once", **arguments)

    async def fetch(self, **arguments):
        return await self.bob.use("fetch_backlog_items", **arguments)

    async def numbers(self, **arguments):
        lines = (await self.fetch(**arguments)).splitlines()
        return [int(line.split()[0][1:]) for line in lines if line.startswith("#")]

    async def comment(self, id, body):
        return await self.bob.use("add_comment", "once", id=id, body=body)

    async def update(self, id, **arguments):
        return await self.bob.use("update_backlog_item", "once", id=id, **arguments)


@pytest.fixture
def work(bob, backlog, configure, monkeypatch):
    monkeypatch.setenv("BACKLOG_TOKEN", backlog.token)
    monkeypatch.setattr(f"{PACKAGE}.api.LEAST_WAIT_SECONDS", 0)
    monkeypatch.setattr(f"{PACKAGE}.creation.LOOKS_AFTER_SECONDS", (0, 0))
    configure(backlog.toml())
    return Work(bob)
