import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from bob_tui.core.errors import BobError
from bob_tui.core.findings.database import MIGRATIONS
from bob_tui.core.findings.store import FindingStore, Reported, Settled
from bob_tui.core.reviews import BacklogLink, Finding

TEXT = "".join(f"step_{n}()\n" for n in range(1, 21))
ALL = [range(1, 100)]
NULL = Reported("error", 5, "Missing null check on user", "user may be None when logged out.")


def settle(store, *found, text=TEXT, seen=ALL, branch="main", path="a.py", agent="Security"):
    return store.settle(branch, agent, path, text, seen, found)


def at(line, title=NULL.title, detail=NULL.detail):
    return Reported("error", line, title, detail)


def only(store, branch="main"):
    [finding] = store.findings(branch)
    return finding


@pytest.mark.parametrize(
    ("text", "again"),
    [
        (TEXT, NULL),
        ("import os\n\n" + TEXT, at(7)),
        (TEXT.replace("step", "    step"), NULL),
        (TEXT.replace("step_5()", "step_5(user)"), NULL),
        (TEXT, at(6)),
        (TEXT, at(None)),
        (TEXT, at(5, "Possible missing null checks for the user", "")),
        (TEXT, at(5, "No null check on user", "When logged out, user may be None.")),
        ("# Shop\n" + TEXT, at(6, "MISSING NULL CHECK")),
    ],
)
def test_a_finding_keeps_its_id_and_its_dismissal(store, text, again):
    assert settle(store, NULL) == Settled(new=1)
    id = only(store).id
    assert settle(store, again, text=text) == Settled()
    assert (only(store).id, only(store).line, only(store).title) == (id, again.line, again.title)
    store.mark("main", id, "dismissed", " Checked above. ")
    assert settle(store, NULL) == Settled()
    assert (only(store).status, only(store).reason) == ("dismissed", "Checked above.")


@pytest.mark.parametrize(
    "other",
    [at(15), at(5, "Missing bounds check on index", "i can pass the end."), at(5, "Slow", "")],
)
def test_a_dismissal_hides_no_other_fault(store, other):
    settle(store, NULL)
    store.mark("main", only(store).id, "dismissed")
    assert settle(store, other) == Settled(new=1)
    assert [(f.line, f.title) for f in store.still_open("main")] == [(other.line, other.title)]


def test_twins_keep_their_own_ids_when_they_move(store):
    settle(store, at(5), at(6), at(5))
    first, second = store.findings("main")
    settle(store, at(7), at(6), text="import os\n" + TEXT)
    assert [(f.id, f.line) for f in store.findings("main")] == [(first.id, 6), (second.id, 7)]


@pytest.mark.parametrize(
    ("text", "seen", "status"),
    [
        (TEXT, ALL, "open"),
        (TEXT.replace("step_5()", "safe()"), ALL, "fixed"),
        (TEXT.replace("step_5()\n", ""), [], "fixed"),
        (TEXT.replace("step_4()", "if user:"), [range(1, 9)], "fixed"),
        (TEXT.replace("step_18()", "other()"), [range(15, 21)], "open"),
    ],
)
def test_what_is_not_reported_again_is_fixed_only_in_changed_code(store, text, seen, status):
    settle(store, NULL)
    assert settle(store, text=text, seen=seen) == Settled(fixed=status == "fixed")
    assert only(store).status == status


def test_a_finding_on_a_whole_file_is_fixed_once_all_its_parts_have_passed(store):
    settle(store, at(None))
    settle(store, text=TEXT + "more()\n", seen=[range(1, 12)])
    assert only(store).status == "open"
    settle(store, text=TEXT + "more()\n", seen=[range(10, 22)])
    assert only(store).status == "fixed"


def test_a_fault_that_returns_reopens_its_finding(store):
    settle(store, NULL)
    id = only(store).id
    settle(store, text=TEXT.replace("step_5()", "safe()"))
    assert settle(store, NULL) == Settled(new=1)
    assert (only(store).id, only(store).status) == (id, "open")


def test_reviewers_files_and_branches_do_not_fix_each_others_findings(store):
    settle(store, NULL)
    for other in ({"agent": "Architecture"}, {"path": "b.py"}, {"branch": "next"}):
        settle(store, text="new()\n", **other)
    assert only(store).status == "open"


def test_a_new_branch_inherits_a_dismissal_and_then_goes_its_own_way(store):
    settle(store, NULL)
    store.mark("main", only(store).id, "dismissed", "Fine")
    settle(store, NULL, branch="next")
    assert only(store, "next") == only(store)
    store.mark("next", only(store).id, "open")
    assert (only(store).status, only(store, "next").status) == ("dismissed", "open")


@pytest.mark.parametrize("line", [0, -3, 21])
def test_a_line_that_the_file_lacks_is_dropped(store, line):
    settle(store, at(line))
    assert only(store).line is None


def test_a_fresh_checkout_gives_the_same_ids(store, tmp_path):
    with closing(FindingStore(tmp_path / "other.db")) as other:
        settle(store, NULL)
        settle(other, at(6), text="\n" + TEXT)
        assert only(other).id == only(store).id


def test_any_name_can_be_stored_and_no_code_or_own_key_is(store, database, monkeypatch):
    key = "sk-" + "a1B2" * 10
    monkeypatch.setattr("bob_tui.core.redaction._keys", (key,))
    settle(store, at(5, f"{key} is committed"), branch="b\udce9'", path="caf\udce9%.py")
    assert store.branches() == ["b\udce9'"]
    assert only(store, "b\udce9'").file == "caf\udce9%.py"
    assert key.encode() not in database.read_bytes()
    assert b"step_5" not in database.read_bytes()
    assert database.stat().st_mode & 0o777 == 0o600


def test_several_bobs_that_report_at_once_duplicate_nothing(store, database):
    def report(_):
        with closing(FindingStore(database)) as own:
            return sum(settle(own, NULL, path=f"{n}.py").new for n in range(10))

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(report, range(4))) == 10
    assert len(store.findings("main")) == 10


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("PRAGMA user_version = 99", "newer BOB"),
        ("UPDATE findings SET body = '{'", "damaged"),
        ("UPDATE findings SET body = '[]'", "damaged"),
        ("DROP TABLE findings", "damaged"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(store, database, statement, problem):
    settle(store, NULL)
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute(statement)
    with pytest.raises(BobError, match=problem) as error:
        store.findings("main")
    assert str(database) in str(error.value)


def test_format_1_still_opens(store, database):
    """Never edit the fixture: it stands for what users have on their disks."""
    database.parent.mkdir(parents=True)
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript((Path(__file__).parent / "format_1.sql").read_text())
    null, slow, leak = store.findings("main")
    assert null == Finding(null.id, "Security", "error", "a.py", 5, NULL.title, NULL.detail)
    assert (slow.status, slow.reason) == ("dismissed", "Runs once")
    assert store.listed("main") == [null]
    assert store.still_open("main") == [null, leak]
    assert store.recall("key") == (NULL,)
    assert (store.branch("theirs").is_own, store.branch("theirs").head) == (False, "b" * 40)
    assert store.stamp("main") == "00000000-0000-4000-8000-000000000001"
    assert settle(store, at(6), text="\n" + TEXT, seen=[range(6, 7)]) == Settled()
    assert [f.line for f in store.findings("main")] == [6, 10, 13]


def test_format_1_takes_links_and_then_turns_an_older_bob_away(store, database, monkeypatch):
    database.parent.mkdir(parents=True)
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript((Path(__file__).parent / "format_1.sql").read_text())
    null, *others = store.findings("main")
    link = BacklogLink("7", "https://git.example/acme/shop/issues/7")
    store.link("main", null.id, link)
    store.close()
    assert store.findings("main") == [replace(null, link=link), *others]

    monkeypatch.setattr("bob_tui.core.findings.database.MIGRATIONS", MIGRATIONS[:1])
    with pytest.raises(BobError, match="saved by a newer BOB"):
        store.findings("main")
