"""The draft, by key."""

import pytest

from bob_tui.core.settings.folders import Folders
from tests.support import in_process
from tests.support.model import says
from tests.support.terminal import BACKSPACE, DOWN, ENTER, ESCAPE, TAB, UP, ctrl, paste

launch = in_process.launch
LEFT, HOME, CTRL_RIGHT, ALT_F = "\x1b[D", "\x1b[H", "\x1b[1;5C", "\x1bf"


@pytest.fixture(autouse=True)
def answers(model):
    model.respond = lambda _: says(f"Answer {len(model.requests) + 1}.")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def see_draft(terminal, *lines):
    def draft():
        rows = terminal.text.split("\n")
        tops = [y for y, row in enumerate(rows) if row.startswith("╭")]
        return [row[4:-1].rstrip() for row in rows[tops[-1] + 1 : -2]] if tops else None

    terminal.until(lambda: draft() == list(lines))


def send(terminal, model, *keys):
    """Return what the model was sent."""
    number = len(model.requests) + 1
    terminal.press(*keys)
    terminal.see(f"Answer {number}.")
    terminal.see_no("interrupt")
    return model.sent("user")[-1]


def test_a_file_is_picked_alike_in_a_burst_and_slowly(launch, workspace):
    write(workspace, {"src/main.py": "", "src/mail/box.py": "", "my notes/to do.md": ""})
    terminal = launch()
    terminal.press("see @main.py", ENTER, "and @todo", TAB, "@smb", TAB, "!")
    see_draft(terminal, 'see @src/main.py and @"my notes/to do.md" @src/mail/box.py !')
    terminal.press(ctrl("u"), "see @main.py")
    terminal.see("› src/main.py", "Tab or Enter complete")
    terminal.press(ENTER, "@my", TAB, DOWN, ENTER, "@src", TAB, DOWN, DOWN, ENTER, "x")
    terminal.see('see @src/main.py @"my notes/to do.md" @src/ma')
    (workspace / "fresh.txt").touch()
    terminal.press(ctrl("u"), "@fre", TAB)
    see_draft(terminal, "@fresh.txt")


def test_enter_leaves_whole_mentions_addresses_and_decorators_alone(launch, model, workspace):
    files = {"main.py": "TOP", "a/main.py": "DEEP", "decorators.py": "", "example.org.conf": ""}
    write(workspace, files | {".gitignore": "/main.py"})
    terminal = launch()
    sent = send(terminal, model, "read @main.py", ENTER)
    assert sent.startswith("read @main.py") and "TOP" in sent and "DEEP" not in sent
    assert send(terminal, model, "ask me@example.org", ENTER) == "ask me@example.org"
    assert send(terminal, model, "add a @decorator", ENTER) == "add a @decorator"
    terminal.press("one more @decorator")
    terminal.see("› decorators.py", "Enter send as typed")
    assert send(terminal, model, ENTER) == "one more @decorator"


def test_own_commands_and_skills_are_offered(launch, model, home):
    command = "---\ndescription: Ship [it]\nargument-hint: <where>\n---\nDeploy: $ARGUMENTS"
    skill = "---\nname: pdf-forms\ndescription: Fills forms\n---\nUse a pen."
    write(home / "bob", {"commands/deploy.md": command, "skills/pdf-forms/SKILL.md": skill})
    terminal = launch()
    terminal.press("/depoly now", ENTER)
    terminal.see("There is no /depoly. Did you mean /deploy?")
    terminal.press(ctrl("u"), "/dep")
    terminal.see("/deploy <where>", "Ship [it]")
    assert "Deploy: a\nb" in send(terminal, model, ENTER, "a", ctrl("j"), "b", ENTER)
    assert send(terminal, model, "/tmp", ENTER) == "/tmp"
    assert send(terminal, model, "print $HOME", ENTER) == "print $HOME"
    terminal.press("/clear the cache", ENTER)
    terminal.see("/clear takes nothing after it.", "› /clear the cache")
    terminal.press(ctrl("u"), "use $pd")
    terminal.see("› $pdf-forms  Fills forms")
    assert "Use a pen." in send(terminal, model, ENTER, "now", ENTER)
    terminal.press("!echo $p")
    terminal.see("Shell command", "› !echo $p")
    assert "Fills forms" not in terminal.text
    terminal.press(ctrl("u"), "![a](b.png)")
    terminal.see_no("Shell command")


def test_prompts_are_recalled_after_a_restart_and_the_draft_is_kept(start, model):
    first = start()
    for prompt in ("fix the Tax", "/mode ask", "write docs"):
        first.press(prompt, ENTER)
    first.until(lambda: model.requests and model.sent("user")[-1].endswith("write docs"))
    first.press(ctrl("q"))
    assert first.exit_code() == 0
    terminal = start()
    terminal.press("mine", UP, UP)
    see_draft(terminal, "/mode ask")
    terminal.press(UP, UP, "!", DOWN, UP)
    see_draft(terminal, "fix the Tax!")
    terminal.press(DOWN * 3, ctrl("r"), "tax")
    terminal.see("Search earlier prompts", "› fix the Tax", "1 of 3")
    terminal.press(ESCAPE)
    see_draft(terminal, "mine")
    assert send(terminal, model, ctrl("r"), ctrl("r"), UP, "docs", ENTER, ENTER) == "write docs"
    see_draft(terminal, "mine")


def test_without_sessions_prompts_are_recalled_but_not_stored(launch, model, configure, workspace):
    configure("[sessions]\nenabled = false\n")
    terminal = launch()
    send(terminal, model, "private", ENTER)
    terminal.press(UP)
    see_draft(terminal, "private")
    assert not Folders.locate().prompts_file(workspace).parent.exists()


def test_the_editor_gets_the_whole_draft_and_a_failure_loses_nothing(start, home, monkeypatch):
    script = home / "editor"
    script.write_text(
        '#!/bin/sh\ngrep -q fail "$1" && exit 3\n'
        """printf '\\357\\273\\277%s lines\\r\\nend\\r\\n' $(wc -l < "$1") > "$1"\n"""
    )
    script.chmod(0o700)
    monkeypatch.setenv("VISUAL", "~/editor")
    terminal = start()
    terminal.press(paste("x\n" * 40), ctrl("g"))
    see_draft(terminal, "40 lines", "end")
    terminal.press(" fail", ctrl("g"))
    terminal.see("The editor ~/editor failed with exit code 3")
    see_draft(terminal, "40 lines", "end fail")


def test_a_paste_is_one_unsent_draft_with_or_without_brackets(start, model):
    terminal = start()
    for pasted in (paste("a\r\nb\r\n"), "a\r\nb\r\n", "a\nb\n"):
        terminal.press(pasted)
        see_draft(terminal, "a", "b", "")
        assert send(terminal, model, ENTER) == "a\nb\n"
    terminal.press("if\tx:\r\ty\r")
    terminal.see("    y")
    assert send(terminal, model, ENTER) == "if\tx:\n\ty\n"
    assert len(model.requests) == 4


def test_a_large_paste_is_folded_stays_whole_and_is_sent_in_full(start, model):
    text = "".join(f"line {number}\n" for number in range(2000))
    terminal = start()
    terminal.press("see ", paste(text), LEFT, "<", ctrl("e"), ">")
    see_draft(terminal, "see <[Paste 1: 2,000 lines]>")
    terminal.press(LEFT, BACKSPACE)
    see_draft(terminal, "see <>")
    assert send(terminal, model, ctrl("_"), ENTER) == f"see <{text}>"
    terminal.press(text[:3000].replace("\n", "\r"), "$")
    terminal.see(" lines]")
    assert send(terminal, model, ENTER) == f"{text[:3000]}$"


def test_a_script_can_send_several_things_in_one_burst(start, model):
    terminal = start()
    terminal.press("/mode ask\r/rename Mine\rone\rtwo\tthree\tfour\t")
    terminal.until(lambda: len(model.requests) == 4)
    terminal.see("Ask Mode", "Mine")
    assert model.sent("user") == ["one", "two", "three", "four"]


def test_alt_f_toggles_only_in_an_empty_draft(launch):
    terminal = launch(trust=True)
    terminal.press(CTRL_RIGHT, "one two three", HOME, ALT_F, "1", CTRL_RIGHT, "2", "\x1b\r")
    see_draft(terminal, "one1 two2", " three")
    assert "(auto-approve)" not in terminal.text
    terminal.press("\x1b[18~", BACKSPACE, ALT_F)  # F7 selects all
    terminal.see("(auto-approve)")
    terminal.press("\x1b[102;3u")
    terminal.see_no("(auto-approve)")


def test_alt_f_and_the_new_line_can_be_rebound(launch, configure):
    configure('[ui.keys]\nempty-auto-approve = ""\nnewline = "ctrl+n"\n')
    terminal = launch(trust=True)
    terminal.press(ALT_F, "a", ctrl("n"), "b")
    see_draft(terminal, "a", "b")
    terminal.press(ctrl("f"))
    terminal.see("(auto-approve)")


def test_altgr_dead_keys_and_input_methods_insert_once(start, model):
    def kitty(key, modifiers, text=""):
        return f"\x1b[{key};{modifiers};{':'.join(str(ord(each)) for each in text)}u"

    altgr, committed = "\\~|€[]{}@", "你好世界欢迎使用"
    keys = [f"\x1b[57453u{kitty(113, '', each)}" for each in altgr]
    keys += [kitty(113, 7, "@"), "\x1b[180u", kitty(101, "", "é"), kitty(0, "", committed)]
    terminal = start()
    plain = f"{altgr}é\u00a0你\u3000好\u200c"
    sent = send(terminal, model, plain, *keys, "\x1b[13;2u", kitty(97, 2, "A"), "\x1b[13u")
    assert sent == f"{plain}{altgr}@é{committed}\nA"


@pytest.mark.parametrize("aside", ["", UP, ctrl("r")], ids=["draft", "walk", "search"])
def test_an_unsent_draft_outlives_the_chat(launch, aside):
    first = launch()
    first.press("/mode ask", ENTER)
    first.see("Ask Mode")
    first.press("not sent", aside, ctrl("q"))
    assert first.exit_code() == 0
    terminal = launch()
    terminal.press(UP)
    see_draft(terminal, "not sent")


def test_a_title_with_joiners_stays_readable(launch):
    terminal = launch()
    terminal.press("Auf\u200clage", ENTER)
    terminal.until(lambda: "Auflage" in terminal.lines[0])


def test_a_search_of_several_lines_is_one_line(launch):
    terminal = launch()
    terminal.press("go", ENTER)
    terminal.see("Answer 1.")
    terminal.press("/search answer\\", ENTER, "1", ENTER)
    terminal.see("1 of 1")
