"""What each theme makes of the styles that widgets draw with."""

from itertools import combinations, product

import pytest
from rich.style import Style
from textual.color import Color

from bob_tui.cli.capabilities import colour_depth
from bob_tui.cli.colours import contrast
from bob_tui.core.settings import ui
from bob_tui.screens.themes import THEMES
from bob_tui.widgets import theme
from bob_tui.widgets.palettes import PALETTES
from tests.support.colours import as_shown

ROLES = {name: value for name, value in vars(theme).items() if str(value).startswith("#")}
ROLES = {name: value for name, value in ROLES.items() if name.isupper()}
HUES = [ROLES[name] for name in ("BLUE", "CYAN", "GREEN", "YELLOW", "ORANGE", "RED", "PURPLE")]
INKS = [theme.TEXT, theme.MUTED, theme.FAINT, *HUES]
SHADES = [theme.BACKGROUND, theme.PANEL, theme.CURSOR_ROW, theme.ADDED_LINE, theme.REMOVED_LINE]
MARKED = [theme.selected, theme.badge, theme.added_word, theme.removed_word]
LEAST = {"dark": 4.5, "light": 4.5, "high-contrast": 7}


def shown(style, name, depth):
    spans = as_shown("x", theme.base + style, name, depth).spans
    return spans[0].style if spans else Style()


def rgb(colour):
    return Color(*colour.get_truecolor())


def test_contrast_is_measured_as_wcag_does():
    white = Color.parse("#ffffff")
    assert contrast(Color.parse("#000000"), white) == pytest.approx(21)
    assert contrast(white, Color.parse("#767676")) == pytest.approx(4.54, abs=0.01)


def test_each_theme_has_a_colour_for_each_role():
    assert len(set(ROLES.values())) == len(ROLES)
    assert all(palette.colours.keys() == set(ROLES.values()) for palette in PALETTES.values())
    assert tuple(THEMES) == ui.THEMES == ("auto", *PALETTES, "terminal")


@pytest.mark.parametrize(("name", "depth"), list(product(LEAST, ["true", "256"])))
def test_all_text_is_readable_and_what_differs_stays_different(name, depth):
    from_a_command = ["#000000", "#101060", "#808080", "#fffff0"]
    pairs = product(INKS + from_a_command, SHADES)
    for style in [*(Style(color=ink, bgcolor=shade) for ink, shade in pairs), *MARKED]:
        seen = shown(style, name, depth)
        assert contrast(rgb(seen.color), rgb(seen.bgcolor)) >= LEAST[name], style
    shades = [*(Style(bgcolor=shade) for shade in SHADES), *MARKED]
    assert len({rgb(shown(style, name, depth).bgcolor) for style in shades}) == len(shades)
    for line, word in ((theme.added_line, MARKED[2]), (theme.removed_line, MARKED[3])):
        assert contrast(*(rgb(shown(each, name, depth).bgcolor) for each in (line, word))) > 1.2
    meanings = [theme.good, theme.warning, theme.bad, theme.accent, theme.muted, Style()]
    for one, other in combinations(meanings, 2):
        assert shown(one, name, depth).color != shown(other, name, depth).color


@pytest.mark.parametrize(
    ("name", "depth"), [("terminal", "true"), ("dark", "16"), ("light", "none")]
)
def test_without_shades_attributes_mark_what_is_chosen_or_changed(name, depth):
    cursor = Style(color=theme.BACKGROUND, bgcolor=theme.TEXT)
    for style in (theme.cursor_row, cursor, *MARKED):
        assert shown(style, name, depth).reverse
    row, selection, match = (shown(s, name, depth) for s in (theme.cursor_row, *MARKED[:2]))
    assert row != selection != match != row
    for ink, shade in product(INKS, SHADES):
        seen = shown(Style(color=ink, bgcolor=shade), name, depth)
        assert not seen.bgcolor
        assert not seen.color or (depth != "none" and seen.color.number < 16)
        assert bool(seen.reverse) == (shade == theme.CURSOR_ROW)
    if depth != "none":
        lines = (theme.removed_line, theme.added_line)
        assert [shown(line, name, depth).color.number for line in lines] == [9, 2]


@pytest.mark.parametrize(
    ("variables", "depth"),
    [
        ({"TERM": "screen"}, "16"),
        ({"TERM": "tmux-256color", "NO_COLOR": ""}, "256"),
        ({"TERM": "xterm-ghostty"}, "true"),
        ({"TERM": "xterm", "COLORTERM": "TrueColor"}, "true"),
        ({"COLORTERM": "truecolor", "NO_COLOR": "1"}, "none"),
    ],
)
def test_the_environment_says_how_many_colours_there_are(monkeypatch, variables, depth):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert colour_depth() == depth
