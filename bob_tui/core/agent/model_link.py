"""A session's settings, its profile, and the connection to that profile's model."""

import asyncio
from pathlib import Path

from bob_tui.core.errors import UsageError
from bob_tui.core.providers.base import Provider
from bob_tui.core.providers.factory import create_provider
from bob_tui.core.settings.loader import load_settings, no_profile_help
from bob_tui.core.settings.model import Profile, Settings


class ModelLink:
    def __init__(self, config_file: Path, settings: Settings, profile_name: str) -> None:
        self.settings = settings
        self.profile = settings.profile(profile_name)
        self._config_file = config_file
        self._profile_name = profile_name
        self._provider: Provider | None = None
        self._stale = self.profile is None

    async def connect(self) -> tuple[Profile, Provider]:
        if self._stale:
            self.settings, _ = await asyncio.to_thread(load_settings, self._config_file)
            self.profile = self.settings.profile(self._profile_name)
        if self.profile is None:
            raise UsageError(no_profile_help(self._config_file))
        self._stale = False
        if self._provider is None:
            self._provider = await asyncio.to_thread(create_provider, self.profile)
        return self.profile, self._provider

    async def disconnect(self) -> None:
        """The next connection reads the settings again, so a correction needs no restart."""
        provider, self._provider, self._stale = self._provider, None, True
        if provider:
            await provider.aclose()
