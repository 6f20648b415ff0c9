"""What reaches the model when a message mentions files."""

from bob_tui.core import commands, events, queries
from bob_tui.core.state import ToolEntry, UserEntry
from tests.support.model import call, says
from tests.support.repository import write
from tests.support.waiting import until
from tests.support.warm import run_bob

LINE = "x" * 99 + "\n"


async def send(bob, text, *choices):
    bob.model.script(says("Seen."))
    await bob.turn(*choices, text=text)
    return bob.model.sent("user", -1)[-1]


async def rows(bob):
    entries = (await bob.snapshot()).entries
    return [(each.subject, each.summary) for each in entries if isinstance(each, ToolEntry)]


async def test_files_lines_and_folders_are_embedded_once_and_shown(bob, workspace):
    write(workspace, {"a b.md": "\ufeff```\r\n@c.py\r\n", "c.py": "1\n2\n3\n4\n", "d/e": ""})
    text = "Compare @a b.md, @c.py:2-3 and @d. Not me@c.py, but @c.py:2-3!"
    assert await send(bob, text) == (
        f"{text}\n\nThe content of @a b.md:\n````\n```\n@c.py\n````"
        "\n\nThe content of @c.py:2-3:\n```\n2\n3\n```\n\nThe content of @d:\n```\ne\n```"
    )
    assert await rows(bob) == [("a b.md", "2 lines"), ("c.py:2-3", "lines 2–3"), ("d", "1 entry")]
    assert [e.text for e in (await bob.snapshot()).entries if isinstance(e, UserEntry)] == [text]


async def test_cuts_are_marked_for_the_model_and_shown_to_the_user(bob, workspace):
    write(workspace, {f"f{n}": LINE * 2000 for n in range(6)})
    write(workspace, {f"many/{n:02}": "" for n in range(60)})
    sent = await send(bob, "@many " + " ".join(f"@f{n}" for n in range(6)))
    assert 495 * 1024 < len(sent) < 501 * 1024
    assert "49\n[Cut at 50 of 60 entries." in sent
    assert sent.count("Go on with start_line=1025.]") == 4
    assert sent.endswith("[@f5 is not attached. It was cut, as a message takes 500 KB.]")
    summaries = [summary for _, summary in await rows(bob)]
    assert summaries[:2] == ["cut at 50 of 60 entries", "lines 1–1024, cut at 100 KB"]
    assert summaries[-1] == "left out: a message takes 500 KB"


async def test_a_small_window_takes_less(bob, workspace, configure):
    configure("contextWindow = 8192\n")
    write(workspace, {"f": LINE * 2000})
    assert len(await send(bob, "@f")) < 17_000
    assert "cut at 16 KB" in (await rows(bob))[0][1]


async def test_mentions_obey_the_read_rules(bob, workspace, home):
    write(workspace, {".env": "hush1", "hidden": "hush2", ".bobignore": "hidden", "bin": "hush3\0"})
    (workspace / "link").symlink_to(".env")
    (home / "outside").write_text("from outside")
    await bob.start(trust=True)
    sent = await send(bob, "@.env @hidden @link @bin @~/outside", "reject", "reject", "once")
    assert "hush" not in sent
    assert "from outside" in sent
    asked = [event.approval for event in bob.all(events.ApprovalRequested)]
    assert [each.always_asks for each in asked] == [True, True, False]
    assert "Not attached. hidden is hidden by .bobignore." in await bob.notices()


async def test_a_queued_mention_is_read_when_it_is_delivered(bob, workspace, model):
    hold = model.hold()
    model.script(says(hold, call("write_file", path="f", content="new")), says("Done."))
    await bob.start(trust=True, auto_approve=True)
    await bob.submit("go")
    await until(lambda: model.requests)
    await bob.submit("and see @f")
    hold.set()
    await bob.finish()
    assert model.sent("user", 1)[-1].endswith("```\nnew\n```")


async def test_an_interrupt_at_the_question_keeps_what_was_read(bob, workspace):
    write(workspace, {"a": "first", ".env": "hush", "b": "never"})
    await bob.submit("@a @.env @b")
    await bob.approval()
    bob.send(commands.Interrupt())
    assert (await bob.finish()).ending == "interrupted"
    sent = await send(bob, "go on")
    assert ("first" in sent, "hush" in sent, "never" in sent) == (True, False, False)


async def test_a_resumed_chat_has_the_content_and_undo_gives_back_what_was_typed(bob, workspace):
    write(workspace, {"a": "first", ".bob/commands/see.md": "Look at @$1 closely."})
    await bob.start(trust=True)
    sent = await send(bob, "/see a")
    assert sent == "Look at @a closely.\n\nThe content of @a:\n```\nfirst\n```"
    await bob.start(resume="latest")
    await send(bob, "more")
    assert bob.model.sent("user", -1)[0] == sent
    assert sorted(each.text for each in await bob.ask(queries.ListPrompts())) == ["/see a", "more"]


def test_in_bob_run_only_the_arguments_count(workspace, model, configure):
    write(workspace, {"a": "from a", "b": "from b", ".bob/commands/see.md": "See $ARGUMENTS"})
    write(workspace, {".bob/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: d\n---\nSweep."})

    def sent(*words, piped=""):
        model.script(says("Seen."))
        run_bob("run", "--trust", *words, cwd=workspace, piped=piped).check_returncode()
        return model.sent("user", -1)[-1]

    both = sent("/see", "@a", "$tidy", piped="@b")
    assert both.startswith("See @a $tidy\n\n@b\n\n")
    assert ("from a" in both, "Sweep." in both, "from b" in both) == (True, True, False)
    assert sent(piped="/see @a $tidy") == "/see @a $tidy"
    assert sent("!touch made") == "!touch made"
