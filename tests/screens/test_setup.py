"""The first run, and keys, by key."""

import json
import tomllib

import pytest

from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.settings.folders import Folders
from tests.support import in_process
from tests.support.model import call, fails, says
from tests.support.terminal import DOWN, ENTER, ESCAPE, ctrl, paste

launch = in_process.launch
KEY = "sk-first-0123456789"
REFUSAL = fails(401, {"error": {"message": "Incorrect API key provided"}})


def calls_a_tool():
    return says(call("read_file", path="README.md"))


def profiles(config):
    return tomllib.loads(config.read_text())["models"]


def stored(name="Local"):
    return SecretStore(Folders.locate()).get(name)


@pytest.fixture
def first_run(launch, config, model, monkeypatch):
    config.unlink()
    monkeypatch.setenv("https_proxy", model.url.removesuffix("/v1"))  # no preset is ever reached
    model.pages["/v1/models"] = {"data": [{"id": "small"}, {"id": "big", "max_model_len": 65536}]}
    monkeypatch.setenv("BOB_SETUP__LOCAL_SERVERS", json.dumps([model.url]))
    return lambda start=launch: start(ready="with 2 models")


def test_a_running_server_takes_three_answers_to_reach_the_chat(first_run, model, config):
    model.script(calls_a_tool(), says("Hello."))
    terminal = first_run()
    terminal.press(ENTER)
    terminal.see("Choose a model")
    terminal.press("big", ENTER)
    terminal.see("Chat Completions, and called a tool", "65,536")
    terminal.press(ENTER, "hi", ENTER)

    terminal.see("Hello.", "· Local ▾", "/66k")
    assert profiles(config) == [{"name": "Local", "endpoint": model.url, "model": "big"}]
    assert model.sent("user") == ["hi"]


def test_a_pasted_url_a_key_a_typed_name_and_a_window(first_run, start, model, config, home):
    listing = model.pages["/v1/models"]
    terminal = first_run(start)
    model.pages["/v1/models"] = REFUSAL
    model.script(says("I would rather talk."), says("Hello."))
    terminal.press(paste(f" {model.url}/chat/completions\n"), ENTER)
    terminal.see("API key for Local", "Incorrect API key", "enter a valid key")
    assert "bob secret" not in terminal.text
    model.pages["/v1/models"] = listing
    terminal.press(paste(f"{KEY}\n"))
    terminal.see("•" * len(KEY))
    terminal.press(ENTER)
    terminal.see("Choose a model")
    terminal.press(ctrl("_"), "unlisted", ENTER)  # an undo must not bring the key back
    terminal.see("but did not call", "this is a guess")
    terminal.press("lots", ENTER)
    terminal.see("such as 32768 or 128k")
    terminal.press("40.000", ENTER)
    terminal.see("there is no system keyring")
    terminal.press(DOWN, DOWN, ENTER, "hi", ENTER)

    terminal.see("Hello.", "for this run only")
    assert model.headers[-1]["Authorization"] == f"Bearer {KEY}"
    assert [(p["model"], p["contextWindow"]) for p in profiles(config)] == [("unlisted", 40000)]
    files = [path.read_bytes() for path in home.rglob("*") if path.is_file()]
    assert not any(KEY.encode() in data for data in (terminal.output, *files))


def test_a_mistyped_url_stays_and_its_key_is_kept_apart(first_run, model, config):
    model.script(calls_a_tool())
    terminal = first_run()
    terminal.press(paste(f"{model.url}?key={KEY} x"), ENTER)
    terminal.see("Address", "spaces.")
    terminal.press("\x1b[F", "\x7f", "\x7f", ENTER)
    for shown in ("Choose a model", "Context window"):
        terminal.see(shown)
        terminal.press(ENTER)
    terminal.see("Where should the key be kept?")
    terminal.press(DOWN, ENTER)

    terminal.see("Saved the profile")
    assert (profiles(config)[0]["endpoint"], stored()) == (model.url, KEY)
    assert model.headers[-1]["Authorization"] == f"Bearer {KEY}"


def test_azure_asks_for_the_deployment_and_lists_nothing(first_run, model, config, monkeypatch):
    monkeypatch.setenv("http_proxy", model.url.removesuffix("/v1"))
    model.script(fails(404, {"error": {"code": "DeploymentNotFound"}}))
    terminal = first_run()
    terminal.press("azure openai", ENTER, "not a url", ENTER)
    terminal.see("should be a URL")
    terminal.press("http://shop.openai.azure.com/", ENTER)
    terminal.see("Entra ID, device code")
    terminal.press(ENTER, KEY, ENTER, "my-deployment", ENTER)
    terminal.see("The test request failed")
    terminal.press(*[DOWN] * 4, ENTER)
    terminal.see("Where should the key be kept?")
    terminal.press(DOWN, ENTER)

    terminal.see("· Azure OpenAI ▾")
    assert model.headers[-1]["api-key"] == stored("Azure OpenAI") == KEY
    assert profiles(config)[0]["model"] == "my-deployment"
    assert not any("azure" in url for url in model.fetched)


def test_escape_cancels_a_request_and_walks_back_to_the_chat(first_run, model, config):
    model.script(says(model.hold()))
    terminal = first_run()
    terminal.press(ENTER)
    terminal.see("Choose a model")
    terminal.press(ENTER)
    for shown in ("Trying small", "Choose a model", "Where does your model run?"):
        terminal.see(shown)
        terminal.press(ESCAPE)
    terminal.see_no("Where does your model run?")
    terminal.see("Enter set up a model")
    assert not config.exists()


def test_a_message_sent_before_the_set_up_is_answered_after_it(first_run, model):
    model.script(calls_a_tool(), says("Hello."))
    terminal = first_run()
    terminal.press(ctrl("c"))
    terminal.see_no("with 2 models")
    terminal.press("hi", ENTER)
    for shown in ("with 2 models", "Choose a model", "Context window"):
        terminal.see(shown)
        terminal.press(ENTER)
    terminal.see("Hello.")
    assert model.sent("user") == ["hi"]


def test_the_embedded_model_takes_the_terminal_and_gives_it_back(
    first_run, start, model, config, home, monkeypatch
):
    program = home / "bin/llama-server"
    program.parent.mkdir()
    program.touch(0o755)
    (home / "own.gguf").write_bytes(b"GGUF")
    monkeypatch.setenv("PATH", str(program.parent), prepend=":")
    monkeypatch.setenv("HF_ENDPOINT", model.url)  # a hub that has no models
    terminal = first_run(start)
    terminal.press(ctrl("c"), "my draft")
    terminal.see("› my draft")
    terminal.press(ctrl("p"), "model", ENTER)
    terminal.see("with 2 models")
    terminal.press("embedded", ENTER)
    terminal.see("Path of a GGUF file")
    terminal.press(ENTER)
    terminal.see("No model was set up.", "go back to BOB")
    terminal.press(ENTER)
    terminal.see_no("No model was set up.")
    terminal.see_no("go back to BOB")
    terminal.see("with 2 models")
    terminal.press("embedded", ENTER)
    terminal.see("Path of a GGUF file")
    terminal.press("~/own.gguf", ENTER)

    terminal.see("· Embedded ▾", "› my draft")
    assert profiles(config)[0]["model"] == str(home / "own.gguf")


def test_a_refused_key_is_replaced_and_the_turn_goes_on(
    start, model, configure, config, monkeypatch
):
    configure('apiKeyEnv = "OLD_KEY"\n')
    monkeypatch.setenv("OLD_KEY", "sk-old-0123456789")
    model.script(REFUSAL, says("Hello."))
    terminal = start()
    terminal.press("hi", ENTER)
    terminal.see("Enter set a new key")
    terminal.press(ENTER, "schlüssel", ENTER)
    terminal.see("characters that no API key has", "takes the place of apiKeyEnv")
    terminal.press(KEY, ENTER)
    terminal.see("Where should the key be kept?")
    terminal.press(ENTER, "one", ENTER, "two", ENTER)
    terminal.see("passphrases differ")
    terminal.press("open sesame", ENTER, "open sesame", ENTER)

    terminal.see("Hello.")
    assert model.headers[-1]["Authorization"] == f"Bearer {KEY}"
    assert "apiKeyEnv" not in profiles(config)[0]
    assert b"sesame" not in terminal.output


def test_the_passphrase_is_asked_for_at_the_start(launch, model):
    store = SecretStore(Folders.locate())
    store.unlock("open sesame")
    store.set("Local", KEY, "encrypted")
    model.script(says("Hello."))
    terminal = launch(ready="It unlocks the encrypted file")
    terminal.press("wrong", ENTER)
    terminal.see("That is not the passphrase")
    terminal.press("open sesame", ENTER, "hi", ENTER)

    terminal.see("Hello.")
    assert model.headers[-1]["Authorization"] == f"Bearer {KEY}"
