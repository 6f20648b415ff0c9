"""From a connection as people write it to where its requests go."""

import re
from urllib.parse import quote, unquote, urlsplit

from bob_tui.core.errors import UsageError
from bob_tui.core.forms import BACKLOG_HOSTS
from bob_tui.core.frozen import frozen
from bob_tui.core.settings.model import BacklogConnection, BacklogType
from bob_tui.core.settings.values import host_of

PUBLIC: dict[BacklogType, str] = {
    "github": "https://github.com",
    "gitlab": "https://gitlab.com",
    "azureDevOps": "https://dev.azure.com",
    "gitea": "https://gitea.com",
}
_NEEDED: dict[BacklogType, str] = {
    "gitlab": "owner and repo, or its projectId",
    "azureDevOps": "owner to the organisation or collection, and its repo to the project",
}


@frozen
class Address:
    api: str
    """On Azure DevOps, the project's page."""
    project: str
    """The path below `api`."""
    is_public: bool


def describe(connection: BacklogConnection) -> str:
    """Such as "GitHub acme/shop", or "Gitea dev/shop at git.example"."""
    server = host_of(connection.base_url)
    parts = (
        BACKLOG_HOSTS[connection.provider_type].label,
        _project(connection),
        server and f"at {server}",
    )
    return " ".join(filter(None, parts))


def address_of(connection: BacklogConnection) -> Address:
    kind, project = connection.provider_type, _project(connection)
    url = urlsplit(connection.base_url or PUBLIC[kind])
    host, path = host_of(url.geturl()).lower(), unquote(url.path).rstrip("/")
    server, names = f"{url.scheme}://{host}", project.split("/")
    is_public = server == PUBLIC[kind] or host.endswith(".visualstudio.com")
    if url.scheme not in ("http", "https") or {"", ".", ".."} & set(names):
        raise _incomplete(connection)
    if kind == "azureDevOps":
        path = _without(_without(path.partition("/_")[0], names[-1]), "/".join(names[:-1]))
        if host.endswith(".visualstudio.com"):  # the organisation is in the host's name
            names = names[-1:]
        elif len(names) < 2 and not path:
            raise _incomplete(connection)
        return Address(server + quote(f"{path}/{'/'.join(names)}"), "/_apis/wit", is_public)
    path = quote(_without(re.sub(r"/api(/v\d)?$|\.git$", "", path), project))
    if kind == "gitlab" and (len(names) > 1 or project.isdecimal()):
        return Address(f"{server}{path}/api/v4", f"/projects/{quote(project, safe='')}", is_public)
    if len(names) != 2:
        raise _incomplete(connection)
    api = f"{server}{path}/api/{'v1' if kind == 'gitea' else 'v3'}"
    if kind == "github" and re.search(r"^(www\.|api\.)?github\.com$|\.ghe\.com$", host):
        api = "https://api." + re.sub(r"^(www|api)\.", "", host)
    return Address(api, f"/repos/{quote(project)}", is_public)


def _project(connection: BacklogConnection) -> str:
    owner, repo = (part.strip().strip("/") for part in (connection.owner, connection.repo))
    if connection.provider_type == "gitlab" and connection.project_id.strip():
        return unquote(connection.project_id.strip().strip("/"))
    repo = unquote(repo).removesuffix(".git")  # as copied from a URL; no host's names hold "%"
    is_whole = not owner or repo.casefold().startswith(f"{owner.casefold()}/")
    return repo if is_whole else f"{owner}/{repo}"


def _without(path: str, end: str) -> str:
    """People paste the address of the project for that of the server."""
    return re.sub(f"/{re.escape(end)}$", "", path, flags=re.IGNORECASE)


def _incomplete(connection: BacklogConnection) -> UsageError:
    needed = _NEEDED.get(connection.provider_type, "owner and repo, one name each")
    return UsageError(f'The backlog "{connection.name}" names no project; set its {needed}.')
