"""Carries azure-identity's requests over BOB's HTTP set-up."""

import io
import os
from typing import Any

import httpx
import requests
import urllib3
from azure.core.pipeline.transport import RequestsTransport

from bob_tui.core.errors import ProviderError
from bob_tui.core.network.client import Network
from bob_tui.core.network.faults import explain_network, is_lasting
from bob_tui.core.network.transports import NEVER_PROXIED

_READ_SECONDS = 30
_MANAGED_IDENTITY_VARIABLES = (
    "IDENTITY_ENDPOINT",
    "MSI_ENDPOINT",
    "AZURE_POD_IDENTITY_AUTHORITY_HOST",
)


def azure_transport(network: Network) -> RequestsTransport:
    session = requests.Session()
    session.trust_env = False
    for prefix in ("http://", "https://"):
        session.mount(prefix, _Adapter(network))
    return RequestsTransport(session=session, session_owner=False, read_timeout=_READ_SECONDS)


class _Adapter(requests.adapters.HTTPAdapter):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self._network = network

    def send(self, request: Any, *_: Any, **options: Any) -> requests.Response:
        connect, read = options["timeout"]
        try:
            with (
                self._network.blocking_client() as client,
                client.stream(
                    request.method,
                    request.url,
                    headers=dict(request.headers),
                    content=request.body,
                    timeout=httpx.Timeout(read, connect=connect),
                    extensions={NEVER_PROXIED: _is_managed_identity(request.url)},
                ) as response,
            ):
                body = io.BytesIO(b"".join(response.iter_raw()))
        except httpx.HTTPError as error:
            # azure-identity tries again only after the errors of requests.
            kind = ProviderError if is_lasting(error) else requests.ConnectionError
            raise kind(explain_network(error, request.url)) from None
        headers = {k: v for k, v in response.headers.items() if k != "transfer-encoding"}
        raw = urllib3.HTTPResponse(
            body,
            headers,
            response.status_code,
            reason=response.reason_phrase,
            preload_content=False,
        )
        return self.build_response(request, raw)


def _is_managed_identity(url: str) -> bool:
    endpoints = (os.environ.get(name) for name in _MANAGED_IDENTITY_VARIABLES)
    return any(url.lower().startswith(endpoint.lower()) for endpoint in endpoints if endpoint)
