"""Fails when Textual changes a private name that BOB relies on, or BOB uses one elsewhere."""

import ast
import inspect
import re
from pathlib import Path

import pytest
from textual import _xterm_parser
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver
from textual.message_pump import MessagePump
from textual.screen import Screen
from textual.widget import Widget

import bob_tui
from bob_tui.widgets import internals

SOURCE = Path(bob_tui.__file__).parent


def private_names(*owners):
    source = "".join(map(inspect.getsource, owners))
    return set(re.findall(r"(?:self\.|def |^)(_[a-zA-Z]\w*)", source, re.MULTILINE))


def test_each_private_name_is_still_textuals():
    tree = ast.parse(inspect.getsource(internals))
    used = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    own = {"_update", "_color_system"}  # the second is Rich's
    known = private_names(
        App, LinuxDriver, LinuxDriver.__base__, MessagePump, Screen, _xterm_parser
    )
    assert {name for name in used if re.match("_[a-zA-Z]", name)} - known == own
    assert "UPDATE_PERIOD, self._on_timer_update" in inspect.getsource(Screen)
    assert hasattr(App().console, "_color_system")


@pytest.mark.parametrize("own", [internals.PaintingApp, internals.PaintingDriver])
def test_each_private_override_still_fits_a_method_that_textual_calls(own):
    overrides = [name for name in vars(own) if re.match("_(?!abc)[a-z]", name)]
    methods = [name for name in overrides if inspect.isfunction(vars(own)[name])]
    assert methods
    for name in methods:
        ours, theirs = (inspect.signature(getattr(cls, name)) for cls in (own, own.__base__))
        assert list(ours.parameters) == list(theirs.parameters)
        assert f"self.{name}(" in inspect.getsource(own.__base__) or name == "_display"
    assert "._display(self, update)" in inspect.getsource(Screen)


def test_no_other_module_uses_one():
    theirs = private_names(App, LinuxDriver, MessagePump, Screen, Widget)
    for path in SOURCE.rglob("*.py"):
        text = path.read_text()
        if "textual" in text and path != Path(internals.__file__):
            assert not re.search(r"textual[\w.]*(\.| import )_", text), path
            assert not theirs & set(re.findall(r"(?<!self)\.(_\w+)", text)), path


@pytest.mark.parametrize("size", [1, 2, 5, 7, 8, 9, 100])
def test_a_paste_is_the_same_wherever_the_reads_end(size):
    typed, parser = (
        "a\x1b[200~one\r\ntwo\0 [201~\x1b[201~b\x1b[200~x\x1b[201~",
        internals.InputParser(),
    )
    reads = (typed[at : at + size] for at in range(0, len(typed), size))
    messages = [message for read in reads for message in parser.feed(read)]
    said = [getattr(message, "key", None) or [message.text] for message in messages]
    assert said == ["a", ["one\r\ntwo [201~"], "b", ["x"]]
