import os
from contextlib import closing

import pytest

from bob_tui.core.errors import BobError
from bob_tui.core.findings.store import FindingStore, Reported
from tests.support.disk import PAGE, full_disk, plain_user, read_only, run_sql, spoil_page

__all__ = ["plain_user"]


def report(store, title="Division by zero"):
    store.settle(
        "main", "Quality", f"{title}.py", "x\n", [range(1, 2)], [Reported("info", 1, title)]
    )


def titles(store):
    return [finding.title for finding in store.findings("main")]


DAMAGE = {
    "garbage": lambda file: file.write_bytes(b"not a database" * 100),
    "cut short": lambda file: os.truncate(file, 3 * PAGE + 100),
    "bad page": lambda file: spoil_page(file, b"KeptFinding"),
    "bad row": lambda file: run_sql(file, "UPDATE findings SET body = '{'"),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_each_damaged_file_is_set_aside_and_the_findings_start_anew(store, database, damage):
    damaged = []
    for number in (1, 2):
        report(store)
        store.close()
        damage(database)
        damaged.append(database.read_bytes())
        with pytest.raises(BobError, match=f"set aside as {database.name}.damaged-{number}"):
            report(store)
        assert titles(store) == []
    assert [file.read_bytes() for file in sorted(database.parent.iterdir())] == damaged


def test_a_second_bob_follows_to_the_new_file(store, database):
    with closing(FindingStore(database)) as other:
        report(other)
        DAMAGE["bad row"](database)
        with pytest.raises(BobError, match="set aside"):
            titles(store)
        report(store, "New")
        assert titles(other) == ["New"]


def test_the_file_of_a_newer_bob_is_left_as_it_is(store, database):
    report(store)
    run_sql(database, "PRAGMA user_version = 99")
    newer = database.read_bytes()
    for use in (titles, report, lambda store: store.remember("key", [])):
        with pytest.raises(BobError, match="newer BOB"):
            use(store)
    assert [file.read_bytes() for file in database.parent.iterdir()] == [newer]


@pytest.mark.parametrize("way_out", ["room on the disk", "writable"])
def test_a_failed_write_names_the_way_out_and_loses_nothing(plain_user, store, database, way_out):
    report(store)
    store.close()
    with read_only(database.parent) if way_out == "writable" else full_disk():
        with pytest.raises(BobError, match=rf"\((disk I/O error|.*readonly.*)\).*{way_out}"):
            report(store, "New")
        assert titles(store) == ["Division by zero"]
    report(store, "New")
    assert titles(store) == ["Division by zero", "New"]
