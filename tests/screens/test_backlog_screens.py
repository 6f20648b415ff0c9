"""Setting a backlog up, and sending findings there, by key."""

import tomllib

import pytest

from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.settings.folders import Folders
from tests.support import in_process
from tests.support.backlog_azure import FakeAzure
from tests.support.backlog_github import FakeGitHub
from tests.support.backlog_gitlab import FakeGitLab
from tests.support.backlog_server import TOKEN, refusal
from tests.support.findings import APP, SQL, ZERO
from tests.support.repository import commit, git
from tests.support.reviewing import ONE_REVIEWER, finds_faults
from tests.support.terminal import DELETE, DOWN, ENTER, ESCAPE, TAB, UP, paste

launch = in_process.launch
F5, F6 = "\x1b[15~", "\x1b[17~"
BACKLOGS = "/settings", ENTER, "planning.connections", ENTER


@pytest.fixture
def github():
    with FakeGitHub() as server:
        yield server


@pytest.fixture
def reviewed(launch, configure, model, workspace):
    def reviewed(settings, **options):
        configure(ONE_REVIEWER + settings)
        commit(workspace, files={"app.py": APP})
        model.respond = finds_faults
        terminal = launch(**options)
        terminal.press("/review all", ENTER)
        terminal.see("Open: 2 errors", "Todos", "Findings")  # the panes follow the notice
        return terminal

    return reviewed


def planning(config):
    return tomllib.loads(config.read_text()).get("planning", {})


def send(terminal):
    terminal.await_key("Enter send")
    terminal.press(ENTER)


def test_a_connection_comes_from_the_remote_and_is_tested_renamed_and_removed(
    start, config, workspace
):
    store = SecretStore(Folders.locate())
    with FakeAzure() as azure:
        commit(workspace, files={"a": ""})
        server = azure.url.replace("//", "//me:hunter2@")
        git(workspace, "remote", "add", "origin", f"{server}/tfs/Acme/Web%20Shop/_git/api")
        terminal = start()
        terminal.press(*BACKLOGS, ENTER)
        terminal.see("git remote origin")
        terminal.press(ENTER, ENTER, ENTER, "local", ENTER)
        terminal.see("is the name of a model profile")
        terminal.press("Work", ENTER, paste("not-the-token"), ENTER)
        terminal.see("Where should the key be kept?")
        terminal.press(DOWN, ENTER)
        terminal.see("refused the token", "organisation", "Web Shop")
        terminal.press("token…", ENTER, paste(f" {TOKEN}\n"), ENTER)
        terminal.see("Where should the key be kept?")
        terminal.press(DOWN, ENTER)
        terminal.see("✓ Reached Azure DevOps Acme/Web Shop")
        terminal.press("name", ENTER, "Boards", ENTER)
        terminal.see("Saved name")
        saved = azure.fields(name="Boards")
        del saved["tokenEnv"]
        assert (planning(config), store.get("Boards")) == ({"connections": [saved]}, TOKEN)
        assert not azure.writes

    terminal.press("remove", ENTER, DOWN, ENTER)
    terminal.see("Backlogs")
    assert (planning(config), store.entries()) == ({}, [])
    assert b"hunter2" not in terminal.output
    assert TOKEN.encode() not in terminal.output


def test_a_second_one_is_typed_in_and_made_active(launch, configure, config, github, monkeypatch):
    monkeypatch.setenv("GITLAB_TOKEN", TOKEN)
    configure(github.toml())
    terminal = launch()
    terminal.press(*BACKLOGS, DOWN, ENTER)
    terminal.see("Where is the backlog?")
    terminal.press(DOWN, ENTER, "acme", ENTER)
    terminal.see("That names no project")
    terminal.press("acme/web/shop", ENTER, ENTER)
    terminal.see("The one in GITLAB_TOKEN")
    terminal.press(ESCAPE)  # choosing it would try gitlab.com
    terminal.see("none yet", "projectId")
    assert planning(config)["activeConnection"] == "Work"
    terminal.press("active", ENTER)
    terminal.see("GitLab is now the active backlog")
    terminal.press(ESCAPE)
    terminal.see("GitLab acme/web/shop", "no token, active")
    assert planning(config)["activeConnection"] == "GitLab"


def test_the_search_key_is_stored_and_removed_unseen(start, configure, config):
    configure('[webSearch]\nprovider = "brave"\napiKey = "the-older-key"\n')
    store, terminal = SecretStore(Folders.locate()), start()
    terminal.press("/settings", ENTER, "webSearch.apiKey")
    terminal.see("in config.toml, as plain text")
    terminal.press(ENTER, paste("the-newer-key"), ENTER)
    terminal.see("Where should the key be kept?")
    terminal.press(DOWN, ENTER)
    terminal.see("Saved webSearch.apiKey", "in a plain file")
    assert (store.get("brave"), "apiKey" in config.read_text()) == ("the-newer-key", False)
    terminal.press(DELETE, DOWN, ENTER)
    terminal.until(lambda: not store.entries())
    assert b"er-key" not in terminal.output


def test_a_finding_is_sent_once_while_the_screen_goes_on(reviewed, launch, github, monkeypatch):
    monkeypatch.setenv("BACKLOG_TOKEN", TOKEN)
    terminal = reviewed(github.toml())
    terminal.press(F5, "+", "1 from me", ENTER)
    terminal.see("Send to Work?", "GitHub acme/shop at 127.0.0.1", f"Title: {SQL}", "`app.py:2`")
    terminal.press(ESCAPE)
    terminal.see("1 of 2")
    assert not github.requests

    github.mishap(refusal(403, "Resource not accessible"), lambda request: request.creates)
    terminal.press("+")
    send(terminal)
    terminal.see("failed.", "403")
    answer = github.hold(lambda request: request.creates)
    for _ in range(2):
        terminal.press("+")
        send(terminal)
        terminal.see("● Sending")
    terminal.press(DOWN)
    terminal.see("2 of 2")
    answer.set()
    terminal.see(f'"{SQL}" is already #1')
    assert github.titles() == [SQL]

    terminal.press(ESCAPE)
    terminal.see("Type a message")
    terminal.press("/quit", ENTER)
    assert terminal.exit_code() == 0
    terminal = launch()
    terminal.press(F5)
    terminal.see("In the backlog: http")


def test_the_side_pane_sends_to_another_backlog_after_the_passphrase(reviewed, github):
    store = SecretStore(Folders.locate())
    store.unlock("open sesame")
    store.set("Lab", TOKEN, "encrypted")
    with FakeGitLab() as gitlab:
        settings = '[planning]\nactiveConnection = "Work"\n' + github.toml()
        terminal = reviewed(settings + gitlab.toml(name="Lab"), size=(140, 40))
        terminal.press(F6 * 3, DOWN, DOWN, UP, DOWN, "+")
        terminal.see("Send to Work?", f"Title: {ZERO}")
        terminal.press(TAB)
        terminal.see("Send to Lab?")
        send(terminal)
        terminal.see("Passphrase")
        terminal.press("open sesame", ENTER)
        terminal.see(f'"{ZERO}" is now #1', "Code Quality")
        assert (gitlab.titles(), github.requests) == ([ZERO], [])
    terminal.press(ENTER)
    terminal.see("2 of 2", "In the backlog:", "/-/issues/1")


def test_without_a_backlog_the_key_says_where_to_add_one(reviewed):
    terminal = reviewed("")
    terminal.press(F6 * 3, "+")
    terminal.see("No backlog is set up yet.")
    terminal.press(ENTER, "+")
    terminal.see("✗ No backlog is set up yet. Add one in /settings")
