"""A session's settings, what the user has picked from them, and a client for each profile."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from bob_tui.core.configuration.known_keys import has_encrypted_key, remember_keys
from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.integrations.access import Access
from bob_tui.core.limits import ASSUMED_CONTEXT_WINDOW
from bob_tui.core.logs import log
from bob_tui.core.network.client import Network, Route
from bob_tui.core.providers.facilities import Facilities
from bob_tui.core.settings.folders import Folders
from bob_tui.core.settings.layers import Layers, load_layers
from bob_tui.core.settings.loader import no_profile_help
from bob_tui.core.settings.model import LEGACY_PROFILE, Profile, Settings
from bob_tui.core.settings.prompts import all_prompts, find_name, prompt_in_use
from bob_tui.core.state import Level

if TYPE_CHECKING:
    from bob_tui.core.providers.client import ModelClient


class ModelLink:
    def __init__(
        self,
        folders: Folders,
        layers: Layers,
        profile_name: str = "",
        secrets: SecretStore | None = None,
        *,
        team_id: str = "",
        task_id: str = "",
    ) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self.on_notice: Callable[[Level, str], None] = lambda *_: None
        self.layers, settings = layers, layers.settings
        self.profile = settings.profile(profile_name)
        self.was_picked = False
        self.picked_prompt = ""
        self.earlier_window = "", 0
        """A profile, and its window when the chat was saved. It stands until the server tells."""
        self.route: Route = ""
        self.is_stale = self.profile is None
        """The next connection reads the settings again, so a correction needs no restart."""
        self._loop = asyncio.get_running_loop()
        network = Network(settings.proxy, self._route_changed)
        self.facilities = Facilities(
            folders, network, secrets or SecretStore(folders), self._notify, team_id, task_id
        )
        self.access = Access(network, self.facilities.secrets, folders)
        self._clients: dict[str, ModelClient] = {}
        self._lock = asyncio.Lock()
        remember_keys(settings)

    @property
    def settings(self) -> Settings:
        return self.layers.settings

    @property
    def prompt(self) -> tuple[str, str]:
        """Its name and text."""
        return prompt_in_use(self.settings, self.profile, self.picked_prompt)

    @property
    def window(self) -> tuple[int, bool]:
        return self.window_of(self.profile)

    def window_of(self, profile: Profile | None) -> tuple[int, bool]:
        """Its size, and whether that is known."""
        if profile is None:
            return ASSUMED_CONTEXT_WINDOW, False
        window, is_known = profile.context_window or 0, profile.context_window is not None
        if (client := self._clients.get(profile.name)) and client.profile == profile:
            window, is_known = client.facts.window, client.facts.window_is_known
        if not is_known and window in (0, ASSUMED_CONTEXT_WINDOW):
            name, earlier = self.earlier_window
            window = earlier if name == profile.name and earlier else ASSUMED_CONTEXT_WINDOW
        return window, is_known

    def serve_another_chat(self, layers: Layers, profile_name: str, task_id: str) -> None:
        """Sign-ins, the embedded model and what was learnt of each server all stay."""
        self._adopt(layers, layers.settings.profile(profile_name))
        self.facilities.task_id = task_id

    def is_locked(self) -> bool:
        """Whether the key of the profile in use waits for the passphrase. Blocks."""
        profile, secrets = self.profile, self.facilities.secrets
        with suppress(BobError):  # the first request reports a damaged file
            return (
                bool(profile and has_encrypted_key(profile, secrets)) and not secrets.is_unlocked()
            )
        return False

    def pick_profile(self, name: str) -> None:
        """An empty name picks the one that the settings make active."""
        self.profile, self.was_picked = self.settings.profile(name), bool(name)
        self.on_change()

    def pick_prompt(self, name: str) -> None:
        prompts = all_prompts(self.settings)
        if name and not find_name(prompts, name):
            raise UsageError(
                f'No system prompt is named "{name}"; there are: {", ".join(prompts)}.'
            )
        self.picked_prompt = find_name(prompts, name)
        self.on_change()

    async def use_project(self, workspace: Path | None) -> None:
        """Take that folder's settings in, or drop them, even if a file turns out to be broken."""
        own = self.layers.own
        self.layers, self.is_stale = Layers(own, own, workspace), True
        await self.reload()

    async def reload(self, profile_name: str = "") -> None:
        """Stay with the profile in use, or the named one, while that exists."""
        file, project = self.facilities.folders.config_file, self.layers.project
        layers = await asyncio.to_thread(load_layers, file, project)
        if project != self.layers.project:
            return  # trust changed meanwhile, which reloads too
        settings = layers.settings
        name = profile_name or (self.profile.name if self.profile else "")
        self._adopt(layers, settings.find_profile(name) or settings.profile())
        self.on_change()

    async def require_profile(self) -> Profile:
        if self.is_stale:
            await self.reload()
        if self.profile is None:
            raise UsageError(no_profile_help(self.facilities.folders.config_file))
        return self.profile

    async def connect(self) -> "ModelClient":
        return await self.client_for(await self.require_profile())

    async def client_for(self, profile: Profile) -> "ModelClient":
        """The same for all callers, so that they share its back-off and what it has learnt."""
        async with self._lock:
            client = self._clients.get(profile.name)
            if client is None or client.profile != profile:
                if client:
                    await client.aclose()
                client = self._clients[profile.name] = await self.new_client(profile)
        if profile.name == LEGACY_PROFILE:
            client.connection.credentials.spare_key = self.settings.azure.api_key
        return client

    async def new_client(self, profile: Profile) -> "ModelClient":
        def create() -> "ModelClient":
            from bob_tui.core.providers.client import ModelClient

            return ModelClient(profile, self.facilities)

        log.info('using profile "%s" with model %s', profile.name, profile.model)
        return await asyncio.to_thread(create)

    async def close(self) -> None:
        for client in self._clients.values():
            await client.aclose()
        await self.facilities.network.aclose()

    def _adopt(self, layers: Layers, profile: Profile | None) -> None:
        self.layers, self.profile, self.is_stale = layers, profile, profile is None
        self.facilities.network.configure(layers.settings.proxy)
        remember_keys(layers.settings)

    def _notify(self, level: Level, text: str) -> None:
        self.on_notice(level, text)

    def _route_changed(self, route: Route) -> None:
        self.route = route
        self._loop.call_soon_threadsafe(lambda: self.on_change())
