"""The help. Its first page holds all that a new user needs, and fits 80 by 24."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import zip_longest

from rich.text import Text

from bob_tui import actions
from bob_tui.actions import Action, hint
from bob_tui.core.bus import Client
from bob_tui.core.errors import BobError
from bob_tui.core.library_queries import ListLibrary
from bob_tui.core.sanitise import one_line
from bob_tui.screens.reader import Reader
from bob_tui.widgets import theme
from bob_tui.widgets.render.layout import BLANK, Block, fill, hang, wrap

Keys = Sequence[tuple[str, str]]

_COLUMN = 38
_WIDEST_COLUMN = 48
_KEY_COLUMNS = 11
_USAGE_COLUMNS = 24
_WIDEST = 100


async def own_commands(client: Client) -> list[Action]:
    """In the shape of actions. A built-in command hides one of the same name."""
    with suppress(BobError):  # the built-in ones are worth listing without them
        return [
            Action(
                one_line(each.name), one_line(each.description), "", one_line(each.argument_hint)
            )
            for each in (await client.query(ListLibrary())).commands
            if not actions.find(each.name)
        ]
    return []


def help_screen(own: Sequence[Action]) -> Reader:
    return Reader("Help", lambda: list(_blocks(own)), closing_action="help")


def key_groups() -> dict[str, Keys]:
    """Every key that the help explains, under its heading."""
    left, right = _essentials()
    return left | right | _further()


def _essentials() -> tuple[dict[str, Keys], dict[str, Keys]]:
    panes = " ".join(map(hint, ("changes", "todos", "agents", "findings")))
    left: dict[str, Keys] = {
        "Writing": (
            ("Enter", "Send, also while BOB works"),
            ("Tab", "Queue for after this turn"),
            (hint("newline"), "New line; or \\ then Enter"),
            ("@  $", "Mention a file, a skill"),
            ("/  !", "Command, shell command"),
            ("↑", "The queue, earlier prompts"),
            (hint("interrupt"), "Interrupt"),
            (hint("mode"), "Agent, Plan or Ask mode"),
            (hint("auto-approve"), "Auto-approve on or off"),
        ),
        "In the queue": (
            ("Enter", "Edit the message"),
            ("Tab", "Send it now"),
            ("Delete", "Remove it"),
            ("Shift+K J", "Move it up, down"),
        ),
        "Anywhere": (
            (hint("palette"), "Search the commands"),
            (hint("history"), "Search earlier prompts"),
            (hint("quit"), "Quit"),
        ),
    }
    right: dict[str, Keys] = {
        "In an approval": (
            ("y  n", "Approve once, reject"),
            ("g", "Such tools, for this task"),
            ("a", "This command, for this task"),
            ("r", "Save a rule for the project"),
            ("m", "Add a note for the model"),
            ("j  k", "Next, previous hunk"),
            ("Space", "Leave a hunk out, take it"),
            ("e", "Edit the proposal"),
            ("v", "Side by side or unified"),
        ),
        "Chat and panes": (
            ("PgUp PgDn", "Scroll the chat"),
            (hint("search"), "Search it"),
            (hint("details"), "Open tool output"),
            (hint("pane"), "Focus the next pane: arrows scroll it, Enter enlarges"),
            (panes, "Changes, todos, sub-agents, findings, full screen"),
            (hint("sidebar"), "Hide or show the side panes"),
        ),
    }
    return left, right


def _further() -> dict[str, Keys]:
    return {
        "More keys in the draft": (
            ("Ctrl+C", "Copy the selection, else interrupt; twice quits"),
            ("Ctrl+← →", "Move by a word"),
            ("Ctrl+_, Alt+Z", "Undo an edit"),
            *[(each.key_label, each.help) for each in actions.KEYS_ONLY if each.keys],
            *[("Ctrl+L", "Paint the whole screen again")] * (not actions.for_key("ctrl+l")),
            ("Ctrl+Z", "Suspend BOB; fg brings it back"),
        ),
        "More keys in an approval": (
            ("t", "Run the command in your terminal, to type a password"),
            ("w", "Read the reviewers' reasons and suggestions"),
            ("↑ ↓ PgUp PgDn", "Scroll the diff or the command"),
            ("Esc", "Reject"),
        ),
        "When reviewers object": (
            ("y", "Apply anyway, or keep what a command changed"),
            ("m", "Send the proposal back with a note"),
            ("n", "Drop the proposal"),
            ("u", "Revert what a command changed"),
        ),
        "Among the changes": (
            ("↑ ↓, j k", "Choose a file, a hunk"),
            ("a, r", "Accept or revert the hunk; with Shift, the file"),
            ("Ctrl+A", "Accept all"),
        ),
        "Among the findings": (
            ("Enter", "Open the code; e then opens your editor"),
            ("f", "Have BOB fix it"),
            ("d", "Dismiss it, with a reason if you like"),
            ("m", "Mark it as fixed, or reopen it"),
            ("a", "Review its file again"),
            ("+", "Send it to the backlog; also in the side pane"),
            ("r, s, t", "Filter by reviewer, severity and status"),
            ("b", "Next branch"),
            ("v", "Read a reviewed branch's diff; n and p jump between findings"),
        ),
        "Among the sub-agents": (
            ("Enter", "Open its transcript"),
            ("x", "Cancel it, with those that it started"),
        ),
    }


def _blocks(own: Sequence[Action]) -> Iterator[Block]:
    yield Block(partial(_draw_columns, *_essentials()))
    for heading, listed in (("Your commands", own), ("Commands", actions.ACTIONS)):
        if listed:
            yield from (BLANK, Block(partial(wrap, Text(heading, theme.strong))))
            yield from (Block(partial(_draw_command, action)) for action in listed)
    for heading, keys in _further().items():
        yield from (BLANK, Block(partial(_draw_groups, {heading: keys}, _USAGE_COLUMNS)))
    advice = "The setting ui.keys gives any command a key, or another one."
    yield from (BLANK, Block(partial(wrap, Text(advice, theme.muted))))


def _draw_columns(left: dict[str, Keys], right: dict[str, Keys], width: int) -> list[Text]:
    if width < 2 * _COLUMN + 1:
        return _draw_groups(left | right, _KEY_COLUMNS, width)
    half = min(width // 2, _WIDEST_COLUMN) - 1
    pairs = zip_longest(
        _draw_groups(left, _KEY_COLUMNS - 1, half),
        _draw_groups(right, _KEY_COLUMNS + 1, min(width - half - 1, _WIDEST_COLUMN)),
        fillvalue=Text(),
    )
    return [Text.assemble(fill(first, half + 1), second) for first, second in pairs]


def _draw_groups(groups: dict[str, Keys], key_columns: int, width: int) -> list[Text]:
    lines: list[Text] = []
    for heading, keys in groups.items():
        lines += [*[Text()] * bool(lines), Text(heading, theme.strong)]
        for key, meaning in keys:
            lines += _row(key, Text(meaning), key_columns, width)
    return lines


def _draw_command(action: Action, width: int) -> list[Text]:
    meaning = Text.assemble(action.help, (f"  {action.key_labels}".rstrip(), theme.key))
    return _row(action.usage, meaning, _USAGE_COLUMNS, min(width, _WIDEST))


def _row(name: str, meaning: Text, columns: int, width: int) -> list[Text]:
    """A name that is too long for its column gets a line of its own."""
    columns, label = min(columns, width // 3), Text(name, theme.accent)
    lines = wrap(meaning, width - columns)
    if label.cell_len < columns:
        return hang(lines, fill(label, columns))
    return [*wrap(label, width), *hang(lines, Text(" " * columns))]
