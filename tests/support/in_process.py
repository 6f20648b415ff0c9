"""The app and a real session in the test's own process, behind the methods of `Terminal`.

It serves the tests of what screens do, at a fraction of the cost. Keys are still bytes, read by
Textual's parser. What depends on a terminal or on a process needs the real `Terminal`.
BOB runs only while the test is inside one of these methods.
"""

import asyncio
import time

import pytest
from rich.cells import cell_len
from textual.events import Callback

from bob_tui import actions
from bob_tui.core.agent.startup import open_session
from bob_tui.core.options import SessionOptions
from bob_tui.core.permissions.trust import record_trust, recorded_trust
from bob_tui.core.settings.folders import Folders
from bob_tui.widgets.internals import InputParser
from tests.support import headless
from tests.support.terminal import ESCAPE
from tests.support.user import User
from tests.support.waiting import LIMIT_SECONDS


@pytest.fixture
def launch(workspace, configure):
    opened = []

    def launch(*, size=(80, 24), ready="· Local", is_new_folder=False, **options):
        if not is_new_folder and recorded_trust(Folders.locate(), workspace) is None:
            record_trust(Folders.locate(), workspace, trusted=False)
        names = frozenset(action.name for action in actions.ACTIONS)
        session = SessionOptions(workspace, can_ask=True, built_in_commands=names, **options)
        opened.append(InProcess(session, size))
        opened[-1].see(ready)
        return opened[-1]

    yield launch
    for each in opened:
        each.close()


class InProcess(User):
    def __init__(self, options, size):
        self._strips, self._updates, self._bursts = [], 1, []
        self._loop = asyncio.new_event_loop()
        self._started = self._loop.create_future()
        self._running = self._loop.create_task(self._run(options, size))
        self._wait(asyncio.wait([self._started, self._running], return_when="FIRST_COMPLETED"))
        self._raise_a_crash()

    async def _run(self, options, size):
        async with open_session(options) as client:
            self.app = app = headless.new_app(client)
            app._display = self._note_update
            app.call_later(self._started.set_result, None)
            await app.run_async(headless=True, size=size)
            await app.keep_draft()
        if isinstance(app.return_value, Exception):
            raise app.return_value

    def _note_update(self, screen, update):
        self._updates += 1

    @property
    def lines(self):
        return [strip.text for strip in self._strips]

    @property
    def text(self):
        return "\n".join(self.lines)

    def press(self, *keys):
        """In one burst. An Escape by itself is a key, as if a pause followed it."""
        typed = "".join("\x1b[27u" if key == ESCAPE else key for key in keys)
        taken = Callback(lambda: self._bursts.pop())
        self._bursts.append(typed)
        self._loop.call_soon(self._post, [*InputParser().feed(typed), taken])

    def _post(self, events):
        with self.app._context():
            for event in events:
                self.app._driver.process_message(event)

    def resize(self, columns, rows):
        self._wait(headless.resize(self.app, columns, rows))

    def until(self, condition):
        self._wait(self._until(condition))

    async def _until(self, condition):
        deadline = time.monotonic() + LIMIT_SECONDS
        while not self._running.done():
            with self.app._context():
                await headless.settle(self.app, ends_grace=False)
                self._look()
                if condition():
                    return
                assert time.monotonic() < deadline, f"the condition never held:\n{self.text}"
                if self._bursts or not headless.skip_a_wait(self.app):
                    await asyncio.sleep(0.005)
        self._raise_a_crash()
        assert condition(), "BOB has ended"

    def _look(self):
        if self._updates and self.app.screen_stack:
            self._updates, self._strips = 0, self.app.screen._compositor.render_strips()

    def find(self, text):
        """The column and row where the text starts."""
        row, line = next((y, line) for y, line in enumerate(self.lines) if text in line)
        return cell_len(line[: line.index(text)]), row

    def style(self, text):
        column, row = self.find(text)
        return next(iter(self._strips[row].crop(column, column + 1))).style

    def approval_is_armed(self, hint="n reject"):
        """Its keys turn bold once they count."""
        return hint in self.text and bool(self.style(hint).bold)

    def exit_code(self):
        self._wait(asyncio.wait_for(self._running, LIMIT_SECONDS))
        return self.app.return_code

    def close(self):
        try:
            if not self._running.done():
                self._loop.call_soon(self.app.exit)
            self.exit_code()
        finally:
            actions.rebind(())
            self._wait(self._loop.shutdown_asyncgens())
            self._loop.close()

    def _wait(self, work):
        return self._loop.run_until_complete(work)

    def _raise_a_crash(self):
        if self._running.done():
            self._running.result()
