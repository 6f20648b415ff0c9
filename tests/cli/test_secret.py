import json
import os
import subprocess
import sys
import termios

import pytest

from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.settings.folders import Folders
from tests.core.credentials import backends
from tests.core.settings.test_reviewers import entry
from tests.support import terminal as terminal_support
from tests.support.model import call, says
from tests.support.reviewing import ONE_REVIEWER, reports
from tests.support.terminal import BOB, ENTER, Terminal, ctrl
from tests.support.warm import run_bob

KEY = "sk-typed-0123456789"
UNLOCK = """
from bob_tui.cli.secret import Folders, SecretStore, unlock_on_terminal
unlock_on_terminal(store := SecretStore(Folders.locate()))
print("read", store.get("Work"), input())
"""


def secret(*arguments, piped=b"", backend=None):
    env = os.environ | (backends.variables(backend) if backend else {})
    done = run_bob("secret", *arguments, piped=piped, env=env)
    assert KEY.encode() not in done.stdout + done.stderr
    return done.returncode, done.stdout.decode(), done.stderr.decode()


@pytest.fixture
def store():
    return SecretStore(Folders.locate())


@pytest.fixture
def open_terminal(home):
    opened = []

    def start(*arguments, backend=None):
        env = os.environ | (backends.variables(backend) if backend else {})
        opened.append(Terminal(home, *arguments, size=(200, 24), env=env))
        return opened[-1]

    yield start
    for terminal in opened:
        terminal.close()


def answer(terminal, prompt, text):
    screen = terminal.screen
    terminal.until(lambda: prompt in screen.display[screen.cursor.y])
    row = screen.cursor.y
    terminal.press(text, ENTER)
    terminal.until(lambda: screen.cursor.y > row)


def test_a_piped_key_goes_to_the_private_file_and_is_listed_and_removed(store):
    code, out, said = secret("set", " My Work", piped=f"\ufeff {KEY} \r\n".encode())
    assert (code, out, store.get("my work", search_keyring=False)) == (0, "", KEY)
    assert "there is no system keyring" in said
    assert "~/bob/secrets.json (mode 0600)" in said
    assert secret("list") == (0, "My Work  plain\n", "")
    assert secret("rm", "MY WORK")[0] == 0
    assert secret("list")[:2] == (0, "")
    code, _, said = secret("rm", "My Work")
    assert (code, "no key named" in said) == (2, True)


@pytest.mark.parametrize(
    ("backend", "place", "words"),
    [
        (backends.Working, "keyring", "in the system keyring"),
        (backends.ReadOnly, "plain", "did not take it"),
        (backends.Hanging, "plain", "does not answer"),
    ],
)
def test_a_piped_key_goes_to_the_keyring_only_if_that_works(store, backend, place, words):
    code, _, said = secret("set", "Work", piped=KEY.encode(), backend=backend)
    assert (code, store.place_of("Work")) == (0, place)
    assert words in said


@pytest.mark.parametrize(
    ("piped", "cause"),
    [(b"", "empty"), (b"\xff\xfe", "characters"), (b"k" * 100_000, "over the limit")],
    ids=["empty", "binary", "huge"],
)
def test_bad_piped_input_is_refused(store, piped, cause):
    code, _, said = secret("set", "Work", piped=piped)
    assert (code, store.entries()) == (2, [])
    assert cause in said


def test_a_folder_that_cannot_be_written_is_a_plain_failure(store):
    store.path.with_suffix(".lock").symlink_to("nowhere/lock")
    code, _, said = secret("set", "Work", piped=KEY.encode())
    assert (code, "secrets.json cannot be written" in said) == (1, True)


def test_a_typed_key_is_not_shown_and_goes_to_the_keyring(store, open_terminal):
    terminal = open_terminal("secret", "set", "Work", backend=backends.Working)
    answer(terminal, 'Key for "Work"', KEY)
    assert (terminal.exit_code(), store.place_of("Work")) == (0, "keyring")
    assert KEY.encode() not in terminal.output


def test_without_a_keyring_the_plain_file_can_be_chosen(store, open_terminal):
    terminal = open_terminal("secret", "set", "Work")
    answer(terminal, "Key for", KEY)
    answer(terminal, "Where should it go?", "perhaps")
    answer(terminal, "Where should it go?", " P ")
    terminal.see("there is no system keyring", "Stored the key")
    assert (terminal.exit_code(), store.entries()) == (0, [("Work", "plain")])


def test_the_encrypted_file_is_the_default_and_its_passphrase_is_typed_twice(store, open_terminal):
    terminal = open_terminal("secret", "set", "Work")
    answer(terminal, "Key for", KEY)
    answer(terminal, "Where should it go?", "")
    for again in ("open sesamy", "open sesame"):
        answer(terminal, "New passphrase", "open sesame")
        answer(terminal, "The same again", again)
    terminal.see("passphrases differ", "in the encrypted file")
    assert terminal.exit_code() == 0
    assert b"sesam" not in terminal.output
    store.unlock("open sesame")
    assert (store.get("Work"), store.place_of("Work")) == (KEY, "encrypted")


@pytest.mark.parametrize(
    ("keys", "code"),
    [(ctrl("c"), 130), (ctrl("d"), 130), ("k" * 5000 + ENTER, 2)],
    ids=["ctrl-c", "ctrl-d", "cut-by-the-terminal"],
)
def test_giving_up_stores_nothing_and_restores_the_echo(store, open_terminal, keys, code):
    terminal = open_terminal("secret", "set", "Work")
    terminal.see("Key for")
    terminal.press(keys)
    assert (terminal.exit_code(), store.entries()) == (code, [])
    assert termios.tcgetattr(terminal.fd)[3] & termios.ECHO


def test_the_passphrase_is_asked_on_the_terminal_beside_piped_input(
    store, open_terminal, monkeypatch
):
    store.unlock("open sesame")
    store.set("Work", KEY, "encrypted")
    piping = ["/bin/sh", "-c", 'echo piped | "$@"', "sh", sys.executable, "-c", UNLOCK]
    monkeypatch.setattr(terminal_support, "BOB", piping)
    terminal = open_terminal()
    answer(terminal, "Passphrase for", "open barley")
    answer(terminal, "Passphrase for", "open sesame")
    terminal.see("not the passphrase", f"read {KEY} piped")
    detached = subprocess.run(piping, capture_output=True, text=True, start_new_session=True)
    assert "no terminal to ask on; set BOB_PASSPHRASE" in detached.stderr


@pytest.fixture
def locked(store, configure, model):
    """The key of the second profile, Work, is in the encrypted file."""
    store.unlock("open sesame")
    store.set("Work", KEY, "encrypted")

    def write(more=""):
        configure(f'[[models]]\nname = "Work"\nendpoint = "{model.url}"\nmodel = "m"\n{more}')

    write()
    return write


def test_run_asks_for_the_passphrase_also_for_the_profile_of_a_resumed_chat(
    locked, model, open_terminal
):
    for choice in (("--model", "work"), ("--resume", "latest")):
        model.script(says("Hello."))
        terminal = open_terminal("run", *choice, "hi")
        answer(terminal, "Passphrase for", "open sesame")
        terminal.see("Hello.")
        assert (terminal.exit_code(), model.headers[-1]["Authorization"]) == (0, f"Bearer {KEY}")


def test_review_asks_for_the_passphrase_of_a_reviewers_profile(locked, model, open_terminal, home):
    locked(ONE_REVIEWER + entry("Code Quality", modelProfileName="Work"))
    (home / "a.py").write_text("pass\n")
    model.script(reports())
    terminal = open_terminal("review", "a.py")
    answer(terminal, "Passphrase for", "open sesame")
    assert (terminal.exit_code(), model.headers[-1]["Authorization"]) == (0, f"Bearer {KEY}")


@pytest.mark.parametrize(
    ("profile", "more", "variables", "code"),
    [
        ("Local", "", {}, 0),
        ("Work", 'authMethod = "none"', {}, 0),
        ("Work", 'apiKeyCommand = "echo other"', {}, 0),
        ("Work", 'apiKeyEnv = "MY_KEY"', {"MY_KEY": "other"}, 0),
        ("Work", "", {"BOB_PASSPHRASE": "open sesame"}, 0),
        ("Work", "", {"BOB_PASSPHRASE": "open barley"}, 2),
    ],
)
def test_run_does_not_ask_when_the_key_or_the_passphrase_comes_from_elsewhere(
    locked, model, open_terminal, monkeypatch, profile, more, variables, code
):
    locked(more)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    model.script(says("Hello."))
    terminal = open_terminal("run", "--model", profile, "hi")
    assert (terminal.exit_code(), b"Passphrase for" in terminal.output) == (code, False)


def test_with_no_terminal_run_reports_the_locked_file_in_its_format(locked, home):
    command = [*BOB, "run", "--model", "Work", "--format", "json"]
    done = subprocess.run(
        command, cwd=home, input=b"hi", capture_output=True, start_new_session=True
    )
    assert (done.returncode, json.loads(done.stdout)["status"]) == (2, "error")
    assert b"set BOB_PASSPHRASE" in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("typed", "line", "code"),
    [(["open sesame"], "✓ Model", 0), (["a", "b", "c"], "✗ Model", 1)],
)
def test_doctor_asks_and_goes_on_whatever_is_typed(locked, model, open_terminal, typed, line, code):
    model.script(says(call("read_file", path="README.md")))
    terminal = open_terminal("doctor", "--model", "Work")
    for passphrase in typed:
        answer(terminal, "Passphrase for", passphrase)
    terminal.see("✓ Settings", line)
    assert terminal.exit_code() == code


def test_a_piped_key_does_not_lay_an_encrypted_one_bare(locked, store, monkeypatch):
    monkeypatch.setenv("BOB_PASSPHRASE", "open sesame")
    assert secret("set", "Work", piped=b"Bearer sk-renewed-0123456789")[0] == 0
    assert (store.place_of("Work"), store.get("Work")) == ("encrypted", "sk-renewed-0123456789")


CONNECTION = '[[planning.connections]]\nname = "Work"\nproviderType = "gitea"\n'


@pytest.mark.parametrize(
    ("name", "setting", "last_line"),
    [
        ("Locl", "", "none uses the key yet. There are: Local."),
        ("local", 'apiKeyEnv = "HOME"', "apiKeyEnv comes first"),
        ("Local", 'apiKeyCommand = "true"', "apiKeyCommand comes first"),
        ("Local", 'authMethod = "none"', 'only with authMethod = "apiKey"'),
        ("Local", 'apiKeyEnv = "NOT_SET"', "Stored the key"),
        ("Local", "not TOML", "Stored the key"),
        ("Brave", "", "Stored the key"),
        ("brave", '[webSearch]\nprovider = "brave"\napiKey = "k"', "apiKey comes first"),
        ("work", CONNECTION, "Stored the key"),
        ("work", CONNECTION + 'tokenEnv = "HOME"', "tokenEnv comes first"),
    ],
)
def test_a_key_that_will_not_be_used_is_pointed_out(configure, name, setting, last_line):
    configure(setting)
    code, _, said = secret("set", name, piped=KEY.encode())
    assert (code, last_line in said.splitlines()[-1]) == (0, True)
