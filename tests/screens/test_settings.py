"""The settings pages, the pickers and the waits, by key."""

import tomllib

from bob_tui.core.settings.prompts import BUILT_IN
from tests.support import in_process
from tests.support.model import call, fails, says
from tests.support.terminal import DELETE, DOWN, ENTER, ESCAPE, TAB, UP, ctrl, paste

launch = in_process.launch


def saved(config):
    return tomllib.loads(config.read_text())


def second_profile(model):
    return f'[[models]]\nname = "[b]Claude"\nendpoint = "{model.url}/messages"\nmodel = "other"\n'


def test_a_change_keeps_comments_and_applies_at_once(launch, model, configure, config, workspace):
    configure("# my own note\n")
    model.script(says(call("run_command", command="touch made")), says("Done."))
    terminal = launch()
    terminal.press("/settings", ENTER, "allow", ENTER, "git status", ctrl("j"), "touch", ENTER)
    terminal.see("Saved terminal.allowCommands", "git status, touch")
    terminal.press("confirmReads", ENTER)
    terminal.see("Saved workspace.confirmReads")
    assert saved(config)["workspace"] == {"confirmReads": True}
    terminal.press(DELETE, ctrl("c"), "go", ENTER)

    terminal.see("Done.")
    assert (workspace / "made").exists()
    assert "# my own note" in config.read_text()
    assert "confirmReads" not in config.read_text()


def test_a_profile_is_edited_tested_renamed_and_removed(launch, model, configure, config):
    configure(second_profile(model))
    model.script(says(call("read_file", path="README.md")))
    terminal = launch()
    terminal.press("/settings", ENTER, ENTER, ENTER, "maxToolRounds", ENTER, "999", ENTER)
    terminal.see("should be from 1 to 200")
    terminal.press("20", ENTER, "name", ENTER, "Mine", ENTER, "test", ENTER)
    terminal.see("and called a tool")
    assert {"name": "Mine", "maxToolRounds": 20}.items() <= saved(config)["models"][0].items()

    terminal.press("remove", ENTER, ENTER)
    terminal.see("Use in this chat")
    assert len(saved(config)["models"]) == 2
    terminal.press(ENTER, DOWN, ENTER, ctrl("c"))
    terminal.see("· [b]Claude ▾")
    assert [profile["name"] for profile in saved(config)["models"]] == ["[b]Claude"]


def test_a_variable_that_wins_is_named_and_a_password_is_hidden(start, configure, monkeypatch):
    configure('[proxy]\nurl = "http://me:hunter2@127.0.0.1:9"\n')
    monkeypatch.setenv("BOB_TERMINAL__CONFIRM_COMMANDS", "true")
    terminal = start(size=(140, 40))
    terminal.press("/settings", ENTER, "confirmCommands", ENTER)
    terminal.see("but BOB_TERMINAL__CONFIRM_COMMANDS wins")
    terminal.press("proxy.url")
    terminal.see("me:•••@127.0.0.1")
    assert b"hunter2" not in terminal.output


def test_a_file_broken_meanwhile_is_reported_and_left_alone(launch, config):
    terminal = launch()
    config.write_text("[[models")
    terminal.press("/settings", ENTER)
    terminal.see("is not valid TOML")
    terminal.press(ENTER, "still here")
    terminal.see("› still here")
    assert config.read_text() == "[[models"


def test_the_pickers_change_the_next_request_and_keep_the_history(launch, model, configure, config):
    configure(second_profile(model))
    model.script(says("One."), says("Two."))
    terminal = launch()
    terminal.press("first", ENTER)
    terminal.see("One.")
    terminal.click("Local ▾")
    terminal.see("Model for this chat")
    terminal.click("[b]Claude")
    terminal.see("· [b]Claude ▾")
    terminal.press("/prompt SQL", ENTER, "second", ENTER)

    terminal.see("Two.", "SQL / PostgreSQL ▾")
    request = model.requests[-1]
    assert (model.paths[-1], len(request["messages"])) == ("/v1/messages", 3)
    assert "PostgreSQL engineer" in str(request["system"])
    assert "activeModel" not in saved(config)

    terminal.press("/model nothing", ENTER)
    terminal.see('No single name matches "nothing"')
    terminal.press(TAB)
    terminal.until(lambda: saved(config).get("activeModel") == "[b]Claude")


def test_prompts_are_added_edited_and_reset(launch, config):
    terminal = launch()
    terminal.press("/prompt", ENTER, UP, ENTER, UP, ENTER, "Terse", ENTER, paste("A.\nB."), ENTER)
    terminal.see("Terse")
    terminal.press(DOWN, DOWN, ENTER, DOWN, ENTER, "Be kind. ")
    terminal.see("Default: prompt", "Be kind. You are")
    terminal.press(ESCAPE)
    terminal.see("Esc again drops them")
    terminal.press(ENTER)
    terminal.see("Reset…")
    terse = {"name": "Terse", "prompt": "A.\nB."}
    edited = {"name": "Default", "prompt": f"Be kind. {BUILT_IN['Default']}"}
    assert saved(config)["systemPrompts"] == [terse, edited]

    terminal.press(UP, ENTER, DOWN, ENTER)
    terminal.until(lambda: saved(config)["systemPrompts"] == [terse])


def test_a_wait_is_shown_with_its_clock_and_escape_ends_it(launch, model):
    first_token = model.hold()
    limited = fails(429, {"error": {"message": "Rate limit reached"}}, retry_after="100")
    limited.parts.insert(0, first_token)
    model.script(limited)
    terminal = launch()
    terminal.press("hi", ENTER)
    terminal.until(lambda: "Waiting for the model" in terminal.text and "s   Esc" in terminal.text)
    first_token.set()
    terminal.see("is limiting requests", "retry in 1m")
    terminal.press(ESCAPE)
    terminal.see("Interrupted.")
    assert len(model.requests) == 1


def test_a_built_in_reviewer_is_edited_and_reset_and_an_own_one_added(launch, config):
    terminal = launch()
    terminal.press("/settings", ENTER, "controlAgents.profiles", ENTER)
    terminal.see("Reviewers", "Code Quality", "Architecture")
    terminal.press(DOWN, ENTER, DOWN, DOWN, ENTER)
    terminal.see("Saved enabled")
    assert saved(config)["controlAgents"]["profiles"] == [{"name": "Security", "enabled": False}]

    terminal.press(UP * 3, ENTER, DOWN, ENTER)
    terminal.press(DOWN * 2, ENTER, "Speed", ENTER, "Slow code.", ENTER)
    terminal.see("› Speed")
    own = {"name": "Speed", "systemPrompt": "Slow code."}
    assert saved(config)["controlAgents"]["profiles"] == [own]
