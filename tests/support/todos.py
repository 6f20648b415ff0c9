"""Short ways for tests to send todo lists and to look at them."""

from bob_tui.core import commands, events, queries
from tests.support.model import call, says


def items(*titles):
    """A title that ends in "!" is completed."""
    return [
        {"id": at, "title": t.rstrip("!"), "status": "completed" if "!" in t else "not-started"}
        for at, t in enumerate(titles, 1)
    ]


def lists(*titles):
    return call("manage_todo_list", todos=items(*titles))


async def send(bob, *titles):
    return await bob.use("manage_todo_list", todos=items(*titles))


async def own(bob):
    todos = (await bob.ask(queries.ListTodos())).own
    return [todo.title + "!" * (todo.status == "completed") for todo in todos]


async def others(bob):
    return [todo.title for todo in (await bob.ask(queries.ListTodos())).others]


async def take_up(bob, *calls):
    """Return the prompt that /continue sent."""
    bob.model.script(*map(says, calls), says("Done."))
    bob.send(commands.Continue(with_tasks=True))
    assert (await bob.finish()).ending == "completed"
    return bob.model.sent("user")[-1]


async def finds_nothing(bob):
    """Return the notices that /continue gave."""
    before = len(await bob.notices())
    bob.send(commands.Continue(with_tasks=True))
    while "There is nothing to continue." not in (await bob.notices())[before:]:
        await bob.next(events.EntryAdded)
    return (await bob.notices())[before:]


def write(file, text):
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(text.encode() if isinstance(text, str) else text)


def boxes(file):
    return [line for line in file.read_text().splitlines() if line.startswith("- [")]
