"""Credentials that run a program such as `az`, asked in a process of their own.

azure-identity gives those programs its own environment. Changing BOB's would leak the proxy and
its password to the model's commands.
"""

import json
import subprocess
import sys
from collections.abc import Callable

import azure.identity
from azure.core.credentials import AccessTokenInfo, TokenRequestOptions

TOOL_CREDENTIALS = (
    "AzureCliCredential",
    "AzureDeveloperCliCredential",
    "AzurePowerShellCredential",
)
_TOOL_SECONDS = 30


class ToolCredential:
    def __init__(self, name: str, environment: Callable[[], dict[str, str]]) -> None:
        self._credential_name = name  # what a chain calls this link in its errors
        self._environment = environment

    def get_token_info(
        self, *scopes: str, options: TokenRequestOptions | None = None
    ) -> AccessTokenInfo:
        tenant = (options or {}).get("tenant_id", "")
        done = subprocess.run(
            # -P, so that no module is imported from the workspace.
            [sys.executable, "-P", "-m", __name__, self._credential_name, tenant, *scopes],
            env=self._environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        answer = json.loads(done.stdout or '{"error": "It ended without an answer."}')
        if "error" in answer:
            raise azure.identity.CredentialUnavailableError(answer["error"])
        return AccessTokenInfo(answer["token"], answer["expires_on"])


def _answer(name: str, tenant: str, *scopes: str) -> dict[str, object]:
    try:
        credential = getattr(azure.identity, name)(tenant_id=tenant, process_timeout=_TOOL_SECONDS)
        info = credential.get_token_info(*scopes)
    except Exception as error:
        return {"error": str(error)}
    return {"token": info.token, "expires_on": info.expires_on}


if __name__ == "__main__":
    print(json.dumps(_answer(*sys.argv[1:])))
