import pytest
from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core import events
from bob_tui.core.integrations.plans import is_version_of, with_keys
from bob_tui.core.plans import Plan, PlanItem, walk
from bob_tui.core.state import ToolEntry
from tests.support.backlog_session import PLAN, TITLES


def item(title, *children):
    return PlanItem("", title, children=tuple(children))


def plan(*items, title="Plan"):
    return Plan(title, "", tuple(items))


def keys(plan):
    return [each.key for each, _ in walk(plan.items)]


def shown(bob):
    return bob.all(events.ToolFinished)[-1].entry.plan


items = st.recursive(
    st.sampled_from("aAb").map(item),
    lambda inner: st.builds(lambda t, c: item(t, *c), st.sampled_from("abc"), st.lists(inner)),
    max_leaves=6,
)
plans = st.lists(items, min_size=1, max_size=3).map(lambda top: plan(*top))


@given(st.lists(plans, min_size=1, max_size=4))
def test_no_two_items_share_a_key_and_a_repeat_changes_none(versions):
    sent = []
    for version in versions:
        sent.append(keyed := with_keys(version, sent))
        assert len(set(keys(keyed))) == len(keys(keyed))
        assert with_keys(version, sent) == keyed


def test_children_of_the_same_name_keep_their_keys_under_renamed_parents():
    before = with_keys(plan(item("A", item("Tests")), item("B", item("Tests"))), [])
    after = with_keys(plan(item("A2", item("Tests")), item("B2", item("tests"))), [before])
    assert keys(after)[1::2] == keys(before)[1::2]
    assert not set(keys(after)[::2]) & set(keys(before))


def test_another_plan_with_the_usual_steps_is_not_a_version():
    steps = item("Design"), item("Build"), item("Test")
    earlier = plan(item("Search", *steps), title="Search")
    assert not is_version_of(plan(item("Export", *steps), title="Export"), earlier)
    assert is_version_of(plan(item("Search", *steps, item("Ship")), title="Finding"), earlier)


async def test_a_plan_is_shown_without_asking_and_its_title_is_no_item(bob):
    assert "with 4 items" in await bob.use("preview_plan", **PLAN)
    assert [each.title for each, _ in walk(shown(bob).items)] == TITLES
    story = shown(bob).items[0].children[0]
    assert (story.kind, story.priority) == ("story", "high")
    assert story.acceptance_criteria == ("A receipt is sent",)


async def test_a_resumed_chat_shows_its_plan(bob):
    await bob.use("preview_plan", **PLAN)
    first = shown(bob)
    await bob.start(resume="latest")
    assert [e.plan for e in (await bob.snapshot()).entries if isinstance(e, ToolEntry)] == [first]


async def test_items_are_taken_as_models_write_them(bob):
    odd = {"title": " Two\nlines \ud83d", "type": " Bug", "priority": 1, "labels": "ui, api,"}
    nested = {"title": "Top", "description": None, "children": [odd, "Just a title"]}
    await bob.use("preview_plan", title="Plan", items=[nested])
    first, second = shown(bob).items[0].children
    assert (first.title, first.kind, first.priority) == ("Two lines \ufffd", "bug", "1")
    assert (first.labels, second.title) == (("ui", "api"), "Just a title")
    loose = {"Title": "Pay", "type": "User Story", "acceptanceCriteria": ["- [ ] A", "-1 fails"]}
    await bob.use("preview_plan", title="Plan", items=[loose])
    [story] = shown(bob).items
    assert (story.kind, story.acceptance_criteria) == ("story", ("A", "-1 fails"))


def nested(levels):
    return [{"title": "Level", "children": nested(levels - 1)}] if levels else []


@pytest.mark.parametrize(
    ("given_items", "cause"),
    [
        ([], "at least 1 item"),
        ([{"title": " "}], "items[0].title"),
        ([{"title": "\x1b[0m"}], "items[0].title"),
        ([{"title": "One", "type": "chore"}], "'epic', 'story', 'task' or 'bug'"),
        ([{"title": "Same"}] * 201, "200 items, not 201"),
        (nested(7), "6 levels deep"),
    ],
)
async def test_a_bad_plan_is_refused_with_its_cause(bob, given_items, cause):
    assert cause in await bob.use("preview_plan", title="Plan", items=given_items)
    assert shown(bob) is None
