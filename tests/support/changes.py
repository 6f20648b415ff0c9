"""Short ways for tests to change files through the model, and to take that back."""

from bob_tui.core import queries
from tests.support.model import call, says

LINES = "".join(f"line {number}\n" for number in range(1, 31))


async def turn(bob, *calls, text="go"):
    if bob.client is None:
        await bob.start(trust=True, auto_approve=True)
    bob.model.script(says(*calls), says("Done."))
    assert (await bob.turn(text=text)).ending == "completed"
    return bob.model.sent("tool")[-len(calls) :]


def edit(old, new, path="f"):
    return call("edit_file", path=path, old_text=old, new_text=new)


def run(command):
    return call("run_command", command=command)


async def undo(bob, prompt_id=None, **choices):
    preview = await bob.ask(queries.PreviewRewind(prompt_id))
    await bob.ask(queries.ApplyPreview(preview.id, **choices))
    return preview


async def redo(bob):
    preview = await bob.ask(queries.PreviewRedo())
    await bob.ask(queries.ApplyPreview(preview.id))
    return preview


def replace_in(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def tree(folder):
    """Each file's bytes and mode, and each link's target."""
    return {
        str(path.relative_to(folder)): path.readlink()
        if path.is_symlink()
        else (path.read_bytes(), path.stat().st_mode)
        for path in folder.rglob("*")
        if path.is_symlink() or path.is_file()
    }
