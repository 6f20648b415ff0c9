"""Themes, locales, the mouse, the bell and the title, in a real pseudo-terminal."""

import os
import re
import threading

import pytest

from bob_tui.core.settings.layers import load_layers
from bob_tui.core.settings.ui import peek_ui
from tests.support.model import call, says
from tests.support.terminal import BOB, DOWN, ENTER, ESCAPE, TAB

DARK, LIGHT, BLACK = "15171b", "ffffff", "000000"
MOUSE_ON, MOUSE_OFF = b"\x1b[?1000h", b"\x1b[?1000l"
ASKED = b"\x1b]11;?"


@pytest.fixture
def config(home, configure):
    return home / "bob/config.toml"


@pytest.fixture
def bob_in(chat, config):
    def bob_in(ui="", *arguments, **options):
        config.write_text(f"{config.read_text()}\n[ui]\n{ui}\n")
        return chat(*arguments, **{"COLORTERM": "truecolor"} | options)

    return bob_in


def see_background(terminal, colour):
    rows = terminal.screen.buffer
    terminal.until(lambda: rows[15][50].bg == rows[29][0].bg == colour)


def has_mouse(terminal):
    return terminal.output.rfind(MOUSE_ON) > terminal.output.rfind(MOUSE_OFF)


def bells(terminal):
    """The same byte can end a sequence."""
    return re.sub(rb"\x1b\][^\x07\x1b]*\x07", b"", terminal.output).count(b"\x07")


def see_title(terminal, title):
    terminal.until(lambda: re.findall(rb"\x1b\]2;(.*?)\x1b\\", terminal.output)[-1:] == [title])


@pytest.mark.parametrize(
    ("written", "variables"),
    [
        ('\ufeff[UI]\r\nTheme = " High Contrast "\r\nMOUSE = "no"\r\n', {}),
        ("ui = {theme = 'light', mouse = 0, keys = {help = ['f9', 'f10']}}", {}),
        ("ui.theme = 'light'", {"BOB_UI__THEME": "Terminal", "bob_ui__mouse": "off"}),
        ("", {}),
    ],
)
def test_the_first_paint_reads_the_settings_as_the_loader_does(
    config, monkeypatch, written, variables
):
    config.write_bytes(written.encode())
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    early, late = peek_ui(config), load_layers(config, None).settings.ui
    assert (early.theme, early.mouse) == (late.theme, late.mouse)
    assert early.mouse == (not written)


def test_a_project_sets_nothing_of_the_interface(config, workspace):
    (workspace / ".bob").mkdir()
    (workspace / ".bob/config.toml").write_text('[ui]\nbell = false\nkeys.auto-approve = "f1"')
    layers = load_layers(config, workspace)
    assert layers.settings.ui == layers.own.ui
    assert ["cannot change your keys" in each for each in layers.project_warnings] == [True] * 2


def test_the_settings_count_from_the_first_paint_on(bob_in):
    terminal = bob_in('theme = "light"\nmouse = false')
    see_background(terminal, LIGHT)
    assert b"48;2;21;23;27" not in terminal.output
    assert MOUSE_ON not in terminal.output
    terminal.press("/mouse", ENTER)
    terminal.until(lambda: has_mouse(terminal))
    terminal.press("/mouse OFF", ENTER)
    terminal.until(lambda: not has_mouse(terminal))


def test_auto_follows_the_terminals_answer_and_keeps_what_is_typed_around_it(bob_in):
    terminal = bob_in(ready="")
    terminal.press("ear")
    terminal.until(lambda: ASKED in terminal.output)
    terminal.press("ly\x1b]11;rgb:fdfd/f6f6/e3e3\x1b\\ bi\x1b[?62;4crd")
    terminal.see("› early bird ", "· Local")
    see_background(terminal, LIGHT)
    assert b"48;2;21;23;27" not in terminal.output


def test_a_theme_is_previewed_dropped_and_kept_in_an_instance(bob_in, config):
    terminal = bob_in("", "--instance-id", "night")
    see_background(terminal, DARK)
    terminal.press("/theme", ENTER, DOWN, DOWN)
    see_background(terminal, LIGHT)
    terminal.press(ESCAPE)
    see_background(terminal, DARK)
    terminal.press("/theme", ENTER, DOWN * 3, ENTER)
    terminal.see("· Local")
    see_background(terminal, BLACK)
    terminal.until(lambda: 'theme = "high-contrast"' in config.read_text())
    terminal.press("/theme Terminal", ENTER)
    see_background(terminal, "default")
    terminal.press("/theme pink", ENTER)
    terminal.see("ui.theme should be 'auto', 'dark'")
    terminal.press("/settings", ENTER, "ui.mouse", ENTER)
    terminal.until(lambda: not has_mouse(terminal))


def test_keys_are_rebound_and_a_bad_one_is_named(bob_in):
    terminal = bob_in('keys = {quit = "f10", newline = "ctrl+n", halp = "f9"}')
    terminal.see("ui.keys.halp is ignored", "Ctrl+N     new line")
    terminal.press("\x1b[21~")
    assert terminal.exit_code() == 0


def test_no_color_sends_none_and_still_marks_the_cursor_and_changed_words(bob_in, model, workspace):
    (workspace / "a.py").write_text("total = price * rate\n")
    model.script(says(call("edit_file", path="a.py", old_text="rate", new_text="factor")))
    terminal = bob_in(NO_COLOR="1")

    def is_reversed(text, offset=0):
        column, row = terminal.find(text)
        return terminal.screen.buffer[row][column + offset].reverse

    terminal.press("mend")
    terminal.until(lambda: "› mend" in terminal.text and is_reversed("› mend", 6))
    terminal.press(ENTER)
    terminal.await_approval("Edit")
    assert [is_reversed(word) for word in ("price", "rate\x20\x20", "factor")] == [
        False,
        True,
        True,
    ]
    codes = b";".join(re.findall(rb"\x1b\[([\d;]*)m", terminal.output)).split(b";")
    assert max(map(int, filter(None, codes))) < 30


@pytest.mark.parametrize(
    ("locale", "encoding"),
    [("C", "utf-8"), ("C", "latin-1"), ("de_DE.ISO-8859-1", "latin-1")],
)
def test_without_utf8_symbols_are_ascii_and_umlauts_can_be_typed(
    bob_in, model, monkeypatch, locale, encoding
):
    # The Python that opens the terminal would pass on the locale that it puts in place of C.
    monkeypatch.setattr("tests.support.terminal.BOB", ["/usr/bin/env", "-u", "LC_CTYPE", *BOB])
    model.script(says("Fine."))
    terminal = bob_in(LANG=locale, ready=" Local")
    terminal.see("+-----")
    assert terminal.output.isascii()
    os.write(terminal.fd, "Grüße ä".encode(encoding))
    terminal.until(lambda: "ä".encode(encoding) in terminal.output)
    terminal.press(ENTER)
    terminal.see("Fine.")
    assert model.requests[-1]["messages"][-1]["content"] == "Grüße ä"


def test_a_title_stays_one_sequence_without_utf8(bob_in, home):
    (home / "büro").mkdir()
    see_title(bob_in(folder=home / "büro", LC_ALL="C", ready="~/buro"), b"BOB waiting: ~/buro")


def test_bytes_that_are_not_utf8_do_not_end_bob(bob_in):
    terminal = bob_in()
    os.write(terminal.fd, b"a\xfcb")
    terminal.see("› a\ufffdb")


def test_emoji_and_wide_characters_keep_the_columns_straight(bob_in, model):
    text = "👩‍💻 ❤️ 👍🏽 漢字 e\u0301 a\u200db"
    model.script(says(f"| {text} | left |\n|---|---|\n| plain | right |\n"))
    terminal = bob_in()

    def last_column(word, character):
        cells = terminal.screen.buffer[terminal.find(word)[1]]
        return max(column for column, cell in cells.items() if cell.data == character)

    terminal.press(f"{text} stop")
    terminal.see("stop")
    assert last_column("stop", "│") == 99
    terminal.press(ENTER)
    terminal.see("left", "right")
    assert last_column("left", "l") == last_column("right", "r")


@pytest.mark.parametrize("has_bell", [True, False])
def test_the_bell_and_the_title_tell_of_waiting_and_of_the_queues_end(bob_in, model, has_bell):
    hold, respond = threading.Event(), iter([says(call("write_file", path="a", content="b"))])
    model.respond = lambda _: hold.wait(30) and next(respond, says("Fine."))
    terminal = bob_in(f"bell = {str(has_bell).lower()}")
    terminal.press("/rename Tax\u202e", ENTER, "one", ENTER)
    see_title(terminal, b"BOB working: Tax")
    terminal.press("two", TAB)
    terminal.see("Queued")
    hold.set()
    see_title(terminal, b"BOB waiting: Tax")
    terminal.await_approval("Write")
    assert bells(terminal) == has_bell
    terminal.press("y")
    see_title(terminal, b"BOB done: Tax")
    assert len(model.requests) == 3
    assert bells(terminal) == 2 * has_bell
    terminal.press("x")
    see_title(terminal, b"BOB: Tax")
