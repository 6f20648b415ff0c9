"""The chat by key: `start` is the real program on a pseudo-terminal, `launch` is in process."""

import base64
import signal
import termios

import pytest

from tests.support import in_process, shop
from tests.support.model import call, fails, says
from tests.support.terminal import (
    BACKSPACE,
    CTRL_END,
    ENTER,
    ESCAPE,
    F1,
    PAGE_DOWN,
    PAGE_UP,
    SHIFT_TAB,
    UP,
    ctrl,
    paste,
)
from tests.support.waiting import is_gone, pid_in

launch = in_process.launch


def clipboard(terminal):
    return base64.b64decode(terminal.output.partition(b"\x1b]52;c;")[2].partition(b"\a")[0])


def numbered(first, last):
    return "".join(f"Line {number}.\n\n" for number in range(first, last + 1))


def test_the_main_job_by_keys(start, model, workspace):
    shop.build(workspace)
    model.script(*shop.replies())
    terminal = start(size=(140, 40))
    terminal.press(shop.PROMPT, ENTER)

    terminal.await_approval("Edit cart/total.py")
    assert terminal.find("round(net - voucher, 2)")[1] == terminal.find("max(net - voucher")[1]
    terminal.press("v")
    terminal.see("v side by side")
    assert terminal.find("round(net - voucher, 2)")[1] < terminal.find("max(net - voucher")[1]
    assert (workspace / "cart/total.py").read_text() == shop.TOTAL
    terminal.press("m", "yes, and add no comment", ENTER, "y")

    terminal.await_approval("Run this command  in ~/shop")
    terminal.see(f"$ {shop.COMMAND}")
    terminal.press("y")
    terminal.see("check the invoice export", "1.2k/~128k 1%")
    assert "max(net - voucher, 0)" in (workspace / "cart/total.py").read_text()
    assert model.sent("tool")[2].endswith("yes, and add no comment")
    assert model.sent("tool")[3] == "1\n[exit code 0]"


def test_a_narrower_terminal_turns_the_diff_unified(start, model, workspace):
    shop.build(workspace)
    model.script(*shop.replies())
    terminal = start(size=(100, 30))
    terminal.press("go", ENTER)
    terminal.see("v unified")
    terminal.resize(99, 30)
    terminal.see("v side by side", "13 +")


@pytest.mark.parametrize("key", ["n", ESCAPE])
def test_rejecting_runs_nothing_and_the_turn_goes_on(launch, model, workspace, key):
    model.script(says(call("run_command", command="touch a")), says("As you wish."))
    terminal = launch()
    terminal.press("go", ENTER)
    terminal.await_approval("Run")
    terminal.press(key)
    terminal.see("As you wish.", "rejected")
    assert not (workspace / "a").exists()


@pytest.mark.parametrize(("key", "second"), [("a", "echo x >> a"), ("g", "echo  x >> a")])
def test_a_grant_spares_the_second_question(launch, model, workspace, key, second):
    calls = call("run_command", command="echo x >> a"), call("run_command", command=second)
    model.script(says(*calls), says("Both ran."))
    terminal = launch()
    terminal.press("go", ENTER)
    terminal.await_approval("Run")
    terminal.press(key)
    terminal.see("Both ran.")
    assert (workspace / "a").read_text() == "x\nx\n"


def test_typing_never_answers_an_approval_and_the_draft_is_kept(start, model, workspace):
    hold = model.hold()
    model.script(says(hold, call("run_command", command="touch a")), says("Left alone."))
    terminal = start()
    terminal.press("go", ENTER)
    terminal.until(lambda: model.requests)
    terminal.press("y")
    hold.set()
    terminal.press("es 1")
    terminal.await_approval("Run")
    terminal.press("okay go", ENTER)
    terminal.until(lambda: not terminal.approval_is_armed())
    terminal.await_approval("Run")
    terminal.press(ESCAPE)

    terminal.see("Left alone.", "› yes 1")
    assert not (workspace / "a").exists()


def test_a_long_diff_scrolls_and_says_that_there_is_more(launch, model, workspace):
    (workspace / "f").write_text("".join(f"old {n}\n" + "same\n" * 9 for n in range(30)))
    edit = call("edit_file", path="f", old_text="old", new_text="new", replace_all=True)
    model.script(says(edit))
    terminal = launch()
    terminal.press("go", ENTER)
    terminal.await_approval("Edit f")
    terminal.see("more below", "hunk 1 of 30", "Agent Mode")
    terminal.press("jjjk")
    terminal.see("hunk 3 of 30", "new 2")
    terminal.press(PAGE_DOWN * 30)
    terminal.see("new 29")
    terminal.see_no("more below")


def test_escape_interrupts_a_stream_and_keeps_the_draft(start, model):
    model.script(says("First words", model.hold()), says("Fresh answer."))
    terminal = start()
    terminal.press("go", ENTER)
    terminal.see("First words")
    terminal.press("typed meanwhile")
    terminal.see("› typed meanwhile")
    terminal.press(ESCAPE)
    terminal.see("Interrupted.")
    terminal.press(ENTER)
    terminal.see("Fresh answer.")
    assert model.sent("user") == ["go", "typed meanwhile"]


@pytest.mark.parametrize("way", ["escape", "quit", "hang-up"])
def test_a_running_command_shows_its_output_and_can_be_ended(start, model, workspace, way):
    command = "read x </dev/tty; echo $$ > pid; echo step $((1+1)); sleep 300"
    model.script(says(call("run_command", command=command)))
    terminal = start("--trust", "--auto-approve", ready="(auto-approve)")
    terminal.press("go", ENTER)
    terminal.see("step 2")
    if way == "hang-up":
        terminal.process.send_signal(signal.SIGHUP)
    else:
        terminal.press(ESCAPE if way == "escape" else ctrl("q"))
    terminal.until(lambda: is_gone(pid_in(workspace / "pid")))
    if way != "escape":
        assert terminal.exit_code() == (130 if way == "hang-up" else 0)


def test_enter_goes_on_after_the_round_limit_and_after_an_error(launch, model, configure):
    configure("maxToolRounds = 1")
    model.script(says(call("list_directory")), fails(400, "busy"), says("Finished."))
    terminal = launch()
    terminal.press("go", ENTER)
    terminal.see("Stopped after 1 tool round", "Enter go on")
    terminal.press(ENTER)
    terminal.see("HTTP 400: busy", "Enter go on")
    terminal.press(ENTER)
    terminal.see("Finished.")


def test_the_composer_takes_lines_pastes_and_bursts_in_order(start, model):
    model.script(says("Got it."))
    terminal = start()
    terminal.press("wrong", ctrl("u"), "abx", BACKSPACE, "c", ctrl("j"), "@€|~\\", ENTER)
    terminal.press(paste("你好\r\nb\r\n"), "end", ENTER, "next")
    terminal.see("Got it.", "› next")
    assert model.sent("user") == ["abc\n@€|~\n你好\nb\nend"]


def test_the_transcript_follows_unless_scrolled_up(launch, model):
    hold = model.hold()
    model.script(says(numbered(1, 40), hold, numbered(41, 80)))
    terminal = launch()
    terminal.press("go", ENTER)
    terminal.see("Line 40.")
    terminal.press(PAGE_UP)
    terminal.see("Ctrl+End")
    read = terminal.lines[1:18]
    hold.set()
    terminal.see_no("interrupt")

    assert terminal.lines[1:18] == read
    terminal.press(CTRL_END)
    terminal.see("Line 80.")


def test_calls_and_reasoning_open_and_close_by_key(launch, model, workspace):
    (workspace / "a").write_text("the file's content")
    model.script(says(call("read_file", path="a"), reasoning="private musing"), says("Done."))
    terminal = launch()
    terminal.press("go", ENTER)
    terminal.see("Done.", "Reasoning", "✓ Read")
    assert "content" not in terminal.text
    assert "musing" not in terminal.text

    terminal.press(ctrl("o"))
    terminal.see("the file's content")
    terminal.press(ENTER, UP, " ")
    terminal.see("private musing")
    terminal.see_no("content")
    terminal.press("typing")
    terminal.see("› typing")


def test_the_wheel_scrolls_a_click_opens_a_call_and_copy_gives_the_source(start, model):
    answer = numbered(1, 12) + "**End**"
    model.script(says(call("list_directory")), says(answer))
    terminal = start()
    terminal.press("go", ENTER)
    terminal.see("End")
    terminal.see_no("interrupt")
    terminal.press("\x1b[<64;10;10M" * 10)
    terminal.see("› go", "✓ List")
    terminal.until(lambda: "› go" in terminal.screen.display[2])  # the scrolling has ended
    terminal.click("List")
    terminal.see("The folder is empty")
    terminal.press("/copy", ENTER)
    terminal.see("to the clipboard")
    assert clipboard(terminal) == answer.encode()


def test_dragged_text_is_copied(start, model):
    model.script(says("Run this:\n\n```sh\nmake test\n  make run\n```"))
    terminal = start()
    terminal.press("go", ENTER)
    terminal.see("make run")
    terminal.see_no("interrupt")
    (x, y), (end_x, end_y) = terminal.find("make test"), terminal.find("make run")
    plain = terminal.screen.buffer[y][x].bg
    end = f"{end_x + 9};{end_y + 1}"
    terminal.press(f"\x1b[<0;{x + 1};{y + 1}M\x1b[<32;{end}M\x1b[<0;{end}m")
    terminal.until(lambda: terminal.screen.buffer[y][x].bg != plain)
    terminal.press(ctrl("c"))
    terminal.see("to the clipboard")
    assert clipboard(terminal) == b"make test\n  make run"


def test_outside_text_is_neither_markup_nor_control_codes(start, model, workspace):
    hostile = "[/tmp/x] list[int] \x1b]0;owned\x07\x1b[6n\x9b2J\u202e"
    (workspace / "a").write_text(hostile)
    model.script(
        says(hostile, call("read_file", path="a"), call(hostile), reasoning=hostile),
        says("&#27;[6n&#x202e;", call("write_file", path=hostile[2:], content=hostile)),
        says(call("run_command", command=hostile)),
        fails(400, {"error": hostile}),
    )
    terminal = start(size=(120, 40))
    terminal.press(paste("[b]\x9b2J\u202e"))
    terminal.see("› [b]")
    terminal.press(ENTER)
    for heading in ("Create", "Run"):
        terminal.await_approval(heading)
        terminal.see("[/tmp/x] list[int] ␛]0;owned␇␛[6n‹U+009B›2J‹U+202E›")
        terminal.press("n")
    terminal.see("HTTP 400: [/tmp/x] list[int]")
    terminal.press(ctrl("o"), *[UP + ENTER] * 4)
    terminal.see("▾ Reasoning", "│ [/tmp/x] list[int]")

    for code in ("\x1b]0;owned", "\x1b[6n", "\x9b", "\u202e"):
        assert code.encode() not in terminal.output


def test_an_action_works_as_command_key_and_palette_entry(start, model):
    terminal = start()
    terminal.press("/mode ask", ENTER)
    terminal.see("Ask Mode")
    terminal.press(SHIFT_TAB)
    terminal.see("Agent Mode")
    terminal.press(ctrl("p"), "switch mode", ENTER)
    terminal.see("Plan Mode")
    terminal.press("/mdoe", ENTER)
    terminal.see("Did you mean /mode?")
    terminal.press(ctrl("u"), "/tr", ENTER)
    terminal.see("now trusted")
    terminal.press(ctrl("f"))
    terminal.see("Plan Mode (auto-approve)")
    column, row = terminal.find("(auto-approve)")
    assert terminal.screen.buffer[row][column].fg == "ff5f5f"
    terminal.press(F1)
    terminal.see("Ctrl+F    Auto-approve")
    terminal.press(ESCAPE)
    terminal.see("Plan Mode")

    model.script(says("A path."))
    terminal.press("/etc/hosts is odd", ENTER)
    terminal.see("A path.")
    assert model.sent("user") == ["/etc/hosts is odd"]


def test_switches_pressed_in_one_burst_each_count(launch):
    terminal = launch(trust=True)
    terminal.press(ctrl("f"), ctrl("f"), SHIFT_TAB, SHIFT_TAB)
    terminal.see("Auto-approve is off.", "Ask Mode · Local")


def test_open_file_shows_the_line(launch, model, workspace):
    (workspace / "a.txt").write_text(numbered(1, 200))
    model.script(says(call("open_file", path="a.txt", line=199)), says("There."))
    terminal = launch()
    terminal.press("go", ENTER)
    terminal.see("a.txt:199", "▸199  Line 100.")
    terminal.press(ESCAPE)
    terminal.see("There.")


def test_quitting_restores_the_terminal_and_the_chat_resumes_back_to_its_start(start, model):
    model.script(says(*(call("list_directory") for _ in range(450))), says("The end."))
    terminal = start()
    terminal.press("the very first", ENTER)
    terminal.see("The end.")
    terminal.press(ctrl("c"), ctrl("c"))
    assert terminal.exit_code() == 0
    assert b"\x1b[?1049l" in terminal.output
    assert termios.tcgetattr(terminal.fd)[3] & termios.ECHO

    task = terminal.output.decode().rpartition("bob --resume ")[2].strip()
    resumed = start("--resume", task, ready="The end.")
    resumed.until(lambda: "› the very first" in resumed.text or resumed.press(PAGE_UP))


def test_broken_settings_leave_the_screen_with_exit_code_2(start, configure):
    configure("= broken")
    terminal = start(ready="not valid TOML")
    assert terminal.exit_code() == 2
    assert b"Traceback" not in terminal.output


def test_a_long_refusal_keeps_its_way_out_on_a_narrow_screen(launch):
    terminal = launch(size=(40, 24), ready="Agent")
    terminal.press("/mode sideways", ENTER)
    whole = "There is no mode sideways. Choose agent, plan, ask."
    terminal.until(lambda: whole in " ".join(terminal.text.split()))
