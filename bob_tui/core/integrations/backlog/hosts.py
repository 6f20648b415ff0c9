"""Opens the host of a connection. Importing this loads the HTTP library."""

import os
import shlex
from collections.abc import Callable
from weakref import WeakKeyDictionary

from bob_tui.core.credentials.keys import accept_key
from bob_tui.core.errors import UsageError
from bob_tui.core.integrations.access import Access
from bob_tui.core.integrations.backlog.addresses import address_of
from bob_tui.core.integrations.backlog.api import Api, Login, Pause
from bob_tui.core.integrations.backlog.azure import Azure
from bob_tui.core.integrations.backlog.gitea import Gitea
from bob_tui.core.integrations.backlog.github import GitHub
from bob_tui.core.integrations.backlog.gitlab import GitLab
from bob_tui.core.integrations.backlog.items import Host
from bob_tui.core.network.client import Network
from bob_tui.core.settings.model import BacklogConnection, BacklogType

_HOSTS: dict[BacklogType, type[GitHub | GitLab | Azure | Gitea]] = {
    "github": GitHub,
    "gitlab": GitLab,
    "azureDevOps": Azure,
    "gitea": Gitea,
}
_pauses: WeakKeyDictionary[Network, dict[tuple[str, int], Pause]] = WeakKeyDictionary()


def open_host(connection: BacklogConnection, access: Access, tell: Callable[[str], None]) -> Host:
    """It blocks, and sends nothing."""
    kind, address = _HOSTS[connection.provider_type], address_of(connection)
    token, advice = _token(connection, access)
    login = Login(kind.headers(token), token, advice, kind.scope)
    pause = _pauses.setdefault(access.network, {}).setdefault((address.api, hash(token)), Pause())
    return kind(Api(access.network.client(), address.api, login, pause, tell), address)


def _token(connection: BacklogConnection, access: Access) -> tuple[str, str]:
    """Also says how to replace it."""
    name, variable = connection.name, connection.token_env
    if (value := os.environ.get(variable, "")).strip():
        try:
            return accept_key(value), f"put a valid token in {variable} and start BOB again"
        except UsageError as error:
            raise UsageError(f"{variable} cannot be used. {error}") from None
    advice = f"store a valid token in /settings or with: bob secret set {shlex.quote(name)}"
    if token := access.secrets.get(name):
        return token, advice
    unset = f", and {variable} is not set" * bool(variable)
    raise UsageError(f'The backlog "{name}" has no token{unset}; {advice}')
