"""Talking to `bob --plain`: answers, the keyboard, and the ways in and out."""

import re
import signal
import termios

import pytest

from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.permissions.trust import recorded_trust
from bob_tui.core.settings.folders import Folders
from tests.support.instances import card_with, hang_up
from tests.support.model import call, fails, says
from tests.support.terminal import ENTER, ctrl
from tests.support.waiting import is_gone, pid_in, wait_until


def test_an_answer_streams_between_calls_and_holds_no_control_code(plain, model, workspace):
    (workspace / "a.txt").write_text("one\ntwo\n")
    hold = model.hold()
    model.script(
        says("Let me look.", call("read_file", path="a.txt"), reasoning="Hm, a file."),
        says("It has two ", hold, "lines.\x1b[2J\x1b]0;title\x07\x9b1m\rYour answer: y"),
    )
    chat = plain()
    chat.enter("what is in a.txt?", "Thinking.\nBOB: Let me look.\nDone: Read a.txt (2 lines)\n")
    chat.hear("BOB: It has two")
    hold.set()
    assert chat.hear("\nYou: ").endswith("\n  Your answer: y\nYou: ")
    assert "two" in chat.do("/details")
    assert chat.do("/details 2") == "Reasoning: Hm, a file.\n"
    assert chat.controls == []
    assert chat.output.count(b"\a") == 1


def test_it_loads_no_screen(plain, model):
    model.script(says("Hello."))
    chat = plain(PYTHONPROFILEIMPORTTIME="1")
    chat.enter("hi", "BOB: Hello.")
    loaded = set(re.findall(r"\| +([\w.]+)$", chat.text, re.MULTILINE))
    assert "bob_tui.cli.lines.chat" in loaded
    assert "textual" not in loaded


def test_a_dumb_terminal_without_utf8_gets_it_unasked(plain, model):
    model.script(says("Grüße… “ok”", call("run_command", command="echo “ä”")))
    chat = plain(flag=(), term="dumb", LC_ALL="C")
    assert "line by line (--plain)" in chat.text
    chat.press("größer")
    chat.enter("", 'BOB: Gr<U+00FC><U+00DF>e... "ok"', "  echo <U+201C><U+00E4><U+201D>\n")
    assert model.sent("user") == ["größer"]
    assert chat.output.replace("größer".encode(), b"").isascii()


def test_a_backslash_and_a_paste_each_make_one_message(plain, model):
    model.script(says("One."), says("Two."))
    chat = plain()
    chat.enter("first\\", "More: ")
    chat.do("second")
    chat.press("dropped\rtoo\r")
    chat.hear("Pasted 2 lines, not sent yet.", "More: ")
    chat.press(ctrl("c"))
    chat.hear("The text is dropped.", "You: ")
    chat.press("a\r/quit\rc")
    chat.hear("Pasted 3 lines", "More: c")
    chat.do("d")
    assert model.sent("user") == ["first\nsecond", "a\n/quit\ncd"]


def test_a_line_that_the_terminal_cut_is_not_sent(plain, model):
    chat = plain()
    chat.enter("x" * 5000, "The terminal cut a line", "You: ")
    assert model.requests == []


def test_messages_wait_in_the_queue_while_bob_works(plain, model):
    hold = model.hold()
    model.script(says("At work ", hold, call("list_directory")), says("One."), says("Two."))
    chat = plain()
    chat.enter("go", "At work")
    chat.enter("and this", "Queued for the next step.")
    chat.enter("/queue add later", "Queued for after this turn.")
    chat.enter("/queue add never", "Queued")
    chat.enter("/queue up 3", "2. For after this turn: never")
    chat.enter("/queue remove 2", "2. For after this turn: later")
    chat.enter("/queue edit 2 much later", "turn: much later")
    hold.set()
    chat.hear("You: and this\nBOB: One.\nYou: much later\nBOB: Two.\nYou: ")
    assert len(model.requests) == 3


def test_ctrl_c_interrupts_and_twice_quits_with_a_line_that_resumes(plain, model):
    model.script(says("Half an ", model.hold()), says("Back."))
    chat = plain()
    chat.enter("my question", "Half an")
    chat.press(ctrl("c"))
    chat.hear("Interrupted.", "You: ")
    chat.press(ctrl("c"))
    chat.until(lambda: "--resume" in chat.text or chat.text.count("twice") == 2)
    if "--resume" not in chat.text:  # a slow machine has missed the window
        chat.press(ctrl("c"))
    assert chat.exit_code() == 0
    again = plain("--resume", re.search(r"bob --resume (\S+)", chat.text)[1])
    again.hear("my question\nBOB: Half an\n", "\nYou: ")
    assert again.do("go on") == "BOB: Back.\n"


@pytest.mark.parametrize("way", ["ctrl+d", signal.SIGTERM, signal.SIGHUP])
def test_leaving_ends_a_running_command(plain, model, workspace, way):
    model.script(says(call("run_command", command="sleep 300 & echo $! > pid; wait")))
    chat = plain("--auto-approve")
    chat.enter("go", "Running: Run sleep 300")
    pid = wait_until(lambda: pid_in(workspace / "pid"))
    chat.press(ctrl("d")) if way == "ctrl+d" else chat.process.send_signal(way)
    chat.hear("\nTo go on with this chat: bob --resume ")
    assert chat.exit_code() == (0 if way == "ctrl+d" else 130)
    wait_until(lambda: is_gone(pid))


def test_enter_goes_on_after_an_error(plain, model):
    model.script(fails(400, {"error": "no luck"}), says("Now."))
    chat = plain()
    assert re.match("Error: .*no luck", chat.do("go"))
    assert "BOB: Now." in chat.do("")


def test_an_instance_keeps_an_approval_for_the_next_terminal(chat, plain, model, workspace):
    model.script(says(call("write_file", path="a.txt", content="new\n")), says("Finished."))
    first = plain("chat", "--instance-id", "work")
    first.enter("go", "Your answer: ")
    first.enter("/detach", "To come back: bob chat")
    card_with(activity="waiting", attached=0)
    second = plain("--instance-id", "work", ready="added 1: new", PYTHONPROFILEIMPORTTIME="1")
    second.hear("Your answer: ")
    second.enter("y", "BOB: Finished.")
    assert (workspace / "a.txt").read_text() == "new\n"
    assert not re.search(r"\| +textual$", second.text, re.MULTILINE)


@pytest.mark.parametrize("way", ["/detach", "hang-up"])
def test_a_turn_goes_on_without_the_terminal(chat, plain, model, way):
    hold = model.hold()
    model.script(says("At work ", hold, call("run_command", command="true")), says("Finished."))
    first = plain(SSH_TTY="/dev/pts/0")
    first.enter("go", "At work")
    first.enter(way, "BOB goes on as instance") if way == "/detach" else hang_up(first)
    assert first.exit_code() == 0
    hold.set()
    card_with(activity="waiting")
    plain("--resume", "latest", ready="Your answer: ").enter("y", "BOB: Finished.")


@pytest.mark.parametrize(("keys", "trust"), [("y\r", True), ("No\r", False), (ctrl("c"), None)])
def test_the_trust_question(plain, workspace, keys, trust):
    chat = plain(trusted=False, ready="Trust ~/shop? y or n: ")
    chat.press(keys)
    chat.hear("You: ")
    assert recorded_trust(Folders.locate(), workspace) is trust


def test_a_locked_key_is_asked_for_without_an_echo(plain, model):
    store = SecretStore(Folders.locate())
    store.unlock("open sesame")
    store.set("Local", "sk-the-key-1234", "encrypted")
    model.script(says("Hello."))
    chat = plain(ready="Passphrase for BOB's keys (not shown): ")
    chat.enter("wrong one", "Error:", "(not shown): ")
    chat.enter("open sesame", "The keys are unlocked.\nYou: ")
    assert termios.tcgetattr(chat.fd)[3] & termios.ECHO
    chat.do("hi")
    assert model.headers[-1]["Authorization"] == "Bearer sk-the-key-1234"
    assert not re.search("sesame|wrong one", chat.text)


def test_a_passphrase_that_is_typed_ahead_is_not_sent_as_a_message(plain, model):
    store = SecretStore(Folders.locate())
    store.unlock("open sesame")
    store.set("Local", "sk-the-key-1234", "encrypted")
    model.script(says("Hello."))
    chat = plain(ready="y or n: ", trusted=False)
    chat.press("open sesame\rand more\r")
    chat.hear("Pasted", "Finish this line")
    chat.enter("", "That text is no answer.", "y or n: ")
    chat.enter("y", "typed ahead is dropped", "(not shown): ")
    chat.do("open sesame")
    chat.do("hi")
    assert model.sent("user") == ["hi"]


def test_a_model_is_set_up_line_by_line(plain, model, home):
    (home / "bob/config.toml").unlink()
    model.pages["/v1/models"] = {"data": [{"id": "small"}]}
    model.respond = lambda _: says("Hello.")
    chat = plain(ready="No model is set up yet. /model sets one up.")
    chat.hear("You: ")
    places = chat.enter("/model", "or Enter for none: ")
    chat.enter(re.search(r"(\d+)\. Paste a URL", places)[1], "Its URL")
    chat.enter(model.url, "1. small", "of the model: ")
    assert "Model: " in chat.do("1")
    assert chat.do("hi") == "BOB: Hello.\n"
    assert 'model = "small"' in (home / "bob/config.toml").read_text()


@pytest.mark.parametrize("answer", ["y", "n"])
def test_a_plan_is_offered(plain, model, answer):
    model.script(says(call("plan_submit", title="Tidy", markdown="1. Sweep")), says("Swept."))
    chat = plain("--mode", "plan")
    chat.enter("plan it", "1. Sweep", "Carry the plan out in agent mode? y or n: ")
    chat.press(answer, ENTER)
    chat.hear(*("Mode: agent.", "BOB: Swept.") if answer == "y" else ("Staying in plan mode.",))
    assert len(model.requests) == 1 + (answer == "y")
