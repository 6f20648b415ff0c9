"""`bob local`: gets a runtime and a model, and writes the profile that uses them."""

import fcntl
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from bob_tui.cli.console import say
from bob_tui.core.errors import UsageError
from bob_tui.core.local import install
from bob_tui.core.local.hub import Hub, HubError, HubFile
from bob_tui.core.local.runtimes import find_runtime, python_runtime, venv_of
from bob_tui.core.local.sources import HubModel, check_gguf, find_download, parse_source
from bob_tui.core.network.client import Network
from bob_tui.core.settings.folders import Folders, make_private
from bob_tui.core.settings.loader import load_settings
from bob_tui.core.settings.values import EMBEDDED_ENDPOINT
from bob_tui.core.settings.writer import edit_config
from bob_tui.core.wording import duration, home_relative

PROFILE = "Embedded"
_TERMINAL_SECONDS, _LOG_SECONDS = 0.2, 30


def prepare(source: str, *, assume_yes: bool) -> str:
    """Return the name of a profile that is ready to use."""
    folders = Folders.locate()
    settings, _ = load_settings(folders.config_file)
    profile = settings.find_profile(PROFILE)
    if not source.strip() and not (profile and profile.is_embedded):
        profile = next((p for p in settings.models if p.is_embedded), profile)
    if profile and not profile.is_embedded:
        raise UsageError(f'The profile "{profile.name}" belongs to another server; rename it.')
    runtime = find_runtime(folders)
    default = (runtime or python_runtime(folders)).default_model
    wanted = parse_source(source.strip() or (profile.model if profile else default))
    setup = _Setup(folders, Network(settings.proxy), assume_yes, needs_build=not runtime)
    try:
        model = setup.run(wanted)
    except OSError as error:
        raise UsageError(
            f"Cannot write to {home_relative(folders.data)} ({error.strerror}); make room there, "
            "or set BOB_HOME to another folder."
        ) from None
    name = profile.name if profile else PROFILE
    if not profile or profile.model != model:
        with edit_config(folders.config_file) as config:
            values = {"endpoint": EMBEDDED_ENDPOINT, "model": model, "auth_method": "none"}
            config.put_entry(["models"], name, values)
    say(f'The profile "{name}" runs {model} with {(runtime or python_runtime(folders)).name}.')
    if profile and profile.model != model:
        say(f"It ran {profile.model} before; run bob local with that to go back.")
    return name


class _Setup:
    def __init__(
        self, folders: Folders, network: Network, assume_yes: bool, *, needs_build: bool
    ) -> None:
        self._folders = folders
        self._network = network
        self._assume_yes = assume_yes
        self._needs_build = needs_build
        self._build_agreed = False

    def run(self, source: Path | HubModel) -> str:
        """Return what the profile calls the model."""
        if self._needs_build:
            install.check_compiler()
        # The model comes first, so that a refusal does not wait behind the build.
        try:
            model = str(check_gguf(source) if isinstance(source, Path) else self._fetch(source))
        except HubError as error:
            model = str(self._take_path(error))
        if self._needs_build:
            self._agree()
            started = time.monotonic()
            with self._alone(), _progress(lambda: f"Building: {_since(started)}") as tick:
                install.install(self._folders, self._network.subprocess_environment(), tick)
        return model

    def _fetch(self, model: HubModel) -> HubModel:
        if name := find_download(model, self._folders):
            return replace(model, choice=name)
        with self._network.blocking_client() as client:
            hub = Hub(client)
            files = hub.files(model, model.folder(self._folders))
            total, here = sum(file.size for file in files), _bytes_here(files)
            step = f"Download {files[0].name} ({_size(total)}) from {hub.host}/{model.repository}"
            self._agree(step + (f"; {_size(here)} of it is here" if here else ""), total - here)
            with self._alone(), _progress(_download_line(files)) as tick:
                for file in files:
                    hub.download(file, tick)
        return replace(model, choice=files[0].name)

    def _agree(self, download: str = "", size: int = 0) -> None:
        """One question for all that is still to be agreed."""
        steps = [download] if download else []
        if self._needs_build and not self._build_agreed:
            size += install.BUILD_BYTES
            steps.append(
                "Build llama-cpp-python from PyPI, as there is no llama-server on your PATH. "
                f"That takes about {install.build_minutes()} minutes"
            )
        if not steps:
            return
        folder = make_private(venv_of(self._folders).parent)
        if size > (free := shutil.disk_usage(folder).free):
            raise UsageError(
                f"This needs {_size(size)} in {home_relative(folder)}, where {_size(free)} is "
                "free; make room, or choose a smaller model."
            )
        say(f"To do, in {home_relative(folder)}:" + "".join(f"\n- {step}." for step in steps))
        if not self._assume_yes:
            if not _has_terminal():
                raise UsageError("There is no terminal to ask on; add --yes to go ahead.")
            if _ask("Go ahead? [y/N] ").lower() not in ("y", "yes"):
                raise UsageError("Nothing was installed.")
        self._build_agreed = True

    def _take_path(self, error: HubError) -> Path:
        refusal = HubError(f"{error} If you have a GGUF file, run bob local with its path.")
        if self._assume_yes or not _has_terminal():
            raise refusal from None
        say(str(error))
        while answer := _ask("Path of a GGUF file to use instead, or Enter to stop: "):
            try:
                if isinstance(path := parse_source(answer), Path):
                    return check_gguf(path)
                say(f"There is no file {answer}.")
            except UsageError as fault:
                say(str(fault))
        raise HubError("No model was set up.") from None

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with (venv_of(self._folders).parent / "lock").open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UsageError("Another bob local is at work; wait for it to end.") from None
            yield


def _has_terminal() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty()


def _ask(question: str) -> str:
    print(question, end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()


@contextmanager
def _progress(describe: Callable[[], str]) -> Iterator[Callable[[], None]]:
    """One line that is redrawn on a terminal, and a line now and then in a log."""
    redraws, due = sys.stderr.isatty(), 0.0

    def show(end: str = "") -> None:
        line = f"\r{describe()}\x1b[K{end}" if redraws else f"{describe()}\n"
        print(line, end="", file=sys.stderr, flush=True)

    def tick() -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + (_TERMINAL_SECONDS if redraws else _LOG_SECONDS)
            show()

    try:
        yield tick
    finally:
        show("\n")


def _download_line(files: list[HubFile]) -> Callable[[], str]:
    total, before, started = sum(file.size for file in files), _bytes_here(files), time.monotonic()

    def describe() -> str:
        here, seconds = _bytes_here(files), time.monotonic() - started
        line = f"Downloading: {here * 100 // max(total, 1)}% of {_size(total)}"
        if before < here < total and seconds > 1:
            speed = (here - before) / seconds
            line += f", {_size(speed)}/s, {duration((total - here) / speed)} left"
        return line

    return describe


def _bytes_here(files: list[HubFile]) -> int:
    return sum(file.bytes_here() for file in files)


def _since(started: float) -> str:
    return duration(time.monotonic() - started)


def _size(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"
