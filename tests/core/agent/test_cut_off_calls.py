"""A call that may not be all there never runs, even where a server has closed its brackets."""

import os

import pytest

from tests.support.model import Reply, call, event, says

APIS = ["chatCompletions", "responses", "anthropic"]


def write(path):
    return call("write_file", path=path, content="the first half")


@pytest.fixture
def start(bob, configure):
    async def start(api, more=""):
        configure(f'apiType = "{api}"\ncompatibilityMode = "loose"\n{more}')
        await bob.start(trust=True, auto_approve=True)

    return start


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize(
    "last",
    [write("cut"), call("write_file", raw='{"path": "cut", "content": "the fi')],
    ids=["closed by the server", "open"],
)
async def test_the_last_call_before_the_limit(bob, model, start, api, last):
    await start(api)
    model.script(says(write("whole"), last, finish="length"), says("Again."))
    assert (await bob.turn()).answer == "Again."
    assert sorted(os.listdir(bob.workspace)) == [".bob", ".gitignore", "whole"]
    assert "cut this call off" in str(model.requests[1])


@pytest.mark.parametrize("api", APIS)
async def test_an_answer_that_a_filter_stopped(bob, model, start, api):
    await start(api)
    model.script(says("I will", write("a"), finish="content_filter"))
    result = await bob.turn()
    assert (result.ending, os.listdir(bob.workspace), len(model.requests)) == ("failed", [], 1)
    assert "content filter" in result.problem


@pytest.mark.parametrize("api", APIS)
async def test_a_broken_stream(bob, model, start, api, quick_retries):
    await start(api)
    model.script(says(write("a"), None), says("Done."))
    assert ((await bob.turn()).answer, os.listdir(bob.workspace)) == ("Done.", [])


async def test_a_written_call_when_only_the_count_shows_the_limit(bob, model, start):
    await start("responses", "maxOutputTokens = 30")
    values = "<parameter=path>\na\n</parameter>\n<parameter=content>\nx\n</parameter>\n"
    text = {"type": "response.output_text.delta", "delta": f"<function=write_file>\n{values}"}
    end = {"type": "response.completed", "response": {"usage": {"output_tokens": 30}}}
    model.script(Reply([event(text), event(end)]), says("Again."))
    assert ((await bob.turn()).answer, os.listdir(bob.workspace)) == ("Again.", [])
