"""Rebound keys, the palette and the panes' focus, by key."""

from tests.support import in_process
from tests.support.model import call, says
from tests.support.terminal import DOWN, ENTER, ESCAPE, F1, PAGE_DOWN, TAB, UP, ctrl

launch = in_process.launch
F3, F6, F7, F8, END = "\x1bOR", "\x1b[17~", "\x1b[18~", "\x1b[19~", "\x1b[F"
TODOS = [{"id": n, "title": f"Step {n}.", "status": "completed"} for n in range(1, 46)]


def with_todos(start, model, size):
    answer = "".join(f"Line {n}.\n\n" for n in range(40)) + "The end."
    model.script(says(call("manage_todo_list", todos=TODOS)), says(answer))
    terminal = start(size=size)
    terminal.press("go", ENTER)
    terminal.see("The end.", "Step 45." if size[0] > 100 else "Todos 45/45")
    terminal.see_no("interrupt")
    return terminal


def test_rebound_keys_work_and_are_the_ones_shown(start, configure, model):
    configure(
        '[ui.keys]\nhelp = "F7"\ntodos = "ctrl-k"\nnewline = "Alt+N"\nquit = ""\npalette = "p"\n'
    )
    terminal = with_todos(start, model, (140, 40))
    terminal.see("ui.keys.palette is ignored", "F7 help", "Ctrl+K todos")
    terminal.press(F1, F3, ctrl("q"), "one", ctrl("j"), "two\x1bnthree")
    terminal.see("› onetwo ", "  three")
    terminal.press(F7)
    terminal.see("In the queue", "Alt+N", "F2 Ctrl+K F4 F5", "/quit")
    terminal.press(F7, ctrl("k"))
    terminal.see("This task")
    terminal.press(ctrl("k"), ctrl("p"), "todos")
    terminal.until(lambda: any("/todos" in x and "Ctrl+K" in x for x in terminal.screen.display))


def test_the_palette_and_the_help_list_the_users_commands(launch, home, model):
    (home / "bob/commands").mkdir()
    text = "---\ndescription: Explain [/b] simply\n---\nExplain $ARGUMENTS to a child."
    (home / "bob/commands/eli5.md").write_text(text)
    model.script(says("Gladly."))
    terminal = launch()
    terminal.press(F1, PAGE_DOWN)
    terminal.see("Your commands", "/eli5", "Explain [/b] simply")
    terminal.press(F1, "tax", ctrl("p"), "simply", ENTER)
    terminal.see("› /eli5 tax")
    terminal.press(ENTER)
    terminal.see("Gladly.")
    assert "Explain tax to a child." in model.sent("user")[0]


def test_a_narrow_terminal_shows_the_pane_that_has_the_focus(launch, model):
    terminal = with_todos(launch, model, (80, 24))
    terminal.press("draft", F6, *[UP] * 30)
    terminal.see(" Chat ", "Line 20.", "F6 next")
    terminal.press(F6)
    terminal.see("› Todos", "Step 1.", "Enter enlarge")
    terminal.press(DOWN)
    terminal.see_no("Step 1.")
    terminal.press(END)
    terminal.see("Step 45.")
    terminal.press(ENTER)
    terminal.see("This task")
    terminal.press(ESCAPE)
    terminal.see("› Todos", "Step 45.")
    terminal.press("ed")
    terminal.see("› drafted", "Todos 45/45 ·", "Line 20.")
    terminal.see_no("Step")


def test_the_chat_is_enlarged_by_hiding_the_side_panes(launch, model):
    terminal = with_todos(launch, model, (140, 40))
    terminal.press(F8)
    terminal.see("Todos 45/45 ·")
    terminal.see_no("Step")
    terminal.press(F6, TAB)
    terminal.see("› Todos")
    terminal.press(TAB)
    terminal.see("Enter shrink")
    terminal.press(ENTER, F6, F6)
    terminal.see("Step 45.", "F3 todos")


def test_keys_in_a_pane_do_not_answer_the_approval_beneath(launch, model, workspace):
    model.script(says(call("write_file", path="a", content="x")), says("Written."))
    terminal = launch()
    terminal.press("go", ENTER)
    terminal.await_approval("Create a")
    terminal.press(F6)
    terminal.see(" Chat ", "An approval is waiting")
    terminal.press("n")
    terminal.await_approval("Create a")
    terminal.press("y")
    terminal.see("Written.")
    assert (workspace / "a").read_text() == "x"
