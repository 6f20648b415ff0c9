"""The settings of a backlog connection in its host's own terms, and where its token is."""

import os
from dataclasses import replace

from bob_tui.core.credentials.store import PLACE_NAMES, SecretStore
from bob_tui.core.forms import BACKLOG_HOSTS, ConnectionDraft, Setting
from bob_tui.core.settings.key_names import holder_of, numbered
from bob_tui.core.settings.model import BacklogConnection, Settings

_TERMS = {
    "github": {
        "base_url": ("baseUrl", "Your GitHub Enterprise server; github.com when empty"),
        "owner": ("owner", "The user or organisation that has the repository"),
        "repo": ("repo", "The repository whose issues are the backlog"),
    },
    "gitlab": {
        "base_url": ("baseUrl", "Your own GitLab; gitlab.com when empty"),
        "owner": ("group", "The user, or the group with its subgroups; owner in config.toml"),
        "repo": ("project", "The last part of the project's path; repo in config.toml"),
        "project_id": ("projectId", "Optional: its number, which then counts instead of those two"),
    },
    "azureDevOps": {
        "base_url": ("baseUrl", "Your own server, up to the collection; dev.azure.com when empty"),
        "owner": ("organisation", "On your own server, the collection; owner in config.toml"),
        "repo": ("project", "The project whose boards are the backlog; repo in config.toml"),
    },
    "gitea": {
        "base_url": ("baseUrl", "Your Gitea or Forgejo server; gitea.com when empty"),
        "owner": ("owner", "The user or organisation that has the repository"),
        "repo": ("repo", "The repository whose issues are the backlog"),
    },
}
_COMMON = ("name", "provider_type", "token_env")
# Those of gh, glab and az. They are for the public service, and must go to no other.
_USUAL_VARIABLES = {
    "github": ("GH_TOKEN", "GITHUB_TOKEN"),
    "gitlab": ("GITLAB_TOKEN",),
    "azureDevOps": ("AZURE_DEVOPS_EXT_PAT",),
}


def in_own_terms(
    connection: BacklogConnection, settings: tuple[Setting, ...]
) -> tuple[Setting, ...]:
    """Only those that the host has a use for."""
    terms, shown = _TERMS[connection.provider_type], []
    for setting in settings:
        if term := terms.get(setting.path[0]):
            shown.append(replace(setting, name=term[0], help=term[1]))
        elif setting.path[0] in _COMMON:
            shown.append(setting)
    return tuple(shown)


def token_source(connection: BacklogConnection, secrets: SecretStore) -> str:
    """Such as "the variable GH_TOKEN", or nothing. It blocks."""
    if os.environ.get(connection.token_env, "").strip():
        return f"the variable {connection.token_env}"
    place = secrets.place_of(connection.name)
    return PLACE_NAMES[place] if place else ""


def is_locked(connection: BacklogConnection, secrets: SecretStore) -> bool:
    """Whether its token waits for the passphrase. It blocks."""
    is_encrypted = token_source(connection, secrets) == PLACE_NAMES["encrypted"]
    return is_encrypted and not secrets.is_unlocked()


def complete(draft: ConnectionDraft, settings: Settings, secrets: SecretStore) -> ConnectionDraft:
    """Suggest a name that no key has yet, and a variable that holds a token. It blocks."""
    label = BACKLOG_HOSTS[draft.provider_type].label
    names = numbered(label)
    free = (name for name in names if not (holder_of(settings, name) or secrets.place_of(name)))
    usual = () if draft.base_url else _USUAL_VARIABLES.get(draft.provider_type, ())
    variable = next((name for name in usual if os.environ.get(name, "").strip()), "")
    return replace(draft, name=next(free), token_env=variable)
