import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bob_tui.core import commands, queries
from bob_tui.core.errors import BobError
from bob_tui.core.memory.keeper import Memory
from bob_tui.core.memory.names import PURPOSES
from bob_tui.core.memory.prompt import Recalled, render
from bob_tui.core.settings.model import MemorySettings
from tests.support.changes import turn
from tests.support.model import call, says


@pytest.fixture
def prompt(open_folder):
    def prompt(window=128_000, can_write=True, **settings):
        memory = Memory(open_folder(**settings))
        memory.load()
        return memory.prompt(window, lambda _: can_write)

    return prompt


async def system_prompt(bob):
    bob.model.script(says("Hello."))
    await bob.turn()
    return bob.model.sent("system")[0]


def test_it_holds_the_files_their_purposes_and_the_duties(prompt, put):
    put(".bob/soul.md", "\ufeffBe terse.\r\nBe kind.\r\n")
    put(".bob/api.md", "Version 2.")
    put(".bob/TASKS.md", "- [ ] a chore")
    put(".bob/memory/2030-05-19.md", "yesterday")
    put(".bob/memory/2030-01-01.md", "long ago")
    text = prompt()
    wanted = ("\nBe terse.\nBe kind.\n", "Version 2.", "yesterday", "behave as SOUL.md")
    assert all(part in text for part in (*wanted, *PURPOSES.values(), "memory_append"))
    assert not any(part in text for part in ("a chore", "long ago", "\ufeff", "[Cut"))
    assert "memory_append" not in prompt(can_write=False)
    assert "Be terse" not in prompt(auto_inject=False)
    assert not any(part in prompt(daily_logs=False) for part in ("yesterday", "log"))
    assert prompt(enabled=False) == ""


def test_an_empty_or_hidden_memory_costs_little(prompt, put):
    assert len(prompt()) < 600
    assert prompt(can_write=False) == ""
    put(".bob/MEMORY.md")
    put(".bobignore", ".bob/")
    assert prompt() == ""


def test_cuts_are_marked_and_take_the_oldest_logs_first(prompt, put):
    put(".bob/MEMORY.md", "".join(f"fact {n:03}\n" for n in range(100)))
    for day in (18, 19, 20):
        put(f".bob/memory/2030-05-{day}.md", "".join(f"{day} at {n:02}\n" for n in range(20)))
    text = prompt(max_chars_per_file=200, max_total_chars=480)
    assert "fact 021\n[Cut" in text
    assert '.md">\n20 at 00' in text
    assert "earlier lines.]\n19 at 09" in text
    assert text.endswith("left out: memory/2030-05-18.md.]")


def test_long_files_do_not_crowd_out_a_short_one(prompt, put):
    for name in PURPOSES:
        put(f".bob/{name}", "I am Ada." if name == "IDENTITY.md" else "word\n" * 5000)
    text = prompt(window=8192)
    assert "I am Ada." in text
    assert text.count("[Cut") == 5
    assert 3500 < len(text) <= 4096


@given(
    st.dictionaries(
        st.sampled_from([*PURPOSES, "a.md", "memory/2030-05-19.md", "memory/2030-05-20.md"]),
        st.builds(str.__mul__, st.sampled_from(["§", "§§§\n", "§你好"]), st.integers(1, 4000)),
    ),
    st.integers(2048, 200_000),
    st.integers(0, 9000),
    st.integers(0, 30_000),
)
def test_it_stays_within_the_limits_and_marks_each_loss(texts, window, each, total):
    settings = MemorySettings(max_chars_per_file=each, max_total_chars=total)
    text = render(Recalled(settings, texts), window, has_duties=True)
    assert len(text.encode()) <= window // 2
    assert text.count("§") <= total
    assert all(part.count("§") <= each for part in text.split("<memory"))
    assert "[Cut" in text or text.count("§") == "".join(texts.values()).count("§")


def test_a_huge_file_is_not_read_whole(prompt, put):
    put(".bob/MEMORY.md", "fact\n" * 4_000_000)
    prompt()
    tracemalloc.start()
    text = prompt()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "fact\n[Cut" in text
    assert peak < 2_000_000


def test_a_file_that_is_not_text_is_named_and_the_rest_is_used(prompt, put, told):
    put(".bob/MEMORY.md", "fact".encode("utf-16"))
    put(".bob/TOOLS.md", "make test")
    assert "make test" in prompt()
    assert len(told) == 1
    assert ".bob/MEMORY.md" in told[0]


async def test_it_stays_the_same_through_writes_and_midnight(bob, put, set_day):
    put(".bob/MEMORY.md", "first fact")
    await turn(bob, call("memory_append", file="MEMORY.md", content="second fact"))
    set_day(21)
    await turn(bob, call("write_file", path="f", content="x"))
    last = await system_prompt(bob)
    assert {request["messages"][0]["content"] for request in bob.model.requests} == {last}
    assert "first fact" in last
    assert "second fact" not in last
    await bob.start()
    assert "second fact" in await system_prompt(bob)


async def test_it_follows_trust(bob, put):
    put(".bob/SOUL.md", "Speak like a pirate.")
    assert "SOUL.md" not in await system_prompt(bob)
    await bob.start(trust=True)
    assert "pirate" in await system_prompt(bob)


async def test_an_untrusted_folder_names_the_memory_that_it_ignores(bob, put, configure):
    configure('[memory]\nfolderName = "notes"')
    put("notes/SOUL.md")
    await bob.start()
    assert (await bob.ask(queries.ListPermissions())).ignored == ("notes/SOUL.md",)


async def test_what_the_user_saves_counts_from_the_next_turn(bob, put):
    file = put(".bob/MEMORY.md", b"\xef\xbb\xbfold\r\nf\xfcr\r\n")
    await bob.start(trust=True)
    await system_prompt(bob)
    before = await bob.ask(queries.ReadMemory("memory"))
    await bob.ask(queries.SaveMemory("memory", before.replace("old", "new fact"), before))
    assert file.read_bytes() == b"\xef\xbb\xbfnew fact\r\nf\xfcr\r\n"
    assert "new fact" in await system_prompt(bob)
    with pytest.raises(BobError, match="changed meanwhile"):
        await bob.ask(queries.SaveMemory("memory", "stale", before))
    assert b"new fact" in file.read_bytes()


async def test_looking_creates_nothing(bob, workspace):
    await bob.start(trust=True)
    await system_prompt(bob)
    listed = await bob.ask(queries.ListMemory())
    assert [(file.name, file.size) for file in listed] == [(name, None) for name in PURPOSES]
    assert await bob.ask(queries.ReadMemory("SOUL.md")) == ""
    await bob.close()
    assert not any(workspace.iterdir())


async def test_init_starts_a_turn_unless_memory_is_off(bob, model, configure):
    await bob.start(trust=True)
    model.script(says("Done."))
    bob.send(commands.InitMemory())
    await bob.finish()
    assert "ARCHITECTURE.md" in model.sent("user")[0]
    configure("[memory]\nenabled = false")
    await bob.start()
    bob.send(commands.InitMemory())
    assert "memory.enabled" in (await bob.notices())[-1]
