"""`bob doctor`: one line a check, with what to fix. The model comes last, as it may be slow."""

import asyncio
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from bob_tui.cli import console
from bob_tui.cli.capabilities import colour_depth
from bob_tui.cli.secret import unlock_for_session, unlock_on_terminal
from bob_tui.cli.terminal import terminal_encoding
from bob_tui.core import crash_log
from bob_tui.core.configuration.connections import is_locked, token_source
from bob_tui.core.configuration.model_link import ModelLink
from bob_tui.core.configuration.trial import try_model
from bob_tui.core.configuration.unknown_names import unknown_names
from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.disk_faults import explained
from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.forms import Trial
from bob_tui.core.integrations.mcp.config import read_configs
from bob_tui.core.integrations.mcp.files import FILE_NAME
from bob_tui.core.network.client import Network
from bob_tui.core.options import SessionOptions
from bob_tui.core.permissions.trust import is_trusted
from bob_tui.core.redaction import redact
from bob_tui.core.sanitise import clean, one_line
from bob_tui.core.settings.folders import Folders, make_private
from bob_tui.core.settings.layers import load_layers
from bob_tui.core.settings.loader import load_settings
from bob_tui.core.settings.model import BacklogConnection, Profile, ProxySettings, Settings
from bob_tui.core.settings.values import host_of
from bob_tui.core.wording import count, home_relative

Verdict = Literal["good", "warning", "failed", "skipped"]
Finding = tuple[Verdict, str]

_SYMBOLS: dict[Verdict, str] = {"good": "✓", "warning": "!", "failed": "✗", "skipped": "-"}
_ASCII_SYMBOLS: dict[Verdict, str] = _SYMBOLS | {"good": "+", "failed": "x"}
_COLOURS = {"none": "no colours (NO_COLOR)", "256": "256 colours", "true": "true colour"}
_COLUMNS, _ROWS = 80, 24
_USEFUL_WINDOW = 16_000
_SLOW_SECONDS = 5
_ANY_SITE = "https://example.invalid"  # only picks the proxy; nothing is sent there


class Report:
    def __init__(self) -> None:
        self.failed: set[str] = set()
        self._symbols = _SYMBOLS if terminal_encoding() == "utf-8" else _ASCII_SYMBOLS

    def add(self, check: str, verdict: Verdict, text: str) -> None:
        if verdict == "failed":
            self.failed.add(check)
        print(f"{self._symbols[verdict]} {check:<13}{one_line(redact(clean(text)))}", flush=True)

    @contextmanager
    def checking(self, check: str) -> Iterator[None]:
        """Whatever goes wrong fails this check alone."""
        try:
            yield
        except BobError as error:
            self.add(check, "failed", str(error))
        except BrokenPipeError:
            raise
        except Exception as error:
            self.add(check, "failed", crash_log.report(error))


def doctor(options: SessionOptions) -> int:
    folders, report = Folders.locate(), Report()
    secrets = SecretStore(folders)
    with suppress(UsageError):  # the checks tell of it
        unlock_for_session(secrets, options)
        settings, _ = load_settings(folders.config_file)
        if any(is_locked(connection, secrets) for connection in settings.planning.connections):
            unlock_on_terminal(secrets)
    asyncio.run(_examine(report, options, folders, secrets))
    if "Settings" in report.failed:
        return console.USAGE
    return console.FAILED if report.failed else console.DONE


async def _examine(
    report: Report, options: SessionOptions, folders: Folders, secrets: SecretStore
) -> None:
    settings, link = None, None
    with report.checking("Settings"):
        project = options.workspace if is_trusted(folders, options.workspace) else None
        layers = load_layers(folders.config_file, project)
        settings, warnings = layers.settings, [*layers.warnings, *layers.project_warnings]
        servers, unreadable = read_configs(folders.config / FILE_NAME, project)
        warnings += (*unreadable, *(f"{s.name}: {s.problem}" for s in servers if s.problem))
        for warning in (*warnings, *unknown_names(settings)):
            report.add("Settings", "warning", warning)
        link = ModelLink(folders, layers, options.model, secrets, team_id=options.team_id)
        report.add("Settings", *_settings(settings, home_relative(folders.config_file)))
    profile = link.profile if link else None
    if problem := await asyncio.to_thread(_data_problem, folders.data):
        report.add("Data", "failed", problem)
    with report.checking("Terminal"):
        for finding in _terminal():
            report.add("Terminal", *finding)
    with report.checking("Keyring"):
        report.add("Keyring", *await asyncio.to_thread(_keyring, secrets))
    with report.checking("Proxy"):
        report.add("Proxy", *await _proxy(settings, profile))
    if link and (connections := link.settings.planning.connections):
        for connection in connections:
            await _backlog(report, link, connection)
        if len(connections) > 1 and not link.settings.planning.active_connection:
            report.add("Backlog", "warning", "None is active; set planning.activeConnection.")
    if not (link and profile):
        if link:
            await link.close()
        report.add("Model", "skipped", "Not checked, as the settings come first.")
    elif trial := await _model(report, link, profile):
        report.add("Tool calling", *_tool_calling(trial, profile))
        report.add("Window", *_window(trial))
        return
    for check in ("Tool calling", "Window"):
        report.add(check, "skipped", "Not checked, as that needs an answer from the model.")


def _settings(settings: Settings, file: str) -> Finding:
    if not settings.models:
        return "failed", f"{file} has no model profile; run bob for the set-up, or bob local."
    return "good", f"{file}, with {count(len(settings.models), 'profile')}"


def _data_problem(folder: Path) -> str:
    try:
        with tempfile.TemporaryFile(dir=make_private(folder), buffering=0) as file:
            file.write(b"BOB")
    except OSError as error:
        return f"Nothing can be saved in {home_relative(folder)} {explained(error)}."
    return ""


def _terminal() -> Iterator[Finding]:
    streams = [s for s in (sys.stdout, sys.stderr, sys.stdin) if s and s.isatty()]
    if not streams:
        yield "warning", "There is none here. bob run works without; the chat needs one (ssh -t)."
        return
    name, (columns, rows) = os.environ.get("TERM", ""), os.get_terminal_size(streams[0].fileno())
    if name in ("dumb", "unknown"):
        yield "warning", f"TERM is {name}, so the chat runs line by line (--plain)."
        return
    faults = []
    if columns < _COLUMNS or rows < _ROWS:
        faults.append(f"It is {columns}x{rows}; make it {_COLUMNS}x{_ROWS} or larger.")
    if (depth := colour_depth()) == "16":
        faults.append(f"TERM={name} gives 16 colours at most; for themes set TERM=xterm-256color.")
    if terminal_encoding() != "utf-8":
        faults.append("The locale is not UTF-8, so symbols are ASCII; set LC_ALL=C.UTF-8.")
    yield from (("warning", fault) for fault in faults)
    if not faults:
        yield "good", f"{name}, {columns}x{rows}, {_COLOURS[depth]}, UTF-8"


def _keyring(secrets: SecretStore) -> Finding:
    names = [f'"{name}"' for name, place in secrets.entries() if place == "keyring"]
    if not (problem := secrets.keyring_problem()):
        return "good", f"The system keyring works, with {count(len(names), 'key')} of BOB's"
    fix = "bob secret set NAME keeps a key in an encrypted or a private file instead."
    if names:
        problem += f", so the key of {', '.join(names)} is out of reach"
    return "warning", f"{problem[0].upper()}{problem[1:]}. {fix}"


async def _proxy(settings: Settings | None, profile: Profile | None) -> Finding:
    proxy = settings.proxy if settings else ProxySettings()
    network = Network(proxy)
    carries_model = bool(profile and network.proxy_for(profile.endpoint))
    url = profile.endpoint if profile and carries_model else _ANY_SITE
    if not (shown := network.proxy_for(url)):
        if not settings:
            return "skipped", "No variable names one; proxy.url could not be read."
        return "good", "None; BOB connects directly"
    aside = " The model does not go through it." if profile and not carries_model else ""
    if problem := await network.proxy_problem(url):
        is_needed = carries_model and "connects directly" not in problem
        return "failed" if is_needed else "warning", problem + aside
    return "good", f"{shown} can be reached{aside and '.'}{aside}"


async def _backlog(report: Report, link: ModelLink, connection: BacklogConnection) -> None:
    name = f'"{connection.name}"'
    with report.checking("Backlog"):
        from bob_tui.core.integrations.backlog.connections import check_connection

        try:
            source = await asyncio.to_thread(token_source, connection, link.access.secrets)
            answer = await check_connection(connection, link.access)
        except BobError as error:
            raise error if name in str(error) else BobError(f"{name}: {error}") from None
        whence = f" Its token is in {source or 'the system keyring'}."
        report.add("Backlog", "good", f"{name}: {answer}{whence}")


async def _model(report: Report, link: ModelLink, profile: Profile) -> Trial | None:
    # At once, as a notice may be a sign-in code that the request waits for.
    link.on_notice = lambda _, text: report.add("Model", "warning", text)
    waiting = f'Waiting for "{profile.name}" to answer; Ctrl+C stops.'
    reminder = asyncio.get_running_loop().call_later(_SLOW_SECONDS, console.say, waiting)
    trial = None
    try:
        with report.checking("Model"):
            trial = await try_model(await link.connect())
            where = f"{profile.model} at {host_of(profile.endpoint) or 'the embedded server'}"
            how = f"{trial.seconds:.1f}s over {trial.protocol}"
            report.add("Model", "good", f'"{profile.name}": {where} answered in {how}')
    finally:
        reminder.cancel()
        await link.close()
    return trial


def _tool_calling(trial: Trial, profile: Profile) -> Finding:
    if trial.tool_calls == "native":
        return "good", "Works"
    if trial.tool_calls == "text":
        return "good", "Works, with the tools described in the prompt"
    fix = "choose a model that is trained for tools"
    if profile.supports_tool_calling:
        fix = f"set supportsToolCalling = false to describe them in the prompt, or {fix}"
    return "failed", f"The model was asked to call a tool and did not; {fix}."


def _window(trial: Trial) -> Finding:
    size = f"{trial.window:,} tokens"
    if not trial.window_is_known:
        return "warning", f"Not known, so BOB assumes {size}; set the profile's contextWindow."
    if trial.window < _USEFUL_WINDOW:
        return "warning", (
            f"{size} hold only a few files; raise the server's context length and any "
            f"contextWindow to {_USEFUL_WINDOW:,} or more."
        )
    return "good", size
