"""The values that describe settings and the set-up to a front end."""

from dataclasses import field
from typing import Literal

from bob_tui.core.wire import record

Path = tuple[str, ...]
PROFILES: Path = ("models",)
PROMPTS: Path = ("system_prompts",)
REVIEWERS: Path = ("control_agents", "profiles")
CONNECTIONS: Path = ("planning", "connections")
ACTIVE_CONNECTION: Path = ("planning", "active_connection")
SEARCH_KEY: Path = ("web_search", "api_key")

KeyPlace = Literal["keyring", "encrypted", "plain", "memory"]
SettingKind = Literal["text", "long text", "switch", "choice", "lines", "entries", "key"]


@record
class Owner:
    """One entry of a list of tables, such as a profile. With no path, the settings as a whole."""

    path: Path = ()
    name: str = ""


@record
class Setting:
    path: Path
    name: str
    help: str
    kind: SettingKind
    value: str
    """As it is typed: a list or a table has one item a line."""
    choices: tuple[str, ...] = ()
    is_required: bool = False
    is_default: bool = True
    variable: str = ""
    """The environment variable that overrides the file."""


@record
class ListEntry:
    name: str
    detail: str = ""
    is_default: bool = False
    is_built_in: bool = False
    is_changed: bool = False
    is_off: bool = False
    key_source: str = ""
    """Where a connection's token is, if it has one."""


@record
class Draft:
    """A profile that is being set up. The fields up to `key` are those of the settings."""

    name: str = ""
    endpoint: str = ""
    model: str = ""
    auth_method: str = "apiKey"
    api_key_env: str = ""
    azure_credential: str = "default"
    azure_tenant: str = ""
    compatibility_mode: str = "standard"
    context_window: int | None = None
    key: str = field(default="", repr=False)
    is_azure: bool = False
    is_local: bool = False


@record
class Offer:
    label: str
    detail: str
    kind: Literal["found", "preset", "address", "embedded"]
    """An "address" still needs its URL typed or confirmed."""
    draft: Draft = Draft()


@record
class Trial:
    protocol: str
    seconds: float
    tool_calls: Literal["native", "text", "none"]
    window: int
    window_is_known: bool


@record
class KeyPlaces:
    keyring_problem: str
    has_passphrase: bool
    is_unlocked: bool


@record
class ConnectionDraft:
    """A backlog connection that is being set up. Its fields are those of the settings."""

    name: str = ""
    provider_type: str = ""
    base_url: str = ""
    owner: str = ""
    repo: str = ""
    token_env: str = ""


@record
class Remote:
    name: str
    url: str
    """Of its web page."""
    provider_type: str
    is_certain: bool
    """On a server of one's own, the kind of host and that page are guesses."""


@record
class BacklogHost:
    label: str
    unit: str
    """What has a backlog there."""
    example: str
    token_help: str


BACKLOG_HOSTS = {
    "github": BacklogHost(
        "GitHub",
        "repository",
        "https://github.com/OWNER/REPO",
        "A fine-grained token that may read and write Issues, or a classic one with scope repo.",
    ),
    "gitlab": BacklogHost(
        "GitLab",
        "project",
        "https://gitlab.com/GROUP/PROJECT",
        "A personal or project access token with the scope api.",
    ),
    "azureDevOps": BacklogHost(
        "Azure DevOps",
        "project",
        "https://dev.azure.com/ORGANISATION/PROJECT",
        "A personal access token with the scope Work Items (Read & write).",
    ),
    "gitea": BacklogHost(
        "Gitea",
        "repository",
        "https://git.example.org/OWNER/REPO",
        "An access token with the scopes write:issue and read:repository.",
    ),
}
