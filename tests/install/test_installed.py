"""The copies of BOB that `run.sh` has installed outside the checkout."""

import os
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from bob_tui import __version__
from tests.support import shop
from tests.support.terminal import ENTER, Terminal, ctrl

INSTALLS = Path(os.environ["BOB_INSTALLS"])
LICENCE = Path(__file__).parents[2] / "LICENSE"
WAYS = [f"{source}-{tool}" for source in ("wheel", "git") for tool in ("pip", "pipx", "uv")]

IMPORT_ALL = """
import importlib, pkgutil, bob_tui
for module in pkgutil.walk_packages(bob_tui.__path__, "bob_tui."):
    if not module.name.endswith(("__main__", "python_server")):  # programs of their own
        importlib.import_module(module.name)
print(bob_tui.__file__)
"""


def output_of(way, program, *arguments):
    command = [INSTALLS / way / "bin" / program, *arguments]
    return subprocess.check_output(command, cwd=Path.home(), text=True)


@pytest.mark.parametrize("way", WAYS)
def test_the_main_job(way, configure, model, workspace, monkeypatch):
    monkeypatch.setattr("tests.support.terminal.BOB", [str(INSTALLS / way / "bin/bob")])
    shop.build(workspace)
    model.script(*shop.replies())

    with closing(Terminal(workspace, "--trust", size=(140, 40))) as terminal:
        terminal.see("· Local")
        terminal.press(shop.PROMPT, ENTER)
        terminal.await_approval("Edit cart/total.py")
        terminal.press("y")
        terminal.await_approval("Run this command")
        terminal.press("y")
        terminal.see("check the invoice export")
        terminal.press(ctrl("q"))
        assert terminal.exit_code() == 0

    assert "max(net - voucher, 0)" in (workspace / "cart/total.py").read_text()
    assert model.sent("system")[0].startswith("You are BOB, a software engineer")
    assert model.sent("tool")[-1] == "1\n[exit code 0]"


@pytest.mark.parametrize("way", WAYS)
def test_both_names_work_and_the_licence_is_inside(way):
    assert output_of(way, "bob-tui", "--version") == f"bob {__version__}\n"
    assert output_of(way, "bob", "--show-license") == LICENCE.read_text()


def test_what_loads_on_first_use_needs_no_development_package():
    assert Path(output_of("wheel-pip", "python", "-c", IMPORT_ALL)).is_relative_to(INSTALLS)
