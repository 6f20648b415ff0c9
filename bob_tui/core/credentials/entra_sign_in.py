"""Gets a token from the azure-identity credential that a profile names. All of it blocks."""

import json
import logging
import os
import re
import time
from collections.abc import Callable
from dataclasses import field
from typing import Any

from azure.core.credentials import TokenRequestOptions
from azure.identity import (
    DefaultAzureCredential,
    DeviceCodeCredential,
    EnvironmentCredential,
    ManagedIdentityCredential,
)

from bob_tui.core import redaction
from bob_tui.core.credentials.entra_tools import TOOL_CREDENTIALS, ToolCredential
from bob_tui.core.credentials.entra_transport import azure_transport
from bob_tui.core.errors import ProviderError
from bob_tui.core.frozen import frozen
from bob_tui.core.network.client import Network
from bob_tui.core.settings.model import Profile

_CREDENTIALS = {
    "default": ("DefaultAzureCredential", "Run `az login`, or set azureCredential to deviceCode"),
    "cli": ("AzureCliCredential", "Install the Azure CLI and run `az login`, or check azureTenant"),
    "deviceCode": ("DeviceCodeCredential", "Try again for a new code, or check azureTenant"),
    "managedIdentity": (
        "ManagedIdentityCredential",
        "Give this machine an identity (AZURE_CLIENT_ID picks one), or change azureCredential",
    ),
    "environment": (
        "EnvironmentCredential",
        "Check AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET",
    ),
}
_BOILERPLATE = re.compile(
    r"""DefaultAzureCredential\ failed\ to\ retrieve.* | Attempted\ credentials:
    | Authentication\ failed: | \w+Credential\ authentication\ unavailable[.,]
    | (To\ mitigate\ this|(Please\ v|V)isit\ https://aka\.ms).*
    | (Trace\ ID|Correlation\ ID|Timestamp):.*
    | \t.*azure-identity-broker.*  # links of the chain that need a package BOB does not ship
    | \nContent:(?s:.*?)(?=\n\t|\Z)  # the response's body, which says it all again
    """,
    re.VERBOSE,
)
_LINE_CHARS = 300
_QUOTE_CHARS = 1200
_SILENCE = logging.NullHandler()


@frozen
class Token:
    text: str = field(repr=False)
    expires_at: float
    source: str


class SignIn:
    def __init__(self, profile: Profile, scope: str, network: Network) -> None:
        self._profile = profile
        self._scope = scope
        self._network = network
        self._credential: Any = None
        self._tell: Callable[[str], object]
        for library in ("azure", "msal"):  # or their warnings are printed over the screen
            logging.getLogger(library).addHandler(_SILENCE)
        redaction.remember(os.environ.get("AZURE_CLIENT_SECRET", ""))

    def fetch(self, tell: Callable[[str], object], *, anew: bool) -> Token:
        self._tell = tell
        kind, tenant = self._profile.azure_credential, self._profile.azure_tenant
        name, advice = _CREDENTIALS[kind]
        options: TokenRequestOptions = {"tenant_id": tenant} if tenant else {}
        if anew and kind == "deviceCode":
            # A new credential would ask for a new code. A claim skips only the cached token.
            issued_from_now = {"essential": True, "value": str(int(time.time()))}
            options["claims"] = json.dumps({"access_token": {"nbf": issued_from_now}})
        elif anew:
            self._credential = None
        try:
            self._credential = self._credential or self._build()
            info = self._credential.get_token_info(self._scope, options=options)
        except Exception as error:  # the library lets many kinds through
            raise ProviderError(
                f'Entra ID gave profile "{self._profile.name}" no token through {name} '
                f"({_gist(error)}). {advice}."
            ) from None
        return Token(info.token, info.expires_on, _source(self._credential))

    def _build(self) -> Any:
        tenant = self._profile.azure_tenant
        shared: dict[str, Any] = {"transport": azure_transport(self._network), "retry_connect": 1}
        authority: dict[str, Any] = {
            "additionally_allowed_tenants": [tenant] if tenant else [],
            # The public cloud cannot vouch for a private one, and may be out of reach from it.
            "disable_instance_discovery": bool(os.environ.get("AZURE_AUTHORITY_HOST")),
        }
        match self._profile.azure_credential:
            case "cli":
                return self._tool("AzureCliCredential")
            case "deviceCode":
                return DeviceCodeCredential(
                    tenant_id=tenant or None, prompt_callback=self._prompt, **shared, **authority
                )
            case "managedIdentity":
                client_id = os.environ.get("AZURE_CLIENT_ID")
                return ManagedIdentityCredential(client_id=client_id, **shared)
            case "environment":
                return EnvironmentCredential(**shared, **authority)
        chain: Any = DefaultAzureCredential(**shared, **authority)
        chain.credentials = tuple(
            self._tool(name) if (name := type(link).__name__) in TOOL_CREDENTIALS else link
            for link in chain.credentials
        )
        return chain

    def _tool(self, name: str) -> ToolCredential:
        return ToolCredential(name, self._network.subprocess_environment)

    def _prompt(self, url: str, code: str, _expiry: object) -> None:
        self._tell(f"To sign in to Entra ID, open {url} on any device and enter the code {code}.")


def _source(credential: object) -> str:
    """For a chain, the link that answered. azure-identity has no public way to ask."""
    link = getattr(credential, "_successful_credential", credential)
    return getattr(link, "_credential_name", type(link).__name__)


def _gist(error: Exception) -> str:
    lines = _BOILERPLATE.sub("", redaction.redact(str(error))).splitlines()
    said = [" ".join(line.split())[:_LINE_CHARS].rstrip(".") for line in lines if line.strip()]
    return "; ".join(said)[:_QUOTE_CHARS] or type(error).__name__
