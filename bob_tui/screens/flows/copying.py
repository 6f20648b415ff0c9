"""Copying the last answer or one of its code blocks, or saving it where copying cannot work."""

import asyncio
from contextlib import suppress
from itertools import count as numbers
from pathlib import Path

from bob_tui.core.errors import BobError
from bob_tui.core.frozen import frozen
from bob_tui.core.sanitise import clean
from bob_tui.core.wording import cause_of, count
from bob_tui.screens import clipboard
from bob_tui.screens.dialog import Back, Dialog
from bob_tui.widgets.question import Option, Question

_WHOLE = ("0", "all", "answer")
_SUFFIXES = {
    "python": "py",
    "bash": "sh",
    "shell": "sh",
    "javascript": "js",
    "typescript": "ts",
    "rust": "rs",
    "ruby": "rb",
    "markdown": "md",
    "text": "txt",
}
_LONGEST_SUFFIX = 4
_UNCONFIRMED = (
    "A terminal does not say whether it took them. If pasting gives something else, save a file, "
    "or select the text with the terminal itself after /mouse or with ui.mouse = false."
)


@frozen
class Excerpt:
    text: str
    language: str
    stem: str = "snippet"

    @property
    def suffix(self) -> str:
        suffix = _SUFFIXES.get(self.language, self.language)
        return suffix if suffix.isalnum() and len(suffix) <= _LONGEST_SUFFIX else "txt"


def excerpts(answer: str) -> list[Excerpt]:
    """The answer, then its code blocks. Control codes go, as a shell would act on a paste's."""
    from markdown_it import MarkdownIt

    answer = clean(answer)
    parser = MarkdownIt("commonmark", {"html": False}).disable("inline")
    return [Excerpt(answer, "markdown", "answer")] + [
        Excerpt(token.content.removesuffix("\n"), token.info.strip().partition(" ")[0].lower())
        for token in parser.parse(answer)
        if token.type in ("fence", "code_block") and token.content.strip()
    ]


def named(offered: list[Excerpt], wanted: str) -> Excerpt:
    by_name = {str(number): each for number, each in enumerate(offered)}
    if excerpt := offered[0] if wanted.lower() in _WHOLE else by_name.get(wanted):
        return excerpt
    blocks = count(len(offered) - 1, "code block")
    ways = "/copy, /copy all or /copy NUMBER" if len(offered) > 1 else "/copy"
    raise BobError(f"The last answer has {blocks}. Write {ways}.")


async def copy(dialog: Dialog, offered: list[Excerpt]) -> None:
    excerpt, key = offered[0], "enter"
    if len(offered) > 1:
        options = [_option(number, each) for number, each in enumerate(offered)]
        question = Question("Copy from the last answer", options=options)
        excerpt, key = await dialog.browse(question, {"enter": "copy", "tab": "save to a file"})
    if key == "enter":
        try:
            title, text = await clipboard.send(dialog.app, excerpt.text), _UNCONFIRMED
            choices = [Option("Done", False), Option("Save it to a file…", True)]
        except BobError as error:
            title, text = "Nothing was copied", str(error)
            choices = [Option("Save it to a file…", True), Option("Leave it", False)]
        if not await dialog.choose(title, choices, text):
            return
    await _save(dialog, excerpt)


def _option(number: int, excerpt: Excerpt) -> Option[Excerpt]:
    size = count(excerpt.text.strip("\n").count("\n") + 1, "line")
    label = f"{number}  {excerpt.language or 'code'}" if number else "The whole answer"
    return Option(label, excerpt, excerpt.text.strip().partition("\n")[0], mark=size)


async def _save(dialog: Dialog, excerpt: Excerpt) -> None:
    root = Path(dialog.status().workspace)
    name = await asyncio.to_thread(_free_name, root, excerpt)
    about = f"In {dialog.status().workspace}, unless you give a path. No file is overwritten."
    while True:
        name = (await dialog.ask("Save it as", about, name)).strip("\"'")
        try:
            await asyncio.to_thread(_write_new, root, name, excerpt.text)
            break
        except BobError as error:
            dialog.remark("error", str(error))
    with suppress(Back):
        await dialog.choose(f"Saved {name}", [Option("Done", None)])


def _free_name(root: Path, excerpt: Excerpt) -> str:
    names = (f"{excerpt.stem}{f'-{n}' * (n > 1)}.{excerpt.suffix}" for n in numbers(1))
    return next(name for name in names if not (root.expanduser() / name).exists())


def _write_new(root: Path, name: str, text: str) -> None:
    if not name:
        raise BobError("Give the file a name.")
    try:
        path = root.expanduser() / Path(name).expanduser()
        path.touch(exist_ok=False)
        try:
            path.write_text(text.removesuffix("\n") + "\n", encoding="utf-8")
        except OSError:
            path.unlink()  # or a part would pass for the whole, and take the name
            raise
    except FileExistsError:
        raise BobError(f"{name} exists already; choose another name.") from None
    except (OSError, ValueError, RuntimeError) as error:  # the last for an unknown ~user
        raise BobError(f"Cannot write {name} ({cause_of(error)}); name another.") from None
