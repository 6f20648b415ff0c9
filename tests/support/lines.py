"""`bob --plain` in a real pseudo-terminal, read as the run of text that it is."""

import os
import re

import pytest

from bob_tui.core.permissions.trust import record_trust
from bob_tui.core.settings.folders import Folders
from tests.support.terminal import ENTER, Terminal

_CONTROL = re.compile(rb"[\x00-\x06\x08\x0b\x0c\x0e-\x1f\x7f]|\r(?!\n)|\xc2[\x80-\x9f]")


class Lines(Terminal):
    _heard = 0

    @property
    def text(self):
        return self.output.decode(errors="replace").replace("\r\n", "\n").replace("\a", "")

    @property
    def controls(self):
        return _CONTROL.findall(self.output)

    def hear(self, *texts):
        """Wait for each in turn, after what was heard before. Return all that came meanwhile."""
        start = self._heard
        for text in texts:
            self.until(lambda text=text: text in self.text[self._heard :])
            self._heard = self.text.index(text, self._heard) + len(text)
        return self.text[start : self._heard]

    def enter(self, line, *replies):
        self.press(line, ENTER)
        return self.hear(*replies)

    def do(self, line):
        """All that is said up to the next prompt."""
        return self.enter(line, "\nYou: ").removeprefix(f"{line}\n").removesuffix("You: ")


@pytest.fixture
def plain(workspace, configure):
    opened = []

    def plain(*arguments, ready="You: ", flag=("--plain",), trusted=True, term="xterm", **env):
        if trusted:
            record_trust(Folders.locate(), workspace, trusted=True)
        opened.append(Lines(workspace, *arguments, *flag, env=os.environ | env, term=term))
        opened[-1].hear(ready)
        return opened[-1]

    yield plain
    for terminal in opened:
        terminal.close()
