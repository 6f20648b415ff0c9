"""The values that describe settings and the set-up to a front end."""

from dataclasses import field
from typing import Literal

from bob_tui.core.wire import record

Path = tuple[str, ...]
PROFILES: Path = ("models",)
PROMPTS: Path = ("system_prompts",)
REVIEWERS: Path = ("control_agents", "profiles")

KeyPlace = Literal["keyring", "encrypted", "plain", "memory"]
SettingKind = Literal["text", "long text", "switch", "choice", "lines", "entries"]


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
