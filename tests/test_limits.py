"""Each limit just below and far above, in a real BOB whose memory is capped.

`pytest tests/test_limits.py -s` prints the peak memory of each run. The limit on one streamed event
is in tests/core/providers/test_broken_servers.py.
"""

import gzip
import itertools
import os
import re
import threading
from pathlib import Path

import pytest

from bob_tui.core.limits import MB
from tests.support.confined import command, run_confined
from tests.support.model import call, says
from tests.support.terminal import ENTER, Terminal, ctrl, paste
from tests.support.web_site import WEB_ON, Site, answer, redirect

pytestmark = pytest.mark.slow

CAP = 600 * MB
"""On all writable memory, of which the stacks of idle threads take a good part."""
FAR = 1024 * MB
PASTED = 20 * MB
KB = 1024
LINE = "x" * 99 + "\n"
RESULT_CHARS = 50_000


@pytest.fixture(autouse=True)
def settings(configure):
    configure(f"contextWindow = 4000000\n{WEB_ON}")


@pytest.fixture
def run(workspace, model, request):
    def run(*calls, prompt="go", **options):
        model.script(*[says(*calls)] * bool(calls), says("Done."))
        ended = run_confined(workspace, prompt, DATA=CAP, **options)
        print(f"\n{request.node.name}: {ended.peak_mb} MB")
        return ended

    return run


@pytest.fixture
def chat(workspace, home, monkeypatch, request):
    monkeypatch.setattr("tests.support.terminal.BOB", command(home / "peak", {"DATA": CAP}))
    terminal = Terminal(workspace, "chat", "--trust")
    try:
        terminal.see("Local")
        yield terminal
        terminal.press(ctrl("q"))
        assert terminal.exit_code() == 0
        print(f"\n{request.node.name}: {(home / 'peak').read_text()} MB")
    finally:
        terminal.close()


def sparse(path, head, size=FAR, tail=""):
    """The hole takes no room on the disk."""
    path.write_text(head)
    os.truncate(path, size)
    with path.open("a") as file:
        file.write(tail)


def test_a_file_is_edited_and_diffed_up_to_10_mb(run, workspace):
    text = "".join(map(" {}\n".format, range(1_280_000)))  # short lines cost the most
    assert 9.8 * MB < len(text) < 10 * MB
    (workspace / "below").write_text(text)
    sparse(workspace / "above", LINE)
    edit = {"old_text": " 70000\n", "new_text": " 7e4\n"}
    edited, *refused = run(
        call("edit_file", path="below", **edit),
        call("edit_file", path="above", **edit),
        call("write_file", path="above", content=""),
        call("delete_file", path="above"),
        call("open_file", path="above"),
        call("edit_file", path="below", old_text=" ", new_text="y" * 100, replace_all=True),
    ).results

    assert edited == "Edited below (+1 -1 lines)."
    assert (workspace / "below").read_text() == text.replace(*edit.values())
    assert [bool(re.search("limit of 10 MB.*run_command", told)) for told in refused] == [True] * 5
    assert (workspace / "above").stat().st_size == FAR


def test_read_file_streams_any_file_and_cuts_its_result(run, workspace):
    (workspace / "below").write_text(LINE * 495)
    sparse(workspace / "huge", LINE * 1000, 200 * MB, "\nlast\n")  # this one is read to its end
    sparse(workspace / "line", "y" * MB)
    (workspace / "many").write_text("\n" * 20_000_000 + "last\n")
    ended = run(
        call("read_file", path="below"),
        call("read_file", path="huge"),
        call("read_file", path="huge", start_line=1002),
        call("read_file", path="line"),
        call("read_file", path="many", start_line=20_000_001),
    )
    below, start, end, line, many = ended.results

    assert below == LINE * 495
    assert start == LINE * 498 + "[Cut at the size limit. Go on with start_line=499.]"
    assert end == many == "last\n"
    assert "y\n[Only a command can show more than 49,800 bytes of a line.]" in line
    assert len(line) <= RESULT_CHARS
    assert ended.peak_mb < 150


def test_a_commands_output_is_kept_on_disk_up_to_50_mb(run):
    sizes = (49_000, 50 * MB, 700 * MB)
    ended = run(*(call("run_command", command=f"head -c {n} /dev/zero") for n in sizes))
    whole, saved, cut = ended.results

    assert whole == "\0" * 49_000 + "\n[exit code 0]"
    assert "all of it is in" in saved
    assert "only a command's first 50 MB are saved, so redirect it to a file" in cut
    for told in (saved, cut):
        assert len(told) <= RESULT_CHARS and told.endswith("\0\n[exit code 0]")
        file = Path(re.search(r" in (/.*)\]", told)[1])
        assert file.stat().st_size == 50 * MB
        file.unlink()
    assert ended.peak_mb < 150


async def test_a_result_takes_a_quarter_of_a_small_window(bob, configure):
    configure("contextWindow = 40000")
    (bob.workspace / "f").write_text(LINE * 1000)
    for told in (
        await bob.use("read_file", path="f"),
        await bob.use("run_command", "once", command="cat f"),
    ):
        assert 39_000 < len(told) <= 40_000  # at four characters a token


def test_mentions_take_100_kb_a_file_500_kb_a_message_and_50_entries(run, workspace, model):
    for folder, entries in (("few", 50), ("many", 3000)):
        (workspace / folder).mkdir()
        for number in range(entries):
            (workspace / folder / f"{folder}-{number}").touch()
    (workspace / "below").write_text(LINE * (100 * KB // 100))
    for number in range(20):
        sparse(workspace / f"huge{number}", LINE * 2000)
    run(prompt="@few/ @many/ @below " + " ".join(f"@huge{n}" for n in range(20)))
    sent = model.sent("user")[0]
    _, few, many, below, *huge = re.split(r"\n\n(?=The content of @|\[@)", sent)

    assert few.count("few-") == many.count("many-") == 50
    assert "Cut" not in few and "[Cut at 50 of 3,000 entries. list_directory" in many
    assert below.count(LINE) == huge[0].count(LINE) == 1024
    assert "Cut" not in below and "Go on with start_line=1025" in huge[0]
    assert 499 * KB < len(sent) < 503 * KB
    assert huge[-1].startswith("[@huge19 is not attached.") and "500 KB" in huge[-1]


def test_a_page_takes_10_mb_and_5_redirects(chat, model):
    """In the chat, as `bob run` rejects the site's loopback address."""
    with Site() as site:
        packed = {"kind": "text/plain", "Content_Encoding": "gzip"}
        site.pages = {
            "/below": answer(full := gzip.compress(b"y" * 10 * MB), **packed),
            "/bomb": answer(full * 500, **packed),
            "/announced": answer([site.hold], kind="text/plain", Content_Length=FAR),
            "/endless": answer(itertools.repeat(b"y" * MB), kind="text/plain"),
            "/0": answer("Arrived", kind="text/plain"),
            **{f"/{number}": redirect(f"/{number - 1}") for number in range(1, 100)},
        }
        paths = ("below", "bomb", "announced", "endless", "5", "99")
        model.script(*(says(call("fetch_webpage", url=f"{site.url}/{path}")) for path in paths))
        model.script(says("Done."))
        chat.press("go", ENTER)
        chat.await_approval("Fetch")
        chat.press("y")
        chat.see("Done.")
    below, *too_large, arrived, lost = model.sent("tool")

    assert "of 10,485,760 characters. For more, pass offset=" in below
    assert ["limit of 10 MB. Look for a smaller page" in told for told in too_large] == [True] * 3
    assert arrived.endswith("Arrived")
    assert "redirects more than 5 times, which is the limit" in lost


async def test_a_page_that_never_ends_meets_the_limit_on_time(bob, monkeypatch):
    monkeypatch.setattr("bob_tui.core.integrations.web.download.SECONDS", 0.2)
    with Site() as site:
        site.pages["/"] = answer([b"y", site.hold], kind="text/plain")
        told = await bob.use("fetch_webpage", "once", url=site.url)
    assert "over the limit of 0.2 seconds. Try again later" in told


def test_a_piped_prompt_takes_2_mb(run, home, model):
    text = LINE * (2 * MB // 100)
    (home / "below").write_text(text)
    sparse(home / "above", LINE)
    with (home / "below").open() as below, (home / "above").open() as above:
        taken, refused = run(stdin=below), run(stdin=above)

    assert (taken.code, model.sent("user")) == (0, [f"go\n\n{text}"])
    assert (refused.code, len(model.requests)) == (2, 1)
    assert "limit of 2 MB. Save it as a file" in refused.errors


def test_a_pasted_prompt_takes_2_mb(chat, model):
    def type_in(text):
        typist = threading.Thread(target=chat.press, args=[paste(text)], daemon=True)
        typist.start()
        chat.until(lambda: not typist.is_alive(), limit=120)

    type_in(LINE * (PASTED // 100))
    chat.see("limit of 2 MB")
    model.script(says("Done."))
    type_in(text := LINE * (2 * MB // 100))
    chat.see("20,971 lines")
    chat.press(ENTER)
    chat.see("Done.")
    assert [sent.strip() for sent in model.sent("user")] == [text.strip()]
