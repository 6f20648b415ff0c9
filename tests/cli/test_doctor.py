import io
import os
import re
import subprocess
import sys
from contextlib import redirect_stdout

import pytest

from bob_tui.cli.main import main
from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.settings.folders import Folders
from tests.core.credentials import backends
from tests.core.network.servers import Names, Server, free_port
from tests.core.settings.test_reviewers import own
from tests.support.backlog_github import FakeGitHub
from tests.support.backlog_server import TOKEN
from tests.support.disk import full_disk
from tests.support.model import call, fails, says
from tests.support.terminal import BOB, Terminal
from tests.support.waiting import LIMIT_SECONDS

CHECKS = ["Settings", "Terminal", "Keyring", "Proxy", "Model", "Tool calling", "Window"]
CALLS = says(call("read_file", path="README.md"))
KEY = "sk-doctor-0123456789"


def by_check(output):
    """Each check's symbols and texts. Every line must belong to one."""
    found = {}
    for line in output.splitlines():
        found[line[2:15].strip()] = f"{found.get(line[2:15].strip(), '')}{line[0]} {line[15:]}\n"
    assert [check for check in found if check != "Backlog"] == CHECKS
    return found


def symbols(found):
    return "".join(text.splitlines()[-1][0] for text in found.values())


@pytest.fixture
def doctor(configure, capsys, monkeypatch, quick_retries):
    Names(monkeypatch)

    def run(*arguments):
        code = main(["doctor", *arguments])
        return code, by_check(capsys.readouterr().out)

    return run


def test_a_sound_set_up_passes_without_loading_textual(configure, model, workspace):
    configure("contextWindow = 32000")
    model.script(CALLS)
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *BOB[1:], "doctor", "--team-id", "blue"],
        env=os.environ | backends.variables(backends.Working),
        input="",
        capture_output=True,
        encoding="utf-8",
        timeout=LIMIT_SECONDS,
    )
    found = by_check(done.stdout)
    assert (done.returncode, symbols(found)) == (0, "✓!✓✓✓✓✓")
    assert re.search(r'"Local": scripted at 127.* over Chat Completions', found["Model"])
    assert (found["Window"], model.headers[0]["X-Team-Id"]) == ("✓ 32,000 tokens\n", "blue")
    assert "httpx" in done.stderr
    assert "textual" not in done.stderr


def test_each_backlog_is_tried_with_its_token(doctor, configure, model, monkeypatch):
    monkeypatch.setenv("BACKLOG_TOKEN", TOKEN)
    SecretStore(Folders.locate()).set("Stale", "an-expired-token", "plain")
    model.script(CALLS)
    with FakeGitHub() as github:
        others = (github.toml(name=name, tokenEnv="") for name in ("Stale", "Bare"))
        configure(github.toml() + "".join(others))
        code, found = doctor()
    work, stale, bare, choice = found["Backlog"].splitlines()
    assert re.fullmatch(r'✓ "Work": Reached .* token is in the variable BACKLOG_TOKEN.', work)
    assert re.match(r'✗ "Stale": .* refused the token', stale)
    assert re.match(r'✗ .*"Bare" has no token.* bob secret set Bare', bare)
    assert (code, choice[0], found["Model"][0], github.writes) == (1, "!", "✓", [])


def test_warnings_say_what_to_fix_and_do_not_fail(doctor, configure, model):
    configure('maxToolRound = 3\n[tools]\ndisabledTools = ["rm\\u001b[2J\\nrf"]')
    model.script(CALLS)
    code, found = doctor()
    assert (code, symbols(found)) == (0, "✓!!✓✓✓!")
    assert "Did you mean maxToolRounds?" in found["Settings"]
    assert "! tools.disabledTools names rm ↵ rf," in found["Settings"]
    assert "There is no system keyring. bob secret set" in found["Keyring"]
    assert "set the profile's contextWindow" in found["Window"]


def test_faults_in_the_reviewers_are_warnings(doctor, configure, model):
    configure(own("ABCD") + 'modelProfileName = "Gone"')
    model.script(CALLS)
    code, found = doctor()
    assert code == 0
    assert "so these built-in ones are off: Architecture." in found["Settings"]
    assert '! The modelProfileName of the reviewer "D" names Gone' in found["Settings"]


@pytest.mark.parametrize(
    ("text", "arguments", "words", "expected"),
    [
        ("a = = 1", (), "not valid TOML", "✗!!----"),
        ("", (), "run bob for the set-up", "✗!!✓---"),
        (None, ("--model", "Other"), "one of: Local", "✗!!✓---"),
    ],
)
def test_wrong_settings_leave_the_independent_checks(
    doctor, home, text, arguments, words, expected
):
    if text is not None:
        (home / "bob/config.toml").write_text(text)
    code, found = doctor(*arguments)
    assert (code, symbols(found)) == (2, expected)
    assert words in found["Settings"]


def test_a_refused_key_fails_the_model_and_is_not_shown(doctor, configure, model, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    configure('apiKeyEnv = "MY_KEY"')
    model.script(fails(401, {"error": f"\x1b]0;title\x07bad key {KEY}"}))
    code, found = doctor()
    assert (code, symbols(found)) == (1, "✓!!✓✗--")
    assert "(HTTP 401: bad key [key]); put a valid key in MY_KEY" in found["Model"]


@pytest.mark.parametrize(
    ("more", "reply", "code", "words"),
    [
        ("", "I cannot.", 1, "✗ The model was asked to call a tool and did not; set supportsTool"),
        ("supportsToolCalling = false", "I cannot.", 1, "did not; choose a model"),
        (
            "supportsToolCalling = false",
            '<tool_call>{"name": "read_file", "arguments": {"path": "a"}}</tool_call>',
            0,
            "✓ Works, with the tools described",
        ),
    ],
)
def test_tool_calling_is_tried(doctor, configure, model, more, reply, code, words):
    configure(f"contextWindow = 4096\n{more}")
    model.script(says(reply))
    actual, found = doctor()
    assert (actual, words in found["Tool calling"]) == (code, True)
    assert found["Window"].startswith("! 4,096 tokens")


@pytest.mark.parametrize(
    ("host", "fallback", "code", "expected", "words"),
    [
        ("models.test", "false", 1, "✗✗--", "turn on proxy.autoFallback"),
        ("models.test", "true", 0, "!✓✓!", "connects directly"),
        ("127.0.0.1", "false", 0, "!✓✓!", "The model does not go through it"),
    ],
)
def test_a_dead_proxy_fails_only_if_the_model_needs_it(
    doctor, configure, model, host, fallback, code, expected, words
):
    proxy = f'[proxy]\nurl = "me:hunter2@127.0.0.1:{free_port()}"\nautoFallback = {fallback}'
    configure(f'authMethod = "none"\n{proxy}', model.url.replace("127.0.0.1", host))
    model.script(CALLS)
    actual, found = doctor()
    assert (actual, symbols(found)[3:], words in found["Proxy"]) == (code, expected, True)
    assert "hunter2" not in str(found)


def test_the_variables_proxy_is_checked_even_with_broken_settings(doctor, configure, monkeypatch):
    configure("= =")
    with Server() as proxy:
        monkeypatch.setenv("HTTPS_PROXY", f"127.0.0.1:{proxy.port}")
        assert doctor()[1]["Proxy"] == f"✓ http://127.0.0.1:{proxy.port} can be reached\n"


def test_a_damaged_key_file_fails_the_keyring_alone(doctor, configure, model, home):
    configure('authMethod = "none"')
    (home / "bob/secrets.json").write_text("{")
    model.script(CALLS)
    code, found = doctor()
    assert (code, symbols(found), "is damaged" in found["Keyring"]) == (1, "✓!✗✓✓✓!", True)


def test_keys_in_a_keyring_that_is_out_of_reach_are_named(doctor, model, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("keyring.get_keyring", backends.Working)
        SecretStore(Folders.locate()).set("Work", KEY, "keyring")
    model.script(CALLS)
    assert 'the key of "Work" is out of reach' in doctor()[1]["Keyring"]


def test_a_check_that_crashes_does_not_stop_the_others(doctor, model, monkeypatch):
    monkeypatch.setattr(SecretStore, "keyring_problem", lambda _: 1 / 0)
    model.script(CALLS)
    code, found = doctor()
    assert (code, symbols(found), "errors.log" in found["Keyring"]) == (1, "✓!✗✓✓✓!", True)


@pytest.mark.parametrize(
    ("variable", "size", "code", "line"),
    [
        ("COLORTERM=", (100, 30), 0, "✓ Terminal     xterm-256color, 100x30, 256 colours, UTF-8"),
        ("COLORTERM=truecolor", (80, 24), 0, "80x24, true colour"),
        ("NO_COLOR=1", (80, 24), 0, "no colours (NO_COLOR)"),
        ("COLORTERM=", (70, 24), 0, "! Terminal     It is 70x24; make it 80x24 or larger."),
        ("TERM=vt100", (80, 24), 0, "! Terminal     TERM=vt100 gives 16 colours at most"),
        ("TERM=dumb", (80, 24), 0, "! Terminal     TERM is dumb"),
        ("LC_ALL=C", (80, 24), 0, "! Terminal     The locale is not UTF-8"),
    ],
)
def test_the_terminal_is_described(configure, model, home, variable, size, code, line):
    name, value = variable.split("=")
    env = {"TERM": "xterm-256color", **os.environ, name: value}
    configure("contextWindow = 32000\ninputPrice = 0\noutputPrice = 0")
    model.script(CALLS)
    terminal = Terminal(home, "doctor", size=size, env=env, term=env["TERM"])
    try:
        assert terminal.exit_code() == code
        terminal.see(line, "32,000 tokens")
        assert terminal.output.isascii() == (variable == "LC_ALL=C")
    finally:
        terminal.close()


def test_a_missing_shell_and_an_unwritable_data_folder_are_found(configure, model):
    configure('[terminal]\nshell = "/bin/bsh"')
    model.script(CALLS)
    with full_disk(), redirect_stdout(output := io.StringIO()):
        assert main(["doctor"]) == 1
    assert "! Settings     terminal.shell names /bin/bsh, but there is no" in output.getvalue()
    assert "✗ Data         Nothing can be saved in ~/bob (" in output.getvalue()
