"""Takes the README's screenshots: the real program on a pseudo-terminal, with a scripted model.

Run `python -m docs.screenshots`. It needs Pillow and the DejaVu Sans Mono fonts.
"""

import os
import re
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from tests.support.gate import ARCHITECTURE, QUALITY, SECURITY, reviewer_of, verdict
from tests.support.model import ScriptedModel, call, says
from tests.support.repository import commit, git
from tests.support.reviewing import question_in, reports
from tests.support.terminal import ENTER, Terminal

FOLDER = Path(__file__).parent / "images"
SIZE = (112, 28)
CELL_WIDTH, CELL_HEIGHT, FONT_SIZE, MARGIN = 12, 23, 20, 12
F5 = "\x1b[15~"

TOTAL = '''\
"""Prices are in euros, before tax."""

from decimal import Decimal

TAX = Decimal("1.19")


def subtotal(cart):
    return sum(item.price * item.count for item in cart)


def total(cart, percent=0):
    """What the customer pays."""
    net = subtotal(cart)
    discount = round(net * percent / 100, 2)
    return round((net - discount) * TAX, 2)


def points(cart):
    """One loyalty point for each full ten euros."""
    return int(subtotal(cart) // 10)
'''
TEST = """\
import unittest
from decimal import Decimal
from types import SimpleNamespace

from shop.total import total

CART = [SimpleNamespace(price=Decimal("12.49"), count=1)]


class Totals(unittest.TestCase):
    def test_without_a_voucher(self):
        self.assertEqual(total(CART), Decimal("14.86"))

    def test_with_a_voucher(self):
        self.assertEqual(total(CART, percent=15), Decimal("12.63"))
"""
ORDERS = '''\
"""Finds a customer's orders."""

import sqlite3

PAGE_SIZE = 50
db = sqlite3.connect("shop.db")


def search(customer, text):
    query = "SELECT * FROM orders WHERE customer = ?"
    query += f" AND note LIKE '%{text}%'"
    return db.execute(query, (customer,)).fetchall()


def page(orders, number):
    start = number * PAGE_SIZE
    return orders[start : start + PAGE_SIZE + 1]
'''
FINDINGS = {
    SECURITY: (
        *("error", 11, "SQL is built from the search text"),
        "A quote in the text ends the string, so a customer can read everyone's orders.",
        "Write LIKE ? and pass the pattern as a second parameter.",
    ),
    QUALITY: (
        *("warning", 17, "Each page has one order too many"),
        "The last order of a page is also the first of the next.",
        "End the slice at start + PAGE_SIZE.",
    ),
    ARCHITECTURE: (
        *("info", 6, "The database opens on import"),
        "Every test that imports this module creates shop.db.",
        "Pass the connection to search().",
    ),
}
SUMMARY = """\
`total()` now rounds **once**, after tax, and both tests pass.

| 15% off 12.49 | Discount | Total |
|---|--:|--:|
| Before | 1.87 | 12.64 |
| After | 1.8735 | 12.63 |
"""


def todos(done):
    titles = ("Find the rounding", "Round once, at the end", "Run the tests")
    states = ["completed"] * done + ["in-progress", "not-started", "not-started"]
    listed = [
        {"id": title, "title": title, "status": s} for title, s in zip(titles, states, strict=False)
    ]
    return call("manage_todo_list", todos=listed)


def script(model):
    edit = call(
        "edit_file",
        path="shop/total.py",
        old_text="discount = round(net * percent / 100, 2)",
        new_text="discount = net * percent / 100",
    )
    model.script(
        says(
            todos(0),
            call("search_files", pattern=r"round\("),
            call("read_file", path="shop/total.py"),
        ),
        says(
            "The discount is rounded before tax is added, so the error grows.",
            edit,
            prompt_tokens=4100,
        ),
        says(call("run_command", command="python -m unittest"), todos(3), prompt_tokens=4700),
        says(SUMMARY, prompt_tokens=5300),
    )
    for_agent = model.respond

    def respond(request):
        if not (reviewer := reviewer_of(request)):
            return for_agent(request)
        if "shop/orders.py" not in question_in(request):
            return verdict(True, "It removes one rounding and nothing else.")
        fields = ("severity", "line", "title", "detail", "suggestion")
        return reports(dict(zip(fields, FINDINGS[reviewer], strict=True), file="shop/orders.py"))

    model.respond = respond


def draw(screen, name):
    fonts = {
        is_bold: ImageFont.truetype(f"DejaVuSansMono{'-Bold' * is_bold}.ttf", FONT_SIZE)
        for is_bold in (False, True)
    }
    ground = colour(screen.buffer[1][0].bg, "#000000")
    size = (screen.columns * CELL_WIDTH + 2 * MARGIN, screen.lines * CELL_HEIGHT + 2 * MARGIN)
    image = Image.new("RGB", size, ground)
    pen = ImageDraw.Draw(image)
    for row in range(screen.lines):
        for column in range(screen.columns):
            cell = screen.buffer[row][column]
            ink, paper = colour(cell.fg, "#cccccc"), colour(cell.bg, ground)
            if cell.reverse:
                ink, paper = paper, ink
            x, y = MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT
            pen.rectangle((x, y, x + CELL_WIDTH - 1, y + CELL_HEIGHT - 1), paper)
            pen.text((x, y), cell.data, ink, fonts[cell.bold])
    FOLDER.mkdir(exist_ok=True)
    image.quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        FOLDER / f"{name}.png", optimize=True
    )


def colour(named, default):
    return f"#{named}" if re.fullmatch("[0-9a-f]{6}", named) else default


def play(terminal, project):
    terminal.see("· Scripted")
    terminal.press("Totals are off by a cent with vouchers. Fix it.", ENTER)
    terminal.await_approval("Edit")
    draw(terminal.screen, "diff")
    terminal.press("y")
    terminal.await_approval("Run")
    terminal.press("y")
    terminal.see("After")
    terminal.see_no("interrupt")
    draw(terminal.screen, "chat")

    (project / "shop/orders.py").write_text(ORDERS)
    terminal.press("/review", ENTER)
    terminal.see("3 findings")
    terminal.press(F5)
    terminal.see("1 of 3", "def search")
    terminal.await_key("d dismiss")
    draw(terminal.screen, "findings")


def main():
    model = ScriptedModel()
    script(model)
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        project = home / "shop"
        files = {"shop/__init__.py": "", "shop/total.py": TOTAL, "test_total.py": TEST}
        commit(project, files=files | {".gitignore": "__pycache__/\n.bob/\n"})
        git(project, "switch", "-c", "vouchers")
        (home / "bob").mkdir()
        (home / "bob/config.toml").write_text(
            f'[[models]]\nname = "Scripted"\nendpoint = "{model.url}"\nmodel = "scripted"\n'
            'contextWindow = 64000\n[controlAgents]\nenabled = true\n[ui]\ntheme = "dark"\n'
        )
        env = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}",
            "HOME": str(home),
            "BOB_HOME": str(home / "bob"),
            "LANG": "C.UTF-8",
            "COLORTERM": "truecolor",
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        }
        terminal = Terminal(project, "--trust", size=SIZE, env=env)
        try:
            play(terminal, project)
        finally:
            terminal.close()
            model.stop()


if __name__ == "__main__":
    main()
