"""What asks, what is offered, and what is refused before anything is sent."""

import pytest

from bob_tui.core import commands, events
from tests.support.backlog_github import FakeGitHub
from tests.support.changes import undo
from tests.support.model import call, says
from tests.support.waiting import until

WRITES = {"create_backlog_items", "add_comment", "update_backlog_item"}


async def test_an_approval_names_the_place_and_a_rejection_sends_nothing(work, backlog, bob):
    await work.plan({"title": "Epic", "children": [{"title": "Part", "description": "Title: x"}]})
    assert "rejected" in await bob.use("create_backlog_items", "reject")
    await bob.use("add_comment", "reject", id=4, body="Done, see <b>")
    await bob.use("update_backlog_item", "reject", id=4, state="Done", labels=[], description="")

    created, comment, update = (event.approval for event in bob.all(events.ApprovalRequested))
    place = f"GitHub acme/shop at 127.0.0.1:{backlog.server_port}"
    assert (created.subject, comment.subject) == (f"2 items in {place}", f"#4 in {place}")
    assert "Title: Part\nParent: Epic\n\n  Title: x\n" in created.sent
    assert comment.sent == "Done, see &lt;b>"
    assert update.sent == "State: closed\nLabels, in place of all: (none)\nDescription: removed"
    assert backlog.requests == []


async def test_plan_mode_reads_and_does_not_write(work, backlog, bob, model):
    backlog.add("One")
    await bob.start(mode="plan")
    await work.plan()
    assert await work.numbers() == [1]
    assert not WRITES & set(model.offered())
    assert "not available in plan mode" in await bob.use("create_backlog_items")
    assert backlog.writes == []


async def test_without_a_connection_only_plans_are_offered(bob, model):
    assert "No backlog is connected" in await bob.use("fetch_backlog_items")
    assert "preview_plan" in model.offered() and not WRITES & set(model.offered())


async def test_a_call_can_name_another_connection(work, backlog, configure):
    with FakeGitHub() as other:
        active = '[planning]\nactiveConnection = "Work"\n'
        configure(active + backlog.toml() + other.toml(name="Side"))
        await work.plan({"title": "One"})
        await work.create(connection="side")
        assert (backlog.titles(), other.titles()) == ([], ["One"])


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("create_backlog_items", {}, "call preview_plan first"),
        ("add_comment", {"id": 1, "body": " \n"}, "The comment is empty"),
        ("add_comment", {"id": "1/../2", "body": "x"}, "id: Input should be a valid integer"),
        ("add_comment", {"id": 1, "body": "x" * 70_000}, "over the limit of 65,000"),
        ("update_backlog_item", {"id": 1}, "Nothing would change"),
        ("update_backlog_item", {"id": 1, "state": "Active"}, "use one of: open, closed."),
        ("fetch_backlog_items", {"limit": 0}, "greater than or equal to 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_bad_arguments_neither_ask_nor_send(work, backlog, bob, tool, arguments, cause):
    assert cause in await bob.use(tool, **arguments)
    assert backlog.requests == []


async def test_a_key_in_the_text_is_not_sent(work, backlog):
    backlog.add("One")
    await work.fetch()
    await work.comment(1, f"The token is {backlog.token}")
    assert backlog.items()[0].comments == ["The token is [key]"]


async def test_an_interrupted_write_is_in_doubt_and_is_not_doubled(work, backlog, bob, model):
    backlog.hold(lambda request: request.creates)
    await work.plan({"title": "One"})
    model.script(says(call("create_backlog_items")))
    await bob.submit()
    bob.send(commands.ResolveApproval((await bob.approval()).id, "once"))
    await until(backlog.items)
    bob.send(commands.Interrupt())
    assert "One: unknown" in (await bob.next(events.ToolFinished)).output
    await bob.finish()

    await bob.start(resume="latest")
    assert "1 already there" in await work.create()


def branch(title, description):
    return {"title": title, "children": [{"title": "Add tests", "description": description}]}


async def test_a_plan_renamed_before_it_was_sent_is_known_in_another_chat(bob, work):
    await bob.use("preview_plan", title="Draft", items=["One"])
    await bob.use("update_plan", title="Final", items=["One"])
    await work.create()
    await bob.start()
    await bob.use("preview_plan", title="Final", items=["One"])
    assert "1 already there" in await work.create()


async def test_what_any_version_has_sent_is_known_and_nothing_else(bob, work):
    cart, wishlist = branch("Cart page", "For the cart"), branch("Wishlist", "For wishes")
    await bob.use("preview_plan", title="Cart", items=[cart])
    await work.create()
    await bob.use("update_plan", title="Shop", items=[wishlist])
    assert ": 2 created." in await work.create()
    await bob.start(resume="latest")
    await bob.use("update_plan", title="All", items=[cart, wishlist])
    assert ": 4 already there." in await work.create()


@pytest.mark.parametrize("is_resumed", [False, True])
async def test_an_undo_brings_the_earlier_plan_back_but_not_what_was_sent(bob, work, is_resumed):
    await bob.use("preview_plan", title="First", items=["Kept", "Dropped"])
    await bob.use("update_plan", title="Second", items=["Kept"])
    await work.create()
    await undo(bob)
    await undo(bob)
    if is_resumed:
        await bob.start(resume="latest")
    assert ": 1 already there, 1 created." in await work.create()


async def test_the_user_sees_each_link_and_the_cause_of_a_failure(bob, work, monkeypatch):
    await work.plan()
    await work.create()
    assert bob.all(events.ToolFinished)[-1].entry.tail.count("created, #") == 4
    monkeypatch.setenv("BACKLOG_TOKEN", "expired-token")
    await work.fetch(limit=1000)
    assert "token" in bob.all(events.ToolFinished)[-1].entry.tail
