"""The screen that lists the instructions, commands and skills in use, and their problems."""

from collections.abc import Iterator, Sequence
from functools import partial

from rich.text import Text

from bob_tui.core.bus import Client
from bob_tui.core.library_queries import ListLibrary, Loaded, Offered
from bob_tui.core.sanitise import one_line
from bob_tui.screens.base import KeyboardScreen
from bob_tui.screens.reader import Reader
from bob_tui.widgets import theme
from bob_tui.widgets.render.layout import BLANK, Block, hang, wrap

_UNTRUSTED = "This folder is not trusted, so only your own files count. /trust changes that."


async def open_library(screen: KeyboardScreen, client: Client) -> None:
    loaded = await client.query(ListLibrary())
    await screen.app.push_screen(library_screen(loaded))


def library_screen(loaded: Loaded) -> Reader:
    return Reader("Instructions, commands and skills", lambda: list(_blocks(loaded)))


def _blocks(loaded: Loaded) -> Iterator[Block]:
    if loaded.problems:
        yield _line(Text("Problems", theme.strong))
        for problem in loaded.problems:
            yield _line(Text(one_line(problem)), Text("! ", theme.warning))
        yield BLANK
    yield _line(Text("Instructions", theme.strong))
    for source in loaded.instructions:
        yield _line(Text(one_line(source)), Text("  "))
    if not loaded.instructions:
        yield _hint("None. Write them in AGENTS.md.")
    yield from _section("Commands", "/", loaded.commands, ".bob/commands/NAME.md")
    yield from _section("Skills", "$", loaded.skills, ".bob/skills/NAME/SKILL.md")
    yield BLANK
    own = f"For every project, put AGENTS.md, commands/ and skills/ in {loaded.own_folder}."
    yield _line(Text(one_line(own), theme.muted))
    if not loaded.is_trusted:
        yield _line(Text(_UNTRUSTED, theme.muted))


def _section(title: str, sign: str, offers: Sequence[Offered], place: str) -> Iterator[Block]:
    yield from (BLANK, _line(Text(title, theme.strong)))
    for offer in offers:
        head = Text.assemble(
            (one_line(sign + offer.name), theme.accent),
            one_line(f" {offer.argument_hint}".rstrip()),
            (f"  {one_line(offer.source)}", theme.faint),
        )
        yield _line(head, Text("  "))
        yield _line(Text(one_line(offer.description), theme.muted), Text("    "))
    if not offers:
        yield _hint(f"None. {place} becomes {sign}NAME.")


def _hint(text: str) -> Block:
    return _line(Text(text, theme.muted), Text("  "))


def _line(text: Text, sign: Text | None = None) -> Block:
    return Block(partial(_draw, text, sign or Text()))


def _draw(text: Text, sign: Text, width: int) -> list[Text]:
    return hang(wrap(text, width - sign.cell_len), sign)
