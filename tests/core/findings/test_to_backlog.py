from dataclasses import replace

import pytest

from bob_tui.core.agent.courier import item_of
from bob_tui.core.review_queries import PreviewFinding, SendFinding
from bob_tui.core.reviews import Finding
from tests.support.backlog_azure import FakeAzure
from tests.support.backlog_github import FakeGitHub
from tests.support.backlog_gitlab import FakeGitLab
from tests.support.backlog_server import HANG_UP, TOKEN
from tests.support.findings import APP, SQL, mark, review, titled
from tests.support.reviewing import ONE_REVIEWER


@pytest.fixture
async def host(request, bob, configure, monkeypatch):
    monkeypatch.setenv("BACKLOG_TOKEN", TOKEN)
    with getattr(request, "param", FakeGitHub)() as server:
        configure(ONE_REVIEWER + server.toml())
        await review(bob)
        yield server


async def parcel_of(bob):
    return await bob.ask(PreviewFinding("main", (await titled(bob, SQL)).id))


async def send(bob):
    return await bob.ask(SendFinding(await parcel_of(bob)))


@pytest.mark.parametrize("host", [FakeGitHub, FakeGitLab, FakeAzure], indirect=True)
async def test_the_link_outlasts_a_move_a_review_a_dismissal_and_a_restart(bob, host, app):
    assert "is now #1" in (await send(bob)).words
    link = (await titled(bob, SQL)).link
    assert (await bob.notices())[-1].endswith(link.url)
    app.write_text(f"import os\n{APP}")
    await review(bob)
    await mark(bob, SQL, "dismissed")
    await bob.start()
    assert (await titled(bob, SQL)).link == link
    assert "is already #1" in (await send(bob)).words
    assert host.titles() == [SQL]


async def test_a_lost_answer_is_told_and_the_next_press_finds_the_item(bob, host, monkeypatch):
    monkeypatch.setattr("bob_tui.core.integrations.backlog.creation.LOOKS_AFTER_SECONDS", ())
    host.mishap(HANG_UP, lambda request: request.creates, is_done=True)
    handover = await send(bob)
    assert (handover.has_failed, (await titled(bob, SQL)).link) == (True, None)
    assert "may exist" in (await bob.notices())[-1]
    await send(bob)
    assert ((await titled(bob, SQL)).link.id, host.titles()) == ("1", [SQL])


async def test_nothing_goes_to_a_place_that_was_not_shown(bob, host, configure):
    parcel = await parcel_of(bob)
    configure(ONE_REVIEWER + host.toml(repo="other"))
    await parcel_of(bob)
    assert "has changed meanwhile" in (await bob.ask(SendFinding(parcel))).words
    assert not host.requests


async def test_with_several_backlogs_the_first_is_offered(bob, host, configure):
    configure(ONE_REVIEWER + host.toml() + host.toml(name="Other"))
    parcel = await parcel_of(bob)
    assert (parcel.connection, parcel.connections) == ("Work", ("Work", "Other"))


def test_code_without_a_fence_gets_one():
    code, steps = "if x:\n    __init__(*a, *b)", "- one\n  - two"
    text = item_of(Finding("a1", "Security", "info", "a.py", 3, "T", steps, code), "").description
    assert text.startswith(f"{steps}\n\n### Suggestion\n\n```\n{code}\n```")


def test_a_files_name_and_an_open_code_block_leave_the_rest_as_it_is():
    finding = Finding("a1", "Security", "info", "`a`/__init__.py", 3, "T", "```py\nx", "y" * 30_000)
    item = item_of(finding, "main")
    assert item.description.startswith("```py\nx\n```\n\n### Suggestion")
    assert item.description.endswith(
        "y…\n\nFound at `` `a`/__init__.py:3 `` on `main` by BOB's Security reviewer."
    )
    assert item.key == item_of(replace(finding, title="Other", file="b.py"), "next").key
