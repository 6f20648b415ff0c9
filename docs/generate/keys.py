"""The keys, as F1 lists them."""

from collections.abc import Iterator

from bob_tui.actions import ACTIONS, KEYS_ONLY
from bob_tui.screens.help import _essentials, _further
from docs.generate.markdown import code, plain, table

_OPENING = """\
# Keys

F1 shows these keys in BOB. [Your own keys](../settings.md#your-own-keys) explains how to change
those of [the last table](#keys-that-you-can-change); the others are fixed."""


def blocks() -> Iterator[str]:
    yield _OPENING
    left, right = _essentials()
    for heading, keys in (left | right | _further()).items():
        yield f"## {heading}"
        yield table(("Key", "Does"), ((code(key), plain(meaning)) for key, meaning in keys))
    yield "## Keys that you can change"
    yield "Any other [slash command](commands.md#slash-commands) can be given a key too."
    bound = (action for action in (*ACTIONS, *KEYS_ONLY) if action.keys)
    yield table(
        ("Key", "Name in `ui.keys`", "Does"),
        ((code(action.key_labels), code(action.name), plain(action.help)) for action in bound),
    )
