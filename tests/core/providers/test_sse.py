import pytest
from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core.errors import ProviderError
from bob_tui.core.providers.sse import EventParser
from bob_tui.core.providers.think_tags import ThinkTags

cuts = st.lists(st.integers(0, 120), max_size=12).map(sorted)


def pieces(whole, at):
    return [whole[start:end] for start, end in zip([0, *at], [*at, None], strict=True)]


def parse(chunks):
    parser = EventParser()
    return [event for chunk in chunks for event in parser.feed(chunk)] + parser.finish()


@given(cuts, st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["", "\n", "\n\n"]))
def test_events_are_the_same_however_the_bytes_arrive(at, newline, end):
    text = "\ufeff: hi\n\nevent: x\ndata: ä\u2028\x85b\n\ndata:one\ndata: two\n\n\ndata: last" + end
    stream = text.replace("\n", newline).encode()
    assert parse(pieces(stream, at)) == ["ä\u2028\x85b".encode(), b"one\ntwo", b"last"]


@given(st.lists(st.sampled_from([b"data: a", b"event: x", b"event: error", b"\n", b"\n\n", b":"])))
def test_whole_events_in_one_chunk_are_read_as_they_are_byte_by_byte(parts):
    stream = b"".join(parts)
    assert parse([stream]) == parse([bytes([byte]) for byte in stream])


def test_a_plain_body_is_one_event():
    assert parse([b'{\n "a"', b": 1\n\n}"]) == [b'{\n "a": 1\n\n}']


def test_an_endless_event_is_refused_but_a_long_stream_is_not():
    megabyte = b"x" * 2**20
    assert len(parse([b"data: " + megabyte + b"\n\n"] * 20)) == 20
    with pytest.raises(ProviderError, match="16 MB"):
        parse([b"data: ", *[megabyte] * 17])


@given(cuts)
@pytest.mark.parametrize(
    ("text", "reasoning", "answer"),
    [
        ("\n<think>a < b</think>So <think> stays.", "a < b", "So <think> stays."),
        ("Use `<think>` tags", "", "Use `<think>` tags"),
        ("<thin", "", "<thin"),
        ("<think>cut </thi", "cut </thi", ""),
    ],
)
def test_think_tags_are_found_across_chunks(text, reasoning, answer, at):
    tags = ThinkTags()
    found = [piece for part in pieces(text, at) for piece in tags.feed(part)] + [tags.finish()]
    assert "".join(p.text for p in found if p.kind == "reasoning") == reasoning
    assert "".join(p.text for p in found if p.kind == "answer") == answer
