"""Where a profile's key or token comes from, and what to do when it is refused."""

import asyncio
import os
import shlex
from functools import partial

from bob_tui.core.credentials.entra import EntraTokens
from bob_tui.core.credentials.key_command import run_key_command
from bob_tui.core.credentials.keys import accept_key
from bob_tui.core.errors import KeyNeeded, UsageError
from bob_tui.core.providers.addresses import BEARER, Target
from bob_tui.core.providers.facilities import Facilities
from bob_tui.core.providers.faults import Complaint
from bob_tui.core.settings.model import Profile
from bob_tui.core.settings.values import is_loopback


class Credentials:
    def __init__(self, profile: Profile, facilities: Facilities) -> None:
        self.given_key = ""
        """Wins over the profile's own sources."""
        self.spare_key = ""
        """Counts when those have none."""
        self.is_draft = False
        """The set-up has yet to save the profile, so no command knows its name."""
        self.in_use = ""
        self._profile = profile
        self._facilities = facilities
        self._tokens: dict[str, EntraTokens] = {}
        self._last_tokens: EntraTokens | None = None
        self._commands_key = ""
        self._lock = asyncio.Lock()

    async def headers(self, target: Target) -> dict[str, str]:
        names = target.key_headers
        if self._profile.auth_method == "azureIdentity":
            self.in_use, names = await self._token(target), (BEARER,)
        else:
            self.in_use = self.given_key or await self.key()
        key = self.in_use
        return {name: f"Bearer {key}" if name == BEARER else key for name in names if key}

    async def key(self) -> str:
        """From the first of the profile's sources that has one."""
        profile, secrets = self._profile, self._facilities.secrets
        if profile.auth_method == "none":
            return ""
        if (value := os.environ.get(profile.api_key_env, "")).strip():
            try:
                return accept_key(value)
            except UsageError as error:
                raise KeyNeeded(f"{profile.api_key_env} cannot be used. {error}") from None
        if profile.api_key_command:
            async with self._lock:
                command = profile.api_key_command
                self._commands_key = self._commands_key or await run_key_command(command)
            return self._commands_key
        is_local = is_loopback(profile.endpoint)
        key = await asyncio.to_thread(secrets.get, profile.name, not is_local) or self.spare_key
        if not (key or is_local):
            raise KeyNeeded(
                f'Profile "{profile.name}" has no API key; {self._key_advice()}. '
                'If its server needs none, set authMethod = "none".'
            )
        return key

    def renew(self) -> bool:
        """Drop what was refused. Return whether asking again may give something else."""
        had_command_key, self._commands_key = bool(self._commands_key), ""
        if self._last_tokens:
            self._last_tokens.forget()
        return had_command_key or bool(self._last_tokens)

    def advice(self, complaint: Complaint) -> str:
        profile = self._profile
        if tokens := self._last_tokens:
            if "audience is incorrect" in complaint.text:
                fix = "set azureScope to that audience followed by /.default"
            else:
                fix = "give it a role on the resource, or set azureTenant or azureCredential"
            return f"BOB signed in as {tokens.identity}, so {fix}"
        if self.is_draft:
            return "enter a valid key"
        if profile.auth_method == "none":
            return f'set authMethod = "apiKey" and {self._how_to_store()}'
        return self._key_advice()

    async def _token(self, target: Target) -> str:
        scope, facilities = self._profile.azure_scope or target.scope, self._facilities
        if scope not in self._tokens:
            tell = partial(facilities.notify, "warning")
            self._tokens[scope] = EntraTokens(self._profile, scope, facilities.network, tell)
        self._last_tokens = self._tokens[scope]
        return await self._last_tokens.token()

    def _key_advice(self) -> str:
        profile = self._profile
        if profile.api_key_env and (os.environ.get(profile.api_key_env) or not self.in_use):
            return f"put a valid key in {profile.api_key_env} and start BOB again"
        if profile.api_key_command:
            return "check what its apiKeyCommand prints"
        return self._how_to_store()

    def _how_to_store(self) -> str:
        command = f"bob secret set {shlex.quote(self._profile.name)}"
        return f"store a valid key with /key or {command}, or name its variable in apiKeyEnv"
