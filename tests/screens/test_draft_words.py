import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bob_tui.core.workspace.mentions import Mention, mentions_in
from bob_tui.screens.writing.bare_paste import pasted_part
from bob_tui.screens.writing.words import parse_command, suggest_file, word_at


@pytest.mark.parametrize(
    ("text", "parsed"),
    [
        (" /Mode  ask ", ("mode", "ask")),
        ("/git:commit\none\ntwo\n", ("git:commit", "one\ntwo")),
        ("/etc/hosts", None),
        ("/ 2", None),
    ],
)
def test_commands_are_parsed(text, parsed):
    assert parse_command(text) == parsed


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("see (@src/a", "@src/a"),
        ('@a,@"my fi', "@my fi"),
        ("use $pdf", "$pdf"),
        ("/mo", "/mo"),
        *((line, None) for line in ("me@example.org", "US$", "a /mo", "/etc/ho", '@"a b" ')),
    ],
)
def test_the_word_at_the_cursor(line, word):
    found = word_at(line, 0, len(line))
    assert (found and found.sign + found.letters) == word


@settings(
    max_examples=150,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.text("aü .,:1!?()'@#-", min_size=1, max_size=6).filter(lambda name: name.strip(". ")))
def test_a_completed_mention_means_that_file(workspace, name):
    (workspace / name).touch()
    found = list(mentions_in(f"see {suggest_file(name).text} now", workspace))
    (workspace / name).unlink()
    assert found == [Mention(name)]


@pytest.mark.parametrize(
    "burst", ["\r\nb\r\n", "\tb\r\n", "\r  b\r", "\r\rb", "\n\tb", "\rb\rc\rd\re\rf"]
)
def test_a_burst_that_no_script_would_type_is_a_paste(burst):
    assert pasted_part("a", burst) == burst


@pytest.mark.parametrize(
    ("draft", "burst"),
    [
        ("a", "\r"),
        ("a", "\r\r"),
        ("a", "\rb\rc\td\t"),
        ("a", "\n  b\r"),
        ("a", "\r/new" * 9),
        ("/settings", "\r\r\rname\r"),
    ],
)
def test_any_other_burst_is_typed(draft, burst):
    assert pasted_part(draft, burst) == ""
