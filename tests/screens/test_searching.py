"""Searching the chat, by key and in drawn rows."""

import asyncio
import uuid

from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core.commands import ClearConversation
from bob_tui.core.events import EntriesTakenBack
from bob_tui.core.history import UserMessage
from bob_tui.core.search_queries import SearchChat
from bob_tui.core.settings.folders import Folders
from bob_tui.core.state import TextEntry, ToolDetail, ToolEntry, UserEntry
from bob_tui.core.storage.searching import count_matches
from bob_tui.core.storage.store import SessionInfo, SessionStore
from bob_tui.widgets.transcript_model import TranscriptModel
from bob_tui.widgets.viewport import Viewport
from tests.support import in_process
from tests.support.model import call, says
from tests.support.terminal import DOWN, ENTER, ESCAPE, ctrl, paste

launch = in_process.launch
SEARCH = ctrl("s")


async def save_long_chat(workspace):
    task = str(uuid.uuid4())
    store = SessionStore(Folders.locate().sessions(workspace) / task)
    store.save_info(SessionInfo(task, workspace.as_uri(), "Long"))
    store.add_message(UserMessage("go"))
    store.save_entry(UserEntry(0, "The oldest Größe."))
    output = "filler\n" * 90 + "\x1b[31mgröße\x1b[0m in the output\n" + "filler\n" * 90
    store.save_entry(ToolEntry(1, "a", "run_command", "Run", "make", "success"), ToolDetail(output))
    for number in range(2, 1500):
        store.save_entry(TextEntry(number, "answer", f"Answer {number}."))
    store.save_entry(TextEntry(1500, "answer", "One **größe** here, and a last größe there."))
    await store.close()


def test_a_search_walks_the_whole_of_a_resumed_chat_and_its_tool_output(launch, workspace):
    asyncio.run(save_long_chat(workspace))
    terminal = launch(resume="latest", ready="a last größe")
    terminal.press("my draft", SEARCH, "GRÖßE")
    terminal.see("4 of 4")
    texts = ("One", "größe here", "größe there")
    terminal.until(lambda: len({terminal.style(text).bgcolor for text in texts}) == 3)
    current = terminal.style("größe there").bgcolor
    terminal.press(ENTER, SEARCH)
    terminal.see("2 of 4", "größe in the output")
    assert terminal.style("größe in").bgcolor == current
    terminal.resize(40, 10)
    terminal.until(lambda: "╰" + "─" * 38 + "╯" in terminal.text and "größe in" in terminal.text)
    terminal.resize(80, 24)
    terminal.press(ENTER)
    terminal.see("1 of 4", "The oldest Größe.", "Answer 2.")
    terminal.press(ENTER)
    terminal.see("4 of 4", "a last größe")
    terminal.press(DOWN, DOWN)
    terminal.see("2 of 4", "größe in the output")
    terminal.press(ESCAPE)
    terminal.see("› my draft", "größe in the output")
    terminal.until(lambda: terminal.style("größe in").bgcolor == terminal.style("filler").bgcolor)


def test_a_search_counts_what_arrives_and_holds_an_approval_back(launch, model, workspace):
    gate = model.hold()
    model.script(
        says("A [/b] first.", gate, " A [/b] second.", call("write_file", path="a", content="x"))
    )
    terminal = launch()
    terminal.press("go", ENTER)
    terminal.see("first.")
    terminal.press("/search [/b]", ENTER)
    terminal.see("1 of 1")
    gate.set()
    terminal.see("1 of 2", "An approval is waiting")
    terminal.press("y")
    terminal.see("No match")
    terminal.press(paste("long\n" * 50))
    terminal.see("200 characters at most")
    terminal.press(ESCAPE)
    terminal.await_approval("Create a")
    assert not (workspace / "a").exists()


async def test_what_was_taken_back_is_not_found(bob):
    bob.model.script(says("It is `round`ed **before**\ntax.\n```python\nx**2\n```"))
    await bob.turn()
    for words, counts in {"rounded before tax": [1], "x**2": [1], "python": [], " ": []}.items():
        assert [each.count for each in await bob.ask(SearchChat(words))] == counts
    bob.send(ClearConversation())
    await bob.next(EntriesTakenBack)
    assert await bob.ask(SearchChat("tax")) == ()


_WORDS = st.lists(st.sampled_from(["net sum", "漢字", "**net** sum", "`x`", "filler"]), max_size=30)


@given(_WORDS, st.integers(12, 60), st.sampled_from(["{}", "- {}", "> {}", "```\n{}\n```"]))
def test_each_counted_match_is_found_on_screen_however_it_wraps(words, width, form):
    entry = TextEntry(0, "answer", form.format(" ".join(["net sum", *words])))
    [counted] = count_matches("net sum", (), [(entry, None)])
    viewport = Viewport()
    viewport.width = width
    model = TranscriptModel(viewport)
    model.reset((entry,))
    model.look_for("net sum")
    assert model.matches.choose(0, counted.count - 1)
    assert not model.matches.choose(0, counted.count)
