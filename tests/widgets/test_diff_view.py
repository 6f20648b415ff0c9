import threading

from textual.app import App

from bob_tui.core.workspace.diffs import describe_change
from bob_tui.widgets import diff_view
from bob_tui.widgets.diff_view import DiffView
from bob_tui.widgets.render import syntax
from tests.support.waiting import LIMIT_SECONDS, until

LARGE = describe_change("big.py", "create", "", "import something\n" * 10_000)


class Viewer(App):
    CSS = "DiffView { height: 1fr; }"

    def compose(self):
        yield DiffView(lambda: None)


def colours(view):
    return {part.style.color for row in view.frame.rows for part in row.strip if part.style}


async def test_a_large_change_scrolls_while_its_lexer_loads_and_gets_colours_then(monkeypatch):
    asked, loaded, load = threading.Event(), threading.Event(), syntax.lexer_for_file

    def load_slowly(path):
        if path:
            asked.set()
            loaded.wait(2 * LIMIT_SECONDS)
        return load(path)

    for module in (syntax, diff_view):
        monkeypatch.setattr(module, "lexer_for_file", load_slowly)
    async with Viewer().run_test() as pilot:
        view = pilot.app.query_one(DiffView)
        view.show_change(LARGE, "none")
        try:
            await until(asked.is_set)
            top = view.frame.rows[0].position
            view.take_key("down")
            await until(lambda: view.frame.rows[0].position != top)
            plain = colours(view)
        finally:
            loaded.set()
        await until(lambda: colours(view) - plain)
