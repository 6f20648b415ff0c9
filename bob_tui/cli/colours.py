"""Turns the colours that widgets draw with into the theme's, as far as the terminal has any."""

import re
from functools import cache, lru_cache
from math import dist

from rich.color import ColorSystem
from rich.style import Style
from textual.color import BLACK, WHITE, Color
from textual.strip import Strip

from bob_tui.cli.capabilities import Depth
from bob_tui.cli.painter import Pen
from bob_tui.widgets import theme
from bob_tui.widgets.palettes import PALETTES, Palette

_PARTS = re.compile(r"([34])8;2;(\d+);(\d+);(\d+)|(\d+)")
_BOLD, _DIM, _UNDERLINE, _REVERSE = "1", "2", "4", "7"
_STEPS = 20

# Plain red, blue and purple are often too dark on black. The other bright ones are pale on white.
_OWN_HUES = {
    theme.RED: "91",
    theme.GREEN: "32",
    theme.YELLOW: "33",
    theme.ORANGE: "33",
    theme.BLUE: "94",
    theme.PURPLE: "95",
    theme.CYAN: "36",
}
# None of the terminal's colours is sure to be a good background, so these stand in for one.
_OWN_SHADES = {
    theme.CURSOR_ROW: ((_REVERSE,), ""),
    theme.SELECTION: ((_REVERSE, _UNDERLINE), ""),
    theme.TEXT: ((_REVERSE,), ""),  # the cursor
    theme.ADDED_LINE: ((), _OWN_HUES[theme.GREEN]),
    theme.ADDED_WORD: ((_REVERSE, _BOLD), ""),
    theme.REMOVED_LINE: ((), _OWN_HUES[theme.RED]),
    theme.REMOVED_WORD: ((_REVERSE, _BOLD), ""),
    **{role: ((_REVERSE,), hue) for role, hue in _OWN_HUES.items()},
}
_QUIET = (theme.FAINT, theme.RULE)


def contrast(one: Color, other: Color) -> float:
    darker, lighter = sorted((_luminance(one), _luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


def is_light(colour: Color) -> bool:
    return contrast(colour, BLACK) > contrast(colour, WHITE)


@lru_cache(maxsize=2048)
def pen_for(style: Style | None, name: str, depth: Depth) -> Pen:
    written = Strip.render_ansi(style, ColorSystem.TRUECOLOR) if style else ""
    return _restyle(written, name, depth) if written else Pen()


@lru_cache(maxsize=2048)
def _restyle(written: str, name: str, depth: Depth) -> Pen:
    codes, colours = [], {"3": theme.TEXT, "4": theme.BACKGROUND}
    for layer, *rgb, attribute in _PARTS.findall(written):
        if attribute:
            codes.append(attribute)
        else:
            colours[layer] = "#" + bytes(map(int, rgb)).hex()
    is_veiled = colours["3"] in _veiled_roles()
    ink, shade = (_veiled_roles().get(colour, colour) for colour in colours.values())
    if name in PALETTES and depth in ("256", "true"):
        shown = _from_palette(ink, shade, PALETTES[name], depth, is_veiled=is_veiled)
        return Pen(";".join(codes), *shown)
    if is_veiled:
        return Pen(_DIM)
    attributes, hue = _from_terminal(ink, shade, may_dim=name != "high-contrast")
    return Pen(";".join([*codes, *attributes]), hue * (depth != "none"))


def _from_palette(
    ink: str, shade: str, palette: Palette, depth: Depth, *, is_veiled: bool
) -> tuple[str, str]:
    text, behind, background = (
        Color.parse(palette.colours.get(role, role)) for role in (ink, shade, theme.BACKGROUND)
    )
    if is_veiled:
        # Few shades that faint are among the 256, and the nearest can be glaring.
        behind = _veiled(behind, background) if depth == "true" else background
        text = _veiled(text, background)
    elif ink == theme.BRIGHT:
        text = BLACK if is_light(behind) else WHITE
    elif ink != theme.RULE:
        text = _readable(text, _as_shown(behind, depth), palette.least_contrast, depth)
    system = ColorSystem.TRUECOLOR if depth == "true" else ColorSystem.EIGHT_BIT
    return (
        ";".join(text.rich_color.downgrade(system).get_ansi_codes()),
        ";".join(behind.rich_color.downgrade(system).get_ansi_codes(foreground=False)),
    )


def _readable(text: Color, behind: Color, least: float, depth: Depth) -> Color:
    """Any colour can meet any shade, above all in a command's output. It keeps what hue it can."""
    utmost = BLACK if is_light(behind) else WHITE
    steps = (text.blend(utmost, step / _STEPS) for step in range(_STEPS))
    return next((c for c in steps if contrast(_as_shown(c, depth), behind) >= least), utmost)


def _from_terminal(ink: str, shade: str, *, may_dim: bool) -> tuple[tuple[str, ...], str]:
    """Attributes, and the code of one of the terminal's own colours."""
    if shade in _OWN_SHADES:
        return _OWN_SHADES[shade]
    if ink in _QUIET:
        return (_DIM,) * may_dim, ""
    colour = Color.parse(ink)
    if max(colour.rgb) - min(colour.rgb) < 48:  # a grey
        return (), ""
    return (), _OWN_HUES[min(_OWN_HUES, key=lambda role: dist(Color.parse(role).rgb, colour.rgb))]


def _as_shown(colour: Color, depth: Depth) -> Color:
    if depth == "true":
        return colour
    return Color(*colour.rich_color.downgrade(ColorSystem.EIGHT_BIT).get_truecolor())


def _veiled(colour: Color, background: Color) -> Color:
    return colour + background.with_alpha(theme.VEIL)


@cache
def _veiled_roles() -> dict[str, str]:
    """Textual blends the screen behind a dialog before it comes here."""
    background = Color.parse(theme.BACKGROUND)
    roles = PALETTES["dark"].colours.keys() - {theme.BACKGROUND}
    return {_veiled(Color.parse(role), background).hex.lower(): role for role in roles}


def _luminance(colour: Color) -> float:
    red, green, blue = (
        part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4
        for part in colour.normalized
    )
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)
