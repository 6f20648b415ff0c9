"""Every setting, with its default and range. Users write the names in camelCase."""

import ipaddress
import re
from contextlib import suppress
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from bob_tui.core.errors import UsageError
from bob_tui.core.limits import ASSUMED_CONTEXT_WINDOW


def is_loopback(url: str) -> bool:
    """Whether the host is written as loopback. No name is looked up."""
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def _http_url(text: str) -> str:
    with suppress(ValueError):  # raised for a bad port or address
        if "://" not in text:
            text = ("http://" if is_loopback(f"//{text}") else "https://") + text
        url = urlsplit(text)
        if url.scheme in ("http", "https") and url.hostname and url.port != 0 and " " not in text:
            return text
    raise ValueError("should be a URL such as http://localhost:11434/v1")


def _between(least: int, most: int) -> AfterValidator:
    def check(number: int) -> int:
        if not least <= number <= most:
            raise ValueError(f"should be from {least} to {most}")
        return number

    return AfterValidator(check)


def _variable_name(text: str) -> str:
    name = text.removeprefix("$")
    if name and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("should be the name of an environment variable, not the key itself")
    return name


def _header_text(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        raise ValueError("should hold only printable ASCII")
    return text


Text = Annotated[str, Field(min_length=1)]
HeaderText = Annotated[str, AfterValidator(_header_text)]
Price = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, defer_build=True)


class Profile(Section):
    name: Text
    endpoint: Annotated[Text, AfterValidator(_http_url)]
    model: Text
    auth_method: Literal["apiKey", "none"] = "apiKey"
    api_key_env: Annotated[str, AfterValidator(_variable_name)] = ""
    api_type: Literal["auto", "chatCompletions"] = "auto"
    max_tool_rounds: Annotated[int, _between(1, 200)] = 100
    context_window: int | None = Field(default=None, ge=1024)
    max_output_tokens: int | None = Field(default=None, ge=1)
    reasoning_effort: str = ""
    headers: dict[HeaderText, HeaderText] = {}
    input_price: Price | None = None
    output_price: Price | None = None
    first_token_timeout_seconds: float = Field(default=900, ge=0, allow_inf_nan=False)

    @property
    def window(self) -> int:
        return self.context_window or ASSUMED_CONTEXT_WINDOW

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        if self.input_price is None or self.output_price is None:
            return None
        return (input_tokens * self.input_price + output_tokens * self.output_price) / 1e6


class TerminalSettings(Section):
    confirm_commands: bool = True
    shell: str = ""
    allow_commands: list[Text] = []
    deny_commands: list[Text] = []


class WorkspaceSettings(Section):
    confirm_file_changes: bool = True
    confirm_reads: bool = False


class ToolSettings(Section):
    disabled_tools: list[Annotated[Text, AfterValidator(str.lower)]] = []


class SessionSettings(Section):
    enabled: bool = True


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="BOB_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        frozen=True,
        str_strip_whitespace=True,
    )

    active_model: str = ""
    models: list[Profile] = []
    terminal: TerminalSettings = Field(default_factory=TerminalSettings)
    workspace: WorkspaceSettings = Field(default_factory=WorkspaceSettings)
    tools: ToolSettings = Field(default_factory=ToolSettings)
    sessions: SessionSettings = Field(default_factory=SessionSettings)

    @classmethod
    def settings_customise_sources(cls, *_: Any, **sources: Any) -> tuple[Any, ...]:
        # The loader merges the sources itself, after it has evened out their spellings.
        return (sources["init_settings"],)

    def find_profile(self, name: str) -> Profile | None:
        wanted = name.strip().casefold()
        return next((p for p in self.models if p.name.casefold() == wanted), None)

    def profile(self, name: str = "") -> Profile | None:
        """The named profile, else the active one. None only when there are no profiles."""
        name = name or self.active_model
        if not name or not self.models:
            return next(iter(self.models), None)
        if found := self.find_profile(name):
            return found
        names = ", ".join(profile.name for profile in self.models)
        raise UsageError(
            f'No model profile is named "{name}"; set --model or activeModel to one of: {names}.'
        )
