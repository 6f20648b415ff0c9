"""Each failure gets its kind and a sentence, and only those that can pass are retried."""

import pytest

from bob_tui.core.providers.faults import Fault
from tests.support.model import Reply, delta, event, fails, says


def error(status, message="no", **fields):
    return fails(status, {"error": {"message": message, **fields}})


def in_stream(**body):
    return Reply([event(body)])


async def failure(ask, reply, **fields):
    with pytest.raises(Fault) as raised:
        await ask(*[reply] * 9, **fields)
    return raised.value


TOO_LARGE = "Request too large for m on tokens per {} (TPM): Limit 6000, Requested 9000"
LASTING = [
    (error(429, code="insufficient_quota"), "credit"),
    (error(429, code="1113"), "credit"),
    (error(402), "credit"),
    (error(400, "Your credit balance is too low"), "credit"),
    (error(400, code="content_filter"), "filter"),
    (error(400, innererror={"code": "ResponsibleAIPolicyViolation"}), "filter"),
    (error(403, "m requires moderation on OpenRouter, and your input was flagged"), "filter"),
    (error(403, "Input was flagged"), "filter"),
    (error(400, "Output blocked by content filtering policy"), "filter"),
    (error(413, TOO_LARGE.format("minute"), code="rate_limit_exceeded"), "refused"),
    (error(429, TOO_LARGE.format("min"), code="rate_limit_exceeded"), "refused"),
    (error(401), "key"),
    (error(403), "key"),
    (fails(400, [{"error": {"details": [{"reason": "API_KEY_INVALID"}]}}]), "key"),
    (error(404), "missing"),
    (fails(200, {"error": "Unexpected endpoint or method. (POST /x)"}), "missing"),
    (error(400), "refused"),
    (error(400, failed_generation="prompt is too long"), "refused"),
    (fails(422, {"detail": [{"msg": "no", "input": "prompt is too long"}]}), "refused"),
    (in_stream(error={"type": "invalid_request_error"}), "refused"),
    (in_stream(error={"code": 402}), "credit"),
    (in_stream(error={"code": "context_length_exceeded"}), "overflow"),
    (error(413, type="request_too_large"), "overflow"),
    (error(400, code="1261"), "overflow"),
    (error(500, "the input exceeds the available context size"), "overflow"),
    (fails(503, "no", x_should_retry="false"), "passing"),
    (fails(429, "no", retry_after="3600"), "rate"),
]


@pytest.mark.parametrize(("reply", "kind"), LASTING)
async def test_what_cannot_succeed_is_asked_once(ask, model, reply, kind):
    assert ((await failure(ask, reply)).kind, len(model.requests)) == (kind, 1)


@pytest.mark.parametrize(
    ("message", "window"),
    [
        ("This model's maximum context length is 8192 tokens. However, you sent 9000", 8192),
        ("Your input exceeds the context window of this model", None),
        ("Input tokens exceed the configured limit of 272000 tokens", 272_000),
        ("prompt is too long: 210000 tokens > 200000 maximum", 200_000),
        ("input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000", 200_000),
        ("The number of tokens to keep is greater than the context length", None),
        ("the input is longer than the context length", None),
        ("Please reduce the length of the messages or completion", None),
        ("Prompt has 40000 tokens, too large for model with 32768 maximum context length", 32_768),
        ("The input (9000) exceeds the maximum number of tokens allowed (8192)", 8192),
        ("Prompt exceeds max length", None),
        ("Prompt too long", None),
        ("Your request exceeded model token limit: 262144", 262_144),
    ],
)
async def test_overflows_and_the_windows_they_name(ask, message, window):
    fault, facts = await failure(ask, error(400, message)), ask.client.facts
    assert fault.kind == "overflow"
    assert (facts.window if facts.window_is_known else None) == window


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Reply([delta(content="a")]), "stopped before the answer was complete; try again"),
        (Reply([delta(content="a"), None]), "broke before the answer was complete"),
        (in_stream(error={"message": "Overloaded"}), r"reported an error \(Overloaded\)"),
        (Reply([b"<html>Sign in</html>"]), "not a Chat Completions answer; check the endpoint"),
        (in_stream(choices=[7]), 'compatibilityMode to "loose"'),
        (fails(404, {"error": "model not found"}), "404: model not found.*check the endpoint"),
        (fails(422, {"detail": [{"msg": "extra"}]}), r"\(HTTP 422: extra\)"),
        (fails(422, {"message": {"detail": [{"msg": "extra"}]}}), r"\(HTTP 422: extra\)"),
        (fails(400, [{"error": {"message": "two\nlines."}}]), r"\(HTTP 400: two lines\)"),
        (fails(400, "x" * 200_000), r"\(HTTP 400: x{300}\)"),
        (fails(400, "[" * 60_000), "refused the request"),
        (fails(400, "{0} {profile}"), r"400: \{0\} \{profile\}"),
        (fails(502, "<html>Bad gateway</html>"), r"failed \(HTTP 502\); try again"),
        (error(402), "no credit.*add some, or pick another profile"),
        (error(400, code="content_filter"), "content filter.*reword it"),
        (error(429, TOO_LARGE.format("min")), "fewer tokens a minute.*raise the account's limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_failures_name_the_cause_and_the_way_out(ask, reply, said):
    with pytest.raises(Fault, match=said):
        await ask(*[reply] * 6)


async def test_a_silent_server_times_out_only_as_the_profile_says(ask, model):
    fault = await failure(ask, says(model.hold()), first_token_timeout_seconds=0.05)
    assert "raise firstTokenTimeoutSeconds" in str(fault)


async def test_a_wait_too_long_to_sit_out_is_named(ask):
    assert "a wait of 60m" in str(await failure(ask, fails(503, "busy", retry_after="3600")))
