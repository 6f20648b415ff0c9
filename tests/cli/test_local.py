import fcntl
import os
import select
import shutil
import sys
import tomllib
from contextlib import redirect_stderr
from types import SimpleNamespace

import pytest

from bob_tui.cli.local import prepare
from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.local.server import EmbeddedServer
from bob_tui.core.settings.folders import Folders
from bob_tui.core.settings.loader import load_settings
from tests.core.local.mock_hub import REPOSITORY, gguf, serve_hub
from tests.core.local.stand_in import put_on_path, starts

MODEL = f"{REPOSITORY}:coder-Q4_K_M.gguf"


@pytest.fixture(autouse=True)
def hub(home, monkeypatch):
    put_on_path(home)
    monkeypatch.setenv("PATH", str(home))
    with serve_hub(monkeypatch) as hub:
        yield hub


@pytest.fixture
def config(home):
    return home / "bob/config.toml"


@pytest.fixture
def own_file(home):
    (home / "own.gguf").write_bytes(gguf(1))
    return home / "own.gguf"


@pytest.fixture
def only_a_compiler(home):
    (home / "llama-server").unlink()
    (home / "g++").write_text("#!/bin/sh\n")
    (home / "g++").chmod(0o755)


@pytest.fixture
def at_terminal(monkeypatch):
    """Run the set-up on a pseudo-terminal. Return what it showed, and the error if any."""

    def run(source, *answers):
        terminal, tty = os.openpty()
        os.write(terminal, "".join(f"{answer}\n" for answer in answers).encode() + b"\x04")
        with os.fdopen(tty) as keys, os.fdopen(os.dup(tty), "w") as out, redirect_stderr(out):
            monkeypatch.setattr(sys, "stdin", keys)
            try:
                prepare(source, assume_yes=False)
            except BobError as error:
                print(f"error: {error}", file=out)
            print("\0", file=out, flush=True)
            shown = b""
            while b"\0" not in shown and select.select([terminal], [], [], 30)[0]:
                shown += os.read(terminal, 1 << 16)
        os.close(terminal)
        return shown.decode()

    return run


def models(config):
    return [profile["model"] for profile in tomllib.loads(config.read_text())["models"]]


def test_the_first_run_asks_once_and_the_second_needs_nothing(at_terminal, hub, config):
    hub.repository, hub.files = "unsloth/Qwen3.5-9B-GGUF", {"Qwen3.5-9B-Q4_K_M.gguf": gguf(9)}
    shown = at_terminal("", " Yes ")
    assert "Download Qwen3.5-9B-Q4_K_M.gguf (0.1 MB) from 127.0.0.1" in shown
    assert shown.count("Go ahead?") == 1 and "\rDownloading: 100%" in shown
    [profile] = tomllib.loads(config.read_text())["models"]
    assert profile == {
        "name": "Embedded",
        "endpoint": "bob:local",
        "model": "unsloth/Qwen3.5-9B-GGUF:Qwen3.5-9B-Q4_K_M.gguf",
        "authMethod": "none",
    }
    hub.requests.clear()
    for source in ("", "Unsloth/qwen3.5-9b-gguf:q4_k_m"):
        assert prepare(source, assume_yes=False) == "Embedded"
    assert not hub.requests


@pytest.mark.parametrize("answers", [["n"], [""], []])
def test_anything_but_yes_changes_nothing(at_terminal, hub, config, answers):
    assert "error: Nothing was installed." in at_terminal(REPOSITORY, *answers)
    assert not hub.headers_of("resolve") and not config.exists()


def test_without_a_terminal_it_takes_yes(hub, config):
    with pytest.raises(UsageError, match=r"no terminal.*--yes"):
        prepare(REPOSITORY, assume_yes=False)
    assert not hub.headers_of("resolve")
    prepare(f"{hub.url}/{REPOSITORY}/tree/main", assume_yes=True)
    assert models(config) == [MODEL]


async def test_a_split_download_is_served_from_its_first_part(hub, config, home):
    names = [f"BF16/coder-BF16-0000{n}-of-00002.gguf" for n in (1, 2)]
    hub.files |= {name: gguf(name) for name in names}
    hub.faults = [None, ("status", 403)]
    with pytest.raises(BobError, match="HTTP 403"):
        prepare(f"{REPOSITORY}:bf16", assume_yes=True)
    name = prepare(f"{REPOSITORY}:bf16", assume_yes=True)
    assert [path[1:] for kind, path, _ in hub.requests if kind == "store"] == [*names, names[1]]
    server = EmbeddedServer(load_settings(config)[0].profile(name), Folders.locate())
    await server.start()
    await server.stop()
    [(_, arguments)] = starts(home)
    assert arguments[arguments.index("--model") + 1].endswith(names[0])


def test_a_new_model_keeps_the_users_comments_and_values(config, own_file):
    before = (
        '# mine\n[[models]]\nname = "embedded"\nendpoint = "bob:local"\nmodel = "a/b"\n'
        "contextWindow = 8192  # little memory\n"
    )
    config.write_text(before)
    assert prepare("~/own.gguf", assume_yes=False) == "embedded"
    assert config.read_text().startswith(before.replace("a/b", str(own_file)))


def test_a_renamed_profile_is_used_as_it_is(config, own_file):
    before = f'[[models]]\nname = "Laptop"\nendpoint = "bob:local"\nmodel = "{own_file}"\n'
    config.write_text(before)
    assert prepare("", assume_yes=False) == "Laptop"
    assert config.read_text() == before


def test_another_servers_profile_is_not_overwritten(config, own_file):
    config.write_text('[[models]]\nname = "Embedded"\nendpoint = "localhost:1"\nmodel = "m"\n')
    with pytest.raises(UsageError, match="belongs to another server"):
        prepare(str(own_file), assume_yes=True)
    assert models(config) == ["m"]


@pytest.mark.parametrize(("step", "agreed"), [("tree", []), ("resolve", ["y"])])
def test_a_refusal_offers_to_take_a_path(at_terminal, hub, config, own_file, step, agreed):
    hub.refusals[step] = (403, "")
    shown = at_terminal(REPOSITORY, *agreed, "~/typo.gguf", "~/llama-server", f"'{own_file}' ")
    assert "(HTTP 403)" in shown and "There is no file" in shown and "not a GGUF" in shown
    assert models(config) == [str(own_file)]


def test_a_refusal_with_nobody_to_ask_names_the_path_as_the_way_out(hub, config):
    with pytest.raises(BobError, match=r"HTTP 401.*run bob local with its path"):
        prepare("acme/Unknown", assume_yes=True)
    assert not config.exists()


def test_a_download_that_would_not_fit_is_refused(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=49_999))
    with pytest.raises(UsageError, match=r"needs 0\.1 MB in ~/bob/local"):
        prepare(REPOSITORY, assume_yes=True)
    assert not hub.headers_of("resolve")


def test_two_runs_never_write_one_file(home):
    (home / "bob/local").mkdir()
    with (home / "bob/local/lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pytest.raises(UsageError, match="Another bob local"):
            prepare(REPOSITORY, assume_yes=True)


def test_the_build_and_the_download_are_one_question(at_terminal, hub, only_a_compiler):
    hub.repository = "unsloth/Qwen3-4B-Instruct-2507-GGUF"
    hub.files = {"Qwen3-4B-Instruct-2507-Q4_K_M.gguf": gguf(4)}
    plan = at_terminal("", "n").partition("Go ahead?")[0]
    assert "- Download" in plan and "- Build llama-cpp-python" in plan and " minutes." in plan


def test_a_missing_compiler_is_found_before_any_download(hub, home, only_a_compiler):
    (home / "g++").write_text("#!/bin/sh\nexit 1\n")
    with pytest.raises(UsageError, match=r"C\+\+ compiler.*llama-server"):
        prepare(REPOSITORY, assume_yes=True)
    assert not hub.requests
