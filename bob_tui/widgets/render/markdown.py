"""Draws one small piece of Markdown."""

from functools import cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node
from rich.style import Style
from rich.text import Text

from bob_tui.core.sanitise import clean
from bob_tui.widgets import theme
from bob_tui.widgets.render.layout import fill, fold, hang, wrap
from bob_tui.widgets.render.syntax import colour_lines, lexer_for_language

_INLINE_STYLES = {
    "strong": theme.strong,
    "em": Style(italic=True),
    "s": Style(strike=True),
    "link": Style(color=theme.BLUE, underline=True),
}
_COLUMN_GAP = "  "


@cache
def _parser() -> MarkdownIt:
    # HTML and link definitions would vanish from the screen; left unparsed, they stay text.
    parser = MarkdownIt("commonmark", {"html": False})
    return parser.enable(["table", "strikethrough"]).disable(["reference", "code"])


def draw_prose(source: str, indent: int, width: int) -> list[Text]:
    try:
        lines = _blocks(Node(_parser().parse(source)).children, width - indent, spaced=True)
    except RecursionError:  # emphasis can nest without limit
        lines = wrap(Text(source), width - indent)
    return _indented(lines, indent)


def draw_code(lines: list[str], language: str, indent: int, width: int) -> list[Text]:
    room = width - indent
    coloured = colour_lines(lines, lexer_for_language(language))
    rows = (Text.assemble(" ", row) for line in coloured for row in fold(line, room - 2))
    return _indented([fill(row, room, theme.panel) for row in rows], indent)


def _indented(lines: list[Text], indent: int) -> list[Text]:
    return hang(lines, Text(" " * indent)) if indent else lines


def _blocks(nodes: list[Node], width: int, *, spaced: bool) -> list[Text]:
    lines: list[Text] = []
    for node in nodes:
        if spaced and lines and not node.type.endswith("_list"):
            lines.append(Text())
        lines += _block(node, width)
    return lines


def _block(node: Node, width: int) -> list[Text]:
    match node.type:
        case "heading":
            style = theme.key if node.tag in ("h1", "h2") else theme.strong
            return wrap(Text.assemble(_inline(node), style=style), width)
        case "bullet_list" | "ordered_list":
            return _list(node, width)
        case "blockquote":
            bar = Text("│ ", theme.faint)
            return hang(_blocks(node.children, width - 2, spaced=True), bar, bar)
        case "fence":
            return draw_code(node.content.removesuffix("\n").split("\n"), node.info, 0, width)
        case "table":
            return _table(node, width)
        case "hr":
            return [Text("─" * width, theme.rule)]
    return wrap(_inline(node), width)


def _list(node: Node, width: int) -> list[Text]:
    lines = []
    for number, item in enumerate(node.children, start=int(node.attrs.get("start", 1))):
        marker = Text(f"{number}. " if node.type == "ordered_list" else "• ", theme.accent)
        body = _blocks(item.children, width - marker.cell_len, spaced=False)
        lines += hang(body or [Text()], marker)
    return lines


def _table(node: Node, width: int) -> list[Text]:
    cells = [row.children for part in node.children for row in part.children]
    rows = [[_inline(cell) for cell in row] for row in cells]
    for heading in rows[0]:
        heading.stylize(theme.strong)
    widths = [max(2, *(cell.cell_len for cell in column)) for column in zip(*rows, strict=True)]
    room = width - len(_COLUMN_GAP) * (len(widths) - 1)
    caps = (cap for cap in range(width, 2, -1) if sum(min(w, cap) for w in widths) <= room)
    cap = next(caps, 3)
    widths = [min(natural, cap) for natural in widths]
    right_aligned = ["right" in str(cell.attrs.get("style")) for cell in cells[0]]

    lines = []
    for row in rows:
        wrapped = [wrap(cell, size) for cell, size in zip(row, widths, strict=True)]
        for index in range(max(map(len, wrapped))):
            parts = [column[index] if index < len(column) else Text() for column in wrapped]
            for part, size, right in zip(parts, widths, right_aligned, strict=True):
                part.align("right" if right else "left", size)
            lines.append(Text(_COLUMN_GAP).join(parts))
        if row is rows[0]:
            lines.append(Text(_COLUMN_GAP.join("─" * size for size in widths), theme.rule))
    return lines


def _inline(node: Node) -> Text:
    # Entities are decoded by now, and may have spelled a control character.
    match node.type:
        case "text":
            return Text(clean(node.content))
        case "code_inline":
            return Text.assemble((node.content, theme.inline_code))
        case "softbreak" | "hardbreak":
            return Text("\n")
    text = Text.assemble(*map(_inline, node.children))
    if node.type == "strong" and node.markup == "__":
        return Text.assemble("__", text, "__")  # far more often __init__ than emphasis
    if style := _INLINE_STYLES.get(node.type):
        text.stylize_before(style)
    if node.type in ("link", "image"):
        target = clean(str(node.attrs.get("href") or node.attrs.get("src") or ""))
        if target and target != text.plain:
            text.append(f" ({target})", theme.faint)
    return text
