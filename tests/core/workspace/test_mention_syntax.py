import pytest

from bob_tui.core.workspace.mentions import Mention, Missing, mentions_in
from tests.support.repository import write

FILES = ("a.py", "my notes.md", "my", "app/x.py", "größe.py", "odd:7", "wow!", "b.py")


@pytest.fixture
def found(tmp_path):
    write(tmp_path, dict.fromkeys(FILES, ""))
    return lambda text: list(mentions_in(text, tmp_path))


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        *(
            (f"see @a.py{end}", "a.py")
            for end in ("", ".", ", and", "?!", ": why", "'s end", "...")
        ),
        ("(@a.py)", "a.py"),
        ("```x = 1``` fails in @a.py at `y`", "a.py"),
        ("„@größe.py“", "größe.py"),
        ("x\r\n@a.py\r\ny", "a.py"),
        ("@my notes.md is long", "my notes.md"),
        ('@"my notes.md".', "my notes.md"),
        ("@my\\ notes.md", "my notes.md"),
        ("@my other notes", "my"),
        ("@app/, please", "app/"),
        ("@odd:7", "odd:7"),
        ("@wow!", "wow!"),
    ],
)
def test_the_path_ends_where_a_reader_would_end_it(found, text, meant):
    assert found(text) == [Mention(meant)]


@pytest.mark.parametrize(
    ("text", "mention"),
    [
        ("@a.py:10-40.", Mention("a.py", 10, 40)),
        ("@a.py:40-10", Mention("a.py", 10, 40)),
        ("@a.py:7, no?", Mention("a.py", 7, 7)),
        ("@a.py:7- and so on", Mention("a.py", 7)),
        ("@a.py#L3-L5", Mention("a.py", 3, 5)),
        ('@"my notes.md":2-3', Mention("my notes.md", 2, 3)),
        ('@"my notes.md:2-3"', Mention("my notes.md", 2, 3)),
    ],
)
def test_lines(found, text, mention):
    assert found(text) == [mention]


@pytest.mark.parametrize(
    "text",
    [
        *("write to me@a.py", "@dataclass", '@app.route("/x")', "@app(1)", "@types/node"),
        *("`@a.py`", "```\n@a.py\n```", "```\n@a.py", "@ a.py", "@.", "@/", "@app:name", "@a.pyc"),
        *("`` x @a.py ``", "````\n```\n@a.py\n```\n````"),
    ],
)
def test_all_else_stays_text(found, text):
    assert found(text) == []


@pytest.mark.parametrize("written", ['"no such.md"', "app/gone/", "app\\x.py"])
def test_what_can_only_be_a_path_is_missed(found, written):
    assert found(f"@{written}") == [Missing(written.strip('"'))]


def test_an_accent_matches_however_the_name_encodes_it(found, tmp_path):
    (tmp_path / "cafe\u0301.md").touch()
    assert found("@caf\xe9.md") == [Mention("cafe\u0301.md")]


def test_several_and_a_missing_one(found):
    assert found("@a.py,@b.py `x` @app/gone.py.") == [
        Mention("a.py"),
        Mention("b.py"),
        Missing("app/gone.py"),
    ]


def test_only_what_can_be_a_users_name_is_looked_up(found, home, monkeypatch):
    (home / "notes").touch()
    asked = []
    monkeypatch.setattr("pwd.getpwnam", lambda name: asked.append(name) or {}[name])
    assert found("@~~~ a b @~ann is out, see @~/notes") == [Mention("~/notes")]
    assert asked == ["ann"]
