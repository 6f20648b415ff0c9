"""What is particular to one host."""

import pytest

from bob_tui.core.integrations.backlog import addresses
from tests.support.backlog_azure import PRIORITY, STEPS, FakeAzure
from tests.support.backlog_github import FakeGitHub
from tests.support.backlog_gitlab import PROJECT_ID, FakeGitLab
from tests.support.backlog_server import HANG_UP
from tests.support.backlog_session import PACKAGE, TITLES


def on(*fakes):
    return pytest.mark.parametrize("backlog", fakes, indirect=True)


@on(FakeGitHub, FakeGitLab)
async def test_a_link_that_failed_is_made_by_the_next_run(work, backlog):
    backlog.mishap(HANG_UP, lambda request: request.writes and not request.creates)
    await work.plan()
    assert "Its link to the parent is in doubt" in await work.create()
    await work.create()
    assert [item.parent for item in backlog.items()] == [0, 1, 2, 0]


async def test_pull_requests_are_neither_listed_nor_changed(work, backlog):
    backlog.add("An issue")
    for number in range(120):
        backlog.add_pull_request(f"Change {number}")
    assert await work.numbers() == [1]
    assert "is a pull request" in await work.update(2, state="closed")
    assert backlog.writes == []


async def test_without_sub_issues_the_text_names_the_parent(work, backlog):
    backlog.has_sub_issues = False
    await work.plan()
    assert "link" not in await work.create()
    assert "Part of #2\n" in backlog.items()[2].body
    assert "Store the token (open; part of #2)" in await work.fetch()


async def test_without_push_access_all_is_created_and_the_losses_are_named(work, backlog):
    backlog.may_push = False
    await work.plan()
    told = await work.create()
    assert backlog.titles() == TITLES
    assert "dropped the labels shop, needs design" in told
    assert "Its link to the parent is missing" in told


async def test_an_item_behind_many_of_bobs_own_is_found_by_its_key(work, backlog, monkeypatch):
    monkeypatch.setattr(f"{PACKAGE}.creation.PAGES", 1)
    await work.plan({"title": "Old"})
    await work.create()
    for number in range(101):
        backlog.add("Newer", f"<!-- bob-item {number:020x} -->")
    await backlog.index()
    assert "1 already there" in await work.create()


async def test_a_search_that_ends_early_says_so(work, backlog, monkeypatch):
    monkeypatch.setattr(f"{PACKAGE}.operations.PAGES", 1)
    backlog.add("An issue")
    for number in range(100):
        backlog.add_pull_request(f"Change {number}")
    assert (await work.fetch()).startswith("No item matches among the newest")


@on(FakeGitHub, FakeGitLab, FakeAzure)
async def test_a_label_is_not_split_at_a_separator(work, backlog):
    await work.plan({"title": "One", "labels": ["red, green", "Red  Green"]})
    await work.create()
    assert backlog.items()[0].labels == ["red green"]


@on(FakeGitLab)
async def test_gitlab_takes_a_project_id_and_runs_no_action_in_code(work, backlog, configure):
    configure(backlog.toml(owner="", repo="", projectId=PROJECT_ID))
    backlog.add("One")
    await work.comment(1, "/close\n\n```\n/close\n/usr/bin/env\n```")
    assert backlog.items()[0].comments == ["\\/close\n\n```\n /close\n/usr/bin/env\n```"]
    assert backlog.actions == []


@on(FakeAzure)
@pytest.mark.parametrize(
    ("process", "story", "bug", "closed"),
    [
        ("Agile", "User Story", "Bug", "Closed"),
        ("Scrum", "Product Backlog Item", "Bug", "Done"),
        ("Basic", "Issue", "Issue", "Done"),
    ],
)
async def test_types_and_states_are_those_of_the_process(
    work, backlog, process, story, bug, closed
):
    backlog.process = process
    await work.plan()
    await work.create()
    fields = [item.more for item in backlog.items()]
    assert [each["System.WorkItemType"] for each in fields] == ["Epic", story, "Task", bug]
    assert fields[1][PRIORITY] == 2
    assert fields[3].get(STEPS) == ("<p>By a cent</p>" if bug == "Bug" else None)
    await work.update(2, state="closed")
    assert fields[1]["System.State"] == closed


@on(FakeAzure)
async def test_a_projects_own_states_can_be_set_and_listed(work, backlog):
    backlog.add("One")
    backlog.add("Two")
    await work.update(1, state="active")
    assert "Task; Active" in await work.update(1, state="open")
    assert await work.numbers(state="ACTIVE") == [1]
    assert "use open, closed or one of: New, Active" in await work.update(1, state="Parked")


@on(FakeAzure)
async def test_another_projects_item_is_out_of_reach(work, backlog):
    backlog.add("Theirs", project="Payroll")
    assert await work.numbers() == []
    assert "has no item #1" in await work.update(1, state="closed")


@on(FakeAzure)
async def test_an_edit_made_meanwhile_is_not_overwritten(work, backlog):
    item = backlog.add("One")

    def edit_first(request):
        item.more["rev"] += request.writes
        return False

    backlog.mishap(None, edit_first)
    assert "HTTP 412" in await work.update(1, title="Mine")
    assert item.title == "One"


@on(FakeAzure)
async def test_the_cloud_gets_the_current_version(work, backlog, configure, monkeypatch):
    monkeypatch.setitem(addresses.PUBLIC, "azureDevOps", backlog.url)
    backlog.root, backlog.versions = "", ("7.1",)
    configure(backlog.toml(baseUrl=""))
    backlog.add("One")
    assert (await work.comment(1, "Hello")).startswith("Commented")
