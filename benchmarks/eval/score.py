"""Counts the tasks that an agent solves unaided, with SmolLM3 or a profile of your settings."""

import argparse
import asyncio
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.eval import contenders, llama, task_set
from benchmarks.eval.contenders import KEY_VARIABLE, Contender
from benchmarks.eval.task_set import Task
from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.errors import BobError
from bob_tui.core.network.client import Network
from bob_tui.core.providers.auth import Credentials
from bob_tui.core.providers.facilities import Facilities
from bob_tui.core.settings.folders import Folders
from bob_tui.core.settings.loader import load_settings
from bob_tui.core.settings.model import Profile

ROUNDS = 8
OUTPUT_TOKENS = 600
TASK_SECONDS = 1800
# One path for every task keeps the system prompt the same, and so in the server's cache.
JAILED_HOME = "/mnt"
_PASSED_ON = ("path", "pythonpath", "ssl_cert_file", "http_proxy", "https_proxy", "no_proxy")


def attempt(task: Task, contender: Contender, env: dict[str, str], log: Path) -> str:
    """The check's complaint, or an empty string."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        home = Path(folder).resolve()
        jail = _jail(home)
        seen = JAILED_HOME if jail else str(home)
        for name, text in contender.files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text)
        (home / "tmp").mkdir()
        task.lay_out(project := home / "project")
        env = env | contender.env | {"HOME": seen, "TMPDIR": f"{seen}/tmp", "LANG": "C.UTF-8"}
        _run([*jail, *contender.command, task.prompt], project, env, contender.round_mark, log)
        return task.fault(project, env, jail)


def _jail(home: Path) -> list[str]:
    """Makes all but the throwaway home read-only, and ends what the model left running."""
    if not shutil.which("bwrap"):
        return []
    return [
        *("bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--unshare-pid", "--proc", "/proc"),
        *("--bind", str(home), JAILED_HOME, "--chdir", f"{JAILED_HOME}/project"),
        "--die-with-parent",
    ]


def _run(command: list[str], project: Path, env: dict[str, str], mark: str, log: Path) -> None:
    with (
        log.open("w", buffering=1) as transcript,
        subprocess.Popen(
            command,
            cwd=project,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            start_new_session=True,
        ) as agent,
    ):

        def stop() -> None:
            with suppress(ProcessLookupError):
                os.killpg(agent.pid, signal.SIGKILL)

        timer, rounds = threading.Timer(TASK_SECONDS, stop), 0
        timer.start()
        try:
            for line in agent.stdout or ():
                transcript.write(line)
                rounds += bool(mark) and line.startswith(mark)
                if rounds == ROUNDS:
                    break
        finally:
            timer.cancel()
            stop()


@contextmanager
def chosen_model(name: str | None, cache: Path) -> Iterator[tuple[Profile, dict[str, str]]]:
    """The profile, and the variables that let it sign in from another home."""
    if name:
        yield _users_profile(name)
        return
    with llama.serve(cache) as endpoint:
        limits = {"context_window": llama.WINDOW, "max_output_tokens": OUTPUT_TOKENS}
        yield Profile(name="SmolLM3", endpoint=endpoint, model="smollm3", **limits), {}


def _users_profile(name: str) -> tuple[Profile, dict[str, str]]:
    folders = Folders.locate()
    settings = load_settings(folders.config_file)[0]
    if not (profile := settings.profile(name)):
        raise SystemExit(f"There are no profiles in {folders.config_file}. Run bob to add one.")
    if profile.is_embedded:
        raise SystemExit(
            "The embedded model's files are out of the tasks' reach. Serve it with llama-server, "
            "and name a profile for that."
        )
    if profile.auth_method != "apiKey":
        return profile, {k: value for k, value in os.environ.items() if k.startswith("AZURE_")}
    facilities = Facilities(folders, Network(settings.proxy), SecretStore(folders), print)
    key = asyncio.run(Credentials(profile, facilities).key())
    portable = profile.model_copy(update={"api_key_env": KEY_VARIABLE, "api_key_command": ""})
    return portable, {KEY_VARIABLE: key}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="holds SmolLM3, and gets the transcripts")
    parser.add_argument("tasks", nargs="*", help="main (the default), fresh, or single tasks")
    parser.add_argument("--profile", help="a profile of your settings, in place of SmolLM3")
    parser.add_argument("--agent", choices=("bob", "pi"), default="bob")
    parser.add_argument("--program", help="the agent's executable, if not this BOB or pi on PATH")
    parser.add_argument("--jobs", type=int, choices=range(1, 13), default=1, metavar="1-12")
    return parser.parse_intermixed_args()


def main(options: argparse.Namespace) -> None:
    tasks, cache = task_set.load(*options.tasks or ["main"]), options.cache.resolve()
    logs = cache / "transcripts" / options.agent
    logs.mkdir(parents=True, exist_ok=True)
    if not shutil.which("bwrap"):
        print("Without bubblewrap, the model's commands can write outside their folder.")
    with chosen_model(options.profile, cache) as (profile, keys):
        if options.agent == "pi":
            contender = contenders.pi(profile, options.program)
        else:
            contender = contenders.bob(profile, ROUNDS, options.program)
        if not shutil.which(contender.command[0]):
            raise SystemExit(f"{contender.command[0]} was not found. Name it with --program.")
        env = {name: value for name, value in os.environ.items() if name.lower() in _PASSED_ON}

        def solves(task: Task) -> bool:
            started = time.monotonic()
            fault = attempt(task, contender, env | keys, logs / f"{task.name}.jsonl")
            verdict = f"FAILED: {fault[:100]}" if fault else "solved"
            print(f"{task.name:<16}{time.monotonic() - started:>5.0f} s  {verdict}", flush=True)
            return not fault

        with ThreadPoolExecutor(options.jobs) as pool:
            solved = sum(pool.map(solves, tasks))
    print(f"{options.agent} solved {solved} of {len(tasks)} with {profile.name}. See {logs}.")


if __name__ == "__main__":
    try:
        main(parse())
    except BobError as error:
        sys.exit(str(error))
