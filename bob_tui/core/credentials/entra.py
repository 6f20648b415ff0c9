"""Entra ID tokens for one profile. Importing this loads nothing of azure-identity."""

import asyncio
import base64
import json
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING

from bob_tui.core import redaction
from bob_tui.core.errors import BobError
from bob_tui.core.network.client import Network
from bob_tui.core.network.detached import detach
from bob_tui.core.settings.model import Profile

if TYPE_CHECKING:
    from bob_tui.core.credentials.entra_sign_in import SignIn, Token

REFRESH_SECONDS = 300
_STILL_GOOD_SECONDS = 30
_NAME_CLAIMS = ("upn", "preferred_username", "unique_name", "email")


class EntraTokens:
    def __init__(
        self, profile: Profile, scope: str, network: Network, tell: Callable[[str], None]
    ) -> None:
        self._profile = profile
        self._scope = scope
        self._network = network
        self._tell = tell
        self._sign_in: SignIn | None = None
        self._last: Token | None = None
        self._refused: Token | None = None
        self._fetching: Future[Token] | None = None
        self._waiters = 0
        self._prompt = ""

    async def token(self) -> str:
        if held := self._held_for(REFRESH_SECONDS):
            return held
        if not self._fetching or self._fetching.done():
            loop, self._prompt = asyncio.get_running_loop(), ""
            self._fetching = detach(lambda: self._fetch(loop))
        elif self._prompt and not self._waiters:  # back after a cancel: the code still counts
            self._tell(self._prompt)
        self._waiters += 1
        try:
            return (await asyncio.wrap_future(self._fetching)).text
        except BobError:
            if held := self._held_for(_STILL_GOOD_SECONDS):
                return held
            raise
        finally:
            self._waiters -= 1

    def forget(self) -> None:
        """The server refused the token, so the next one comes from no cache."""
        self._refused = self._last

    @property
    def identity(self) -> str:
        if not self._last:
            return "an identity that has not signed in"
        claims = _claims(self._last.text)
        who = next((str(claims[key]) for key in _NAME_CLAIMS if claims.get(key)), "")
        if not who and (application := claims.get("appid") or claims.get("azp")):
            who = f"application {application}"
        tenant = claims.get("tid") or self._profile.azure_tenant
        where = f" in tenant {tenant}" if tenant else ""
        return f"{who or 'an unnamed identity'}{where}, from {self._last.source}"

    def _held_for(self, seconds: float) -> str:
        last = self._last
        good = last and last is not self._refused and last.expires_at - time.time() > seconds
        return last.text if last and good else ""

    def _fetch(self, loop: asyncio.AbstractEventLoop) -> "Token":
        from bob_tui.core.credentials.entra_sign_in import SignIn

        self._sign_in = self._sign_in or SignIn(self._profile, self._scope, self._network)
        token = self._sign_in.fetch(
            lambda line: loop.call_soon_threadsafe(self._show, line),
            anew=self._refused is not None and self._refused is self._last,
        )
        redaction.remember(token.text)
        self._last = token
        return token

    def _show(self, line: str) -> None:
        self._prompt = line
        self._tell(line)


def _claims(token: str) -> dict[str, object]:
    """Unverified, and so only for display."""
    try:
        claims = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
    except (IndexError, ValueError):
        return {}
    return claims if isinstance(claims, dict) else {}
