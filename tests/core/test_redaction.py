import json
import os
from urllib.parse import quote

import pytest

from bob_tui.core import crash_log, redaction
from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.settings.folders import Folders
from tests.support.model import Reply, call, delta, ending, fails, says
from tests.support.warm import run_bob

CORE = "0123456789abcdef"
KEY = f"sk-a/b+{CORE}=="


@pytest.fixture
def run(workspace):
    def run(*arguments):
        flags = ("--log-level", "trace", "--trust", "--auto-approve")
        return run_bob("run", *flags, *arguments, cwd=workspace, env=os.environ | {"MY_KEY": KEY})

    return run


def written(home, text):
    """The names of BOB's files that hold the text."""
    files = (path for path in (home / "bob").rglob("*") if path.is_file())
    return {path.name for path in files if text.encode() in path.read_bytes()}


@pytest.mark.parametrize("source", ['apiKeyEnv = "MY_KEY"', 'apiKeyCommand = "echo $MY_KEY"', ""])
def test_a_key_that_commands_print_and_the_server_echoes_is_written_nowhere(
    run, configure, model, home, source
):
    configure(source)
    if not source:
        SecretStore(Folders.locate()).set("Local", KEY, "plain")
    flood = "for i in $(seq 9000); do echo $MY_KEY; done; seq 9000"
    model.script(
        says(call("run_command", command=f"echo {KEY}")),
        says(call("run_command", command=f"seq 9000; {flood}")),
        Reply([delta(reasoning_content=KEY), delta(content=f"It is {KEY}."), *ending()]),
    )
    assert run("go").returncode == 0
    model.script(fails(403, {"error": {"message": f"{KEY} is not allowed"}}))
    refused = run("--resume", "latest", "--format", "stream-json", "again")

    assert model.headers[-1]["Authorization"] == f"Bearer {KEY}"
    assert model.sent("assistant")[-1] == "It is [key]."
    assert "[key] is not allowed" in refused.stderr
    assert CORE not in refused.stdout + refused.stderr
    assert written(home, CORE) == (set() if source else {"secrets.json"})
    assert len(written(home, "[key]")) == 3  # the log, the chat and the long output


@pytest.mark.parametrize(
    "echo", [KEY.replace("/", "\\/"), KEY.replace("+", "\\u002B"), quote(KEY, safe="")]
)
def test_a_key_that_the_server_echoes_in_its_own_escapes_is_found(
    run, configure, model, home, echo
):
    configure('apiKeyEnv = "MY_KEY"')
    model.script(fails(401, f'{{"error": "bad key {echo}"}}'))
    assert "bad key [key]" in run("go").stderr
    assert written(home, CORE) == set()


def test_a_stored_key_is_known_before_the_first_request_and_when_not_in_use(
    run, configure, model, home
):
    configure('authMethod = "none"')
    SecretStore(Folders.locate()).set("Other", KEY, "plain")
    model.script(says("Yes."))
    assert run(f"is {KEY} my key?").returncode == 0
    assert written(home, CORE) == {"secrets.json"}


def test_a_crash_is_reported_without_the_key(home):
    redaction.remember(KEY)
    error = RuntimeError(f"outer {KEY}")
    error.__cause__ = ValueError({"Authorization": KEY})
    assert "outer [key]" in crash_log.report(error)
    assert "{'Authorization': '[key]'}" in (home / "bob/logs/errors.log").read_text()
    assert written(home, CORE) == set()


def test_a_key_that_starts_with_another_goes_whole_and_short_words_stay():
    for key in (CORE, f"{CORE}-and-more", "ollama"):
        redaction.remember(key)
    assert redaction.redact(f"ollama {CORE}-and-more {CORE}") == "ollama [key] [key]"


@pytest.mark.parametrize("key", [f'a"{CORE}', f"{CORE}\\", f"é{CORE}"])
def test_json_stays_valid_when_a_key_in_it_needs_escapes(key):
    redaction.remember(key)
    saved = json.dumps({"text": key, "arguments": json.dumps([key])})
    assert json.loads(redaction.redact(saved)) == {"text": "[key]", "arguments": '["[key]"]'}
