"""Puts a session together from the options, the settings and what was saved."""

import asyncio
import tempfile
import threading
import uuid
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from bob_tui.core.agent.host import Host, Opened
from bob_tui.core.agent.line import NO_PRICES
from bob_tui.core.agent.session import Session
from bob_tui.core.bus import Client
from bob_tui.core.commands import SetAutoApprove
from bob_tui.core.configuration.known_keys import has_encrypted_key
from bob_tui.core.configuration.model_link import ModelLink
from bob_tui.core.configuration.unknown_names import unknown_names
from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.errors import UsageError
from bob_tui.core.integrations.mcp.on_demand import PoolOnDemand
from bob_tui.core.options import SessionOptions
from bob_tui.core.permissions.trust import is_trusted, record_trust, recorded_trust
from bob_tui.core.providers.addresses import Address
from bob_tui.core.providers.prices import look_up, own_pricing
from bob_tui.core.settings.folders import Folders
from bob_tui.core.settings.layers import load_layers
from bob_tui.core.settings.loader import no_profile_help
from bob_tui.core.settings.model import Profile, Settings
from bob_tui.core.settings.reviewers import enabled_reviewers
from bob_tui.core.storage.catalogue import find_session, saved_info
from bob_tui.core.storage.damage import UNREADABLE
from bob_tui.core.storage.removal import expire_sessions
from bob_tui.core.storage.schema import OUTPUT_NAME, SessionInfo
from bob_tui.core.storage.store import SavedSession, SessionStore
from bob_tui.core.workspace.paths import Workspace


@asynccontextmanager
async def open_session(
    options: SessionOptions, secrets: SecretStore | None = None
) -> AsyncIterator[Client]:
    """Raises `UsageError` when the options or the settings do not allow a start."""
    folders = Folders.locate()
    secrets = secrets or SecretStore(folders)
    async with AsyncExitStack() as cleanup:
        first = await _open(options, secrets)
        host = Host(options.workspace, first, partial(_open_next, options, secrets))
        cleanup.push_async_callback(first.model.close)
        cleanup.push_async_callback(first.servers.close)
        cleanup.push_async_callback(host.close)
        saving, stop = first.model.settings.sessions, threading.Event()
        is_in_doubt = any("session" in text.lower() for text in first.model.layers.warnings)
        if saving.enabled and saving.max_age_days and not is_in_doubt:  # a typo must delete nothing
            sweep = partial(expire_sessions, folders, saving.max_age_days, stop)
            sweeping = asyncio.get_running_loop().run_in_executor(None, sweep)
            cleanup.push_async_callback(asyncio.wait, [sweeping])
            cleanup.callback(stop.set)
        yield host


async def _open_next(
    first: SessionOptions, secrets: SecretStore, wanted: str, before: Opened
) -> Opened:
    """The flags were about the first session. What --trust decided is on record."""
    options = replace(first, resume=wanted, model="", mode=None, trust=False, auto_approve=False)
    return await _open(replace(options, instance=before.session.status.instance), secrets, before)


async def _open(
    options: SessionOptions, secrets: SecretStore, before: Opened | None = None
) -> Opened:
    folders, root = Folders.locate(), options.workspace
    recorded = await asyncio.to_thread(recorded_trust, folders, root)
    trust = options.trust or recorded
    layers = await asyncio.to_thread(load_layers, folders.config_file, root if trust else None)
    settings, warnings = layers.settings, [*layers.warnings, *layers.project_warnings]
    with suppress(UsageError):  # told when a key is needed
        await asyncio.to_thread(secrets.entries)  # from here on, the file's keys are redacted
    async with AsyncExitStack() as cleanup:
        folder = await asyncio.to_thread(_session_folder, options, folders, settings)
        store = SessionStore(folder if settings.sessions.enabled else None)
        cleanup.push_async_callback(store.close)
        saved = await store.load() if options.resume else _blank(folder.name, root, before)
        name = _profile_name(options, settings, saved.info.profile)
        profile = settings.profile(name)
        if profile is None and options.needs_profile:
            raise UsageError("\n".join([*warnings, no_profile_help(folders.config_file)]))
        if profile and options.max_cost is not None:
            await asyncio.to_thread(_require_prices, profile)
        if not settings.sessions.enabled:
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="bob-")))
        workspace = Workspace(root, folders, folder.resolve() / OUTPUT_NAME)
        if trust and not recorded:
            with _as_warning(warnings):  # the flag still holds for this chat
                await asyncio.to_thread(record_trust, folders, root, trusted=True)
        if profile and saved.info.profile and not name:
            warnings.append(
                f'This chat\'s profile "{saved.info.profile}" is no longer in the settings, so it '
                f'goes on with "{profile.name}".'
            )

        info = saved.info
        if before:
            model = before.model
            model.serve_another_chat(layers, name, info.id)
            model.was_picked &= not options.resume
        else:
            model = ModelLink(
                folders, layers, name, secrets, team_id=options.team_id, task_id=info.id
            )
            model.was_picked = bool(options.model)
        model.picked_prompt = info.picked_prompt
        model.earlier_window = info.profile, info.context_window
        servers = before.servers if before else PoolOnDemand(model.access, root)
        session = Session(options, workspace, model, store, saved, servers, trust=trust)
        cleanup.push_async_callback(session.close)
        store.on_recovery = partial(session.conversation.notify, "info")
        if options.resume:
            await session.recover()
        if trust and not recorded:  # scripts pass --trust each time; it covers what it first finds
            with _as_warning(warnings):
                await session.mcp.confirm_unanswered()
                if layers.project_commands:
                    await asyncio.to_thread(session.rights.confirm_unanswered)
        warnings += await asyncio.to_thread(list, unknown_names(settings))
        for warning in warnings:
            session.conversation.notify("warning", warning)
        store.tell_of_rescues()
        was_postponed = bool(before and before.session.status.question)
        await session.look_around(will_ask=options.can_ask and not was_postponed)
        session.send(SetAutoApprove(options.auto_approve))
        return Opened(session, model, store, servers, cleanup.pop_all())


@contextmanager
def _as_warning(warnings: list[str]) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        warnings.append(str(error))


def _blank(task_id: str, root: Path, before: Opened | None) -> SavedSession:
    info = SessionInfo(task_id, root.as_uri())
    if before:
        status, prompt = before.session.status, before.model.picked_prompt
        info = replace(info, mode=status.mode, profile=status.profile, picked_prompt=prompt)
        info = replace(info, gate_was_turned_on=before.session.gate_was_turned_on)
    return SavedSession(info)


def uses_encrypted_key(
    options: SessionOptions, secrets: SecretStore, *, for_review: bool = False
) -> bool:
    """Whether the session would start with such a key. What is broken is left for it to tell."""
    with suppress(UsageError, *UNREADABLE):
        if not secrets.has_passphrase():
            return False
        folders = Folders.locate()
        is_project = options.trust or is_trusted(folders, options.workspace)
        project = options.workspace if is_project else None
        settings = load_layers(folders.config_file, project).settings
        folder = _session_folder(options, folders, settings)
        saved = saved_info(folder).profile if options.resume else ""
        profiles = [settings.profile(_profile_name(options, settings, saved))]
        if for_review or settings.control_agents.enabled:
            names = [each.profile for each in enabled_reviewers(settings) if each.profile]
            profiles += map(settings.find_profile, names)
        return any(has_encrypted_key(profile, secrets) for profile in profiles if profile)
    return False


def _profile_name(options: SessionOptions, settings: Settings, saved: str) -> str:
    return options.model or (saved if settings.find_profile(saved) else "")


def _session_folder(options: SessionOptions, folders: Folders, settings: Settings) -> Path:
    sessions = folders.sessions(options.workspace)
    if not options.resume:
        return sessions / str(uuid.uuid4())
    if not settings.sessions.enabled:
        raise UsageError("--resume needs saved sessions; set sessions.enabled = true.")
    return find_session(sessions, options.resume)


def _require_prices(profile: Profile) -> None:
    if own_pricing(profile) or Address(profile.endpoint).is_azure:  # its answer names the model
        return
    if not look_up(profile.model, profile.endpoint).pricing:
        raise UsageError(NO_PRICES.format(f'profile "{profile.name}"'))
