import json

from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core.providers import encoding
from bob_tui.core.providers.encoding import BodyEncoder

items = st.dictionaries(st.sampled_from("ab"), st.sampled_from(["", "ä\n", None, [2]]))
bodies = st.fixed_dictionaries({"model": items}, optional={"messages": st.lists(items)})


@given(st.lists(bodies))
def test_each_body_is_its_own_json_whatever_came_before(series):
    encoder = BodyEncoder()
    for body in series:
        assert json.loads(encoder.encode(body)) == body


def test_a_message_is_written_once_however_often_it_is_sent(monkeypatch):
    written, encoder = [], BodyEncoder()
    monkeypatch.setattr(encoding, "_dumps", lambda value: written.append(value) or "0")
    for count in range(1, 50):
        encoder.encode({"messages": [{"content": str(number)} for number in range(count)]})
    assert written.count({"content": "0"}) == 1
