import stat

import pytest

from bob_tui.cli.main import main
from bob_tui.core import logs
from tests.support.model import fails, says


@pytest.fixture(autouse=True)
def log_file(home):
    handlers = list(logs.log.handlers)
    yield home / "bob/logs/bob.log"
    for handler in set(logs.log.handlers) - set(handlers):
        logs.log.removeHandler(handler)
        handler.close()
    logs.log.setLevel("NOTSET")


@pytest.fixture
def run(configure, workspace, monkeypatch, quick_retries):
    monkeypatch.chdir(workspace)
    monkeypatch.setattr("sys.stdin", None)
    return lambda *options: main(["run", *options, "my question"])


@pytest.mark.parametrize(
    ("level", "kinds"),
    [
        ("error", "ERROR"),
        ("WARN", "ERROR WARNING"),
        ("info", "ERROR WARNING INFO"),
        ("debug", "ERROR WARNING INFO DEBUG"),
        ("trace", "ERROR WARNING INFO DEBUG TRACE"),
    ],
)
def test_each_level_adds_its_lines_and_only_trace_holds_the_chat(
    run, model, log_file, level, kinds
):
    model.script(fails(500, "oh\nno"), fails(404, "gone"))
    assert run("--log-level", level) == 1
    text = log_file.read_text()
    assert {line.split()[3] for line in text.splitlines()} == set(kinds.split())
    assert ("my question" in text) == (level == "trace")
    assert stat.S_IMODE(log_file.parent.stat().st_mode) == 0o700


def test_there_is_no_log_unless_asked_for(run, model, log_file):
    model.script(says("Hi."))
    assert (run(), log_file.parent.exists()) == (0, False)


def test_a_log_that_cannot_be_written_is_refused(run, log_file, capsys):
    log_file.mkdir(parents=True)
    assert run("--log-level", "info") == 2
    assert "Cannot write the log" in capsys.readouterr().err


def test_the_log_rotates_and_keeps_each_record_on_one_plain_line(log_file):
    logs.start_log("info")
    for _ in range(60):
        logs.log.info("x" * 300_000)
    logs.log.info("a\nb\x1b[2J\udc80é")

    files = sorted(log_file.parent.iterdir())
    assert [file.name for file in files] == ["bob.log", "bob.log.1", "bob.log.2", "bob.log.3"]
    assert max(file.stat().st_size for file in files) <= logs.FILE_BYTES
    assert log_file.read_text().endswith(" INFO a\\nb\\x1b[2J\\udc80é\n")
