"""What /copy sends to a real pseudo-terminal, also through tmux, and what it saves."""

import base64
import re
import shutil
import subprocess
import tempfile

import pytest

from bob_tui.screens.clipboard import MOST_BYTES
from bob_tui.screens.flows.copying import excerpts
from tests.support import in_process
from tests.support import terminal as terminals
from tests.support.model import says
from tests.support.terminal import DOWN, ENTER, TAB

launch = in_process.launch
CODE = "def größe():\n\treturn '" + "long " * 30 + "'"
ANSWER = (
    f"Use **this**:\n\n```python\n{CODE}\n```\n\n1. Then:\n   ```sh\n   make test\n   ```\n\nEnd."
)


def copied(terminal):
    sent = re.findall(rb"\x1b\]52;c?;([^\a]*)\a", terminal.output)
    return [base64.b64decode(each).decode() for each in sent]


def answered(start, model, answer=ANSWER):
    model.script(says(answer))
    terminal = start()
    terminal.press("go", ENTER)
    terminal.see("End.")
    terminal.see_no("interrupt")
    return terminal


def test_the_answer_or_a_block_is_sent_as_its_source_and_nothing_is_promised(start, model):
    terminal = answered(start, model)
    terminal.press("/copy", ENTER)
    terminal.see("The whole answer", "1  python", "2  sh")
    terminal.press(DOWN, ENTER)
    terminal.see("if this terminal allows it", "ui.mouse = false", "Save it to a file")
    terminal.press(ENTER, "/copy 2", ENTER, ENTER, "/copy ALL", ENTER, ENTER, "/copy 3", ENTER)
    terminal.see("The last answer has 2 code blocks.")
    assert copied(terminal) == [CODE, "make test", ANSWER]


def test_saving_overwrites_no_file(launch, model, workspace):
    (workspace / "snippet.py").write_text("mine")
    terminal = answered(launch, model)
    terminal.press("/copy", ENTER, DOWN, TAB)
    terminal.see("snippet-2.py")
    terminal.press("snippet.py", ENTER)
    terminal.see("snippet.py exists already")
    terminal.press("no/such.py", ENTER)
    terminal.see("Cannot write no/such.py")
    terminal.press("new one.py", ENTER)
    terminal.see("Saved new one.py")
    assert (workspace / "snippet.py").read_text() == "mine"
    assert (workspace / "new one.py").read_text("utf-8") == CODE + "\n"
    assert not terminal.app.clipboard


def test_what_is_too_large_for_a_terminal_is_offered_as_a_file(launch, model, workspace):
    answer = "äöü äöü\n\n" * (MOST_BYTES // 14) + "End."
    terminal = answered(launch, model, answer)
    terminal.press("/copy", ENTER)
    terminal.see("Nothing was copied")
    terminal.press(ENTER, ENTER)
    terminal.see("Saved answer.md")
    assert (workspace / "answer.md").read_text("utf-8") == answer + "\n"
    assert not terminal.app.clipboard


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_it_leaves_a_tmux_that_has_its_default_settings(start, model, monkeypatch):
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        tmux = [shutil.which("tmux"), "-S", f"{folder}/socket", "-f", "/dev/null"]
        monkeypatch.setattr(terminals, "BOB", [*tmux, "new", *terminals.BOB])
        try:
            terminal = answered(start, model)
            terminal.press("/copy 1", ENTER)
            terminal.until(lambda: copied(terminal) == [CODE])
        finally:
            subprocess.run([*tmux, "kill-server"], check=False)


def test_blocks_are_cut_as_markdown_has_them_and_lose_their_control_codes():
    answer = "````md\n```\na\n```\n````\n\n```\n```\n\n~~~../x\nb\x1b[201~\n~~~\n\n```js\nopen"
    found = [(each.text, each.suffix) for each in excerpts(answer)[1:]]
    assert found == [("```\na\n```", "md"), ("b", "txt"), ("open", "js")]
