"""The app without a terminal: steps to play, and waiting until it has nothing left to do.

Textual's pilot guesses at that from the process's CPU time, 40 ms a key. Here the event loop is
asked, and what only waits for the clock (the next frame, a grace time) is let go at once.
"""

import asyncio
import time
from contextlib import asynccontextmanager, contextmanager
from types import SimpleNamespace
from unittest.mock import AsyncMock, patch

import pytest
from textual.events import Key, Resize
from textual.geometry import Size
from textual.keys import _character_to_key

from bob_tui.app import BobApp
from bob_tui.widgets.grace import Grace
from bob_tui.widgets.pager import Pager
from bob_tui.widgets.throttle import Throttle
from tests.support.waiting import LIMIT_SECONDS

NOW = 100_000
at_both_sizes = pytest.mark.parametrize("size", [(80, 24), (140, 40)], ids=["80x24", "140x40"])
_HELPERS = ("grace", "fetching", "reloading", "working")
_parsed_rules = {}


def shown(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


def key(name):
    if name == "space" or len(name) == 1:
        character = " " if name == "space" else name
        return Key(name if name.isalnum() else _character_to_key(name), character)
    return Key(name, None)


def new_app(client):
    app = BobApp(client)
    app.stylesheet._parse_cache = _parsed_rules  # each app has the same styles and variables
    return app


@contextmanager
def still_clocks():
    with (
        patch("bob_tui.widgets.activity.time", SimpleNamespace(monotonic=lambda: 0)),
        patch("bob_tui.widgets.render.sub_agents.now_ms", lambda: NOW),
    ):
        yield


@asynccontextmanager
async def running(client, *steps, size=(80, 24)):
    app = new_app(client)
    async with app.run_test(size=size):
        await play(app, *steps)
        yield app


def looks_as_before(snap_compare, app, steps, size):
    async def run(pilot):
        await play(app, *steps)
        pilot.pause = pilot.wait_for_scheduled_animations = AsyncMock()  # it is at rest already

    with still_clocks():
        return snap_compare(app, terminal_size=size, run_before=run)


async def play(app, *steps):
    """A step is a key, a "/command" to send, ("text to type",), an event or a function."""
    await settle(app)
    for step in steps:
        if callable(step):
            step(app)
        elif isinstance(step, tuple):
            await burst(app, *step[0])
        elif isinstance(step, str) and step.startswith("/") and step != "/":
            app.chat.composer.set_draft(step)
            await burst(app, "enter")
        else:
            await burst(app, step)
        await settle(app)


async def burst(app, *keys):
    """Return once the app has taken them, which may be before it has drawn anything."""
    taken = asyncio.Event()
    for each in keys:
        app.post_message(key(each) if isinstance(each, str) else each)
    app.call_later(taken.set)
    await asyncio.wait_for(taken.wait(), LIMIT_SECONDS)


async def resize(app, *size):
    app._driver._size = size = Size(*size)
    app.post_message(Resize(size, size))
    await settle(app)


async def settle(app, *, ends_grace=True, awaits_replies=True):
    loop, deadline = asyncio.get_running_loop(), time.monotonic() + LIMIT_SECONDS
    while app.is_running and app.return_code is None:
        assert time.monotonic() < deadline, f"the app never came to rest:\n{shown(app)}"
        await asyncio.sleep(0)
        if loop._ready:
            continue
        if app._resize_timer:
            app._check_resize()
        elif awaits_replies and not all(part.settled for part in _parts(app, Pager | Throttle)):
            await asyncio.sleep(0.001)
        elif due := [each for each in app.screen_stack if each._update_timer._active.is_set()]:
            due[0]._on_timer_update()
        elif not (ends_grace and skip_a_wait(app)):
            return


def skip_a_wait(app):
    """Let a grace time or the pause in typing be over. Return whether there was one."""
    editor = app.chat.composer.editor
    if editor.last_typed_at and app.chat._pause_timer:
        editor.last_typed_at = 0
        app.chat.call_later(app.chat._show_state)
        return True
    for grace in _parts(app, Grace):
        if grace.has_begun and not grace.is_over:
            grace._timer.stop()
            grace._end()
            return True
    return False


def _parts(app, kind):
    nodes = (node for screen in app.screen_stack for node in screen.walk_children(with_self=True))
    return [
        part
        for node in nodes
        for part in (node, *(getattr(node, name, None) for name in _HELPERS))
        if isinstance(part, kind)
    ]
