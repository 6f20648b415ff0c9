"""Every setting, with its default, range and help. Users write the names in camelCase.

The settings screen is generated from these models, so each field needs a description.
"""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from bob_tui.core import key_spelling
from bob_tui.core.errors import UsageError
from bob_tui.core.settings.ui import ThemeName
from bob_tui.core.settings.values import (
    EMBEDDED_ENDPOINT,
    LONG_TEXT,
    NAMES_CONNECTION,
    NAMES_PROFILE,
    NAMES_PROMPT,
    NOT_SHOWN,
    REQUIRED_UNLESS_BUILT_IN,
    Endpoint,
    FolderName,
    HeaderText,
    Keys,
    OptionalEndpoint,
    ProxyUrl,
    Text,
    ToolName,
    VariableName,
    between,
)

ApiType = Literal["chatCompletions", "responses", "anthropic"]
AuthMethod = Literal["apiKey", "azureIdentity", "none"]
SearchProvider = Literal["duckduckgo", "brave", "jina", "searxng"]
BacklogType = Literal["github", "gitlab", "azureDevOps", "gitea"]

DEFAULT_PROMPT = "Default"
LEGACY_PROFILE = "Azure"
SMALL_WINDOW = 16_384


def setting(default: Any, description: str, **limits: Any) -> Any:
    field = Field(default=default, description=description, **limits)
    if "le" in limits:  # pydantic's own message would name only one end of the range
        field.metadata.insert(0, between(limits["ge"], limits["le"]))
    return field


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, defer_build=True)


class Profile(Section):
    name: Text = Field(description="What /model and --model call this profile")
    endpoint: Endpoint = Field(description="The URL that the provider's portal shows")
    model: Text = Field(description="The model's name; on Azure, the deployment's")
    auth_method: AuthMethod = setting("apiKey", "How BOB signs in; azureIdentity is Entra ID")
    api_key_env: VariableName = setting("", "An environment variable that holds the key")
    api_key_command: str = setting("", "A shell command that prints the key")
    azure_scope: str = setting("", "The scope of Entra ID tokens; chosen by the URL when empty")
    azure_tenant: str = setting("", "The Entra ID tenant, if not the credential's own")
    azure_credential: Literal["default", "cli", "deviceCode", "managedIdentity", "environment"] = (
        setting("default", "Where Entra ID tokens come from; deviceCode needs no browser here")
    )
    api_type: Literal["auto", ApiType] = setting("auto", "The protocol; auto goes by URL and model")
    compatibility_mode: Literal["standard", "loose", "glm"] = setting(
        "standard", "loose and glm put up with malformed answers, and run calls in bare JSON"
    )
    supports_tool_calling: bool = setting(True, "When off, tools are described in the prompt")
    coaching: Literal["auto", "on", "off"] = setting(
        "auto", "For small models: few tools, files up front; auto is on up to a 16k window"
    )
    max_tool_rounds: int = setting(100, "Rounds of tool calls in one turn, 1 to 200", ge=1, le=200)
    system_prompt: Annotated[str, LONG_TEXT, NAMES_PROMPT] = setting(
        "", "The name of a system prompt, or a prompt of this profile's own"
    )
    context_window: int | None = setting(
        None, "The model's window in tokens; discovered when empty", ge=1024
    )
    max_output_tokens: int | None = setting(None, "The longest answer, in tokens", ge=1)
    reasoning_effort: str = setting("", "How hard the model thinks, such as low, medium or high")
    headers: dict[HeaderText, HeaderText] = setting({}, "Extra HTTP headers; not for keys")
    input_price: float | None = setting(
        None, "USD a million input tokens; looked up when empty", ge=0, allow_inf_nan=False
    )
    output_price: float | None = setting(
        None, "USD a million output tokens; looked up when empty", ge=0, allow_inf_nan=False
    )
    first_token_timeout_seconds: float = setting(
        900, "How long the server may stay silent; 0 waits for ever", ge=0, allow_inf_nan=False
    )
    max_parallel_requests: int = setting(4, "Requests that all agents may have open at once", ge=1)

    @property
    def is_embedded(self) -> bool:
        return self.endpoint == EMBEDDED_ENDPOINT

    @property
    def is_lenient(self) -> bool:
        return self.compatibility_mode != "standard"

    def is_coached(self, window: int) -> bool:
        return self.coaching == "on" or (self.coaching == "auto" and window <= SMALL_WINDOW)


class SystemPrompt(Section):
    name: Text = Field(description="What /prompt calls it; a built-in's name replaces that one")
    prompt: Annotated[Text, LONG_TEXT] = Field(
        description="Who the model is and how it works; BOB adds the rules of the mode"
    )


class LegacyAzure(Section):
    """The single endpoint of the VS Code extension's first versions."""

    endpoint: OptionalEndpoint = setting("", f'Outdated: read as the profile "{LEGACY_PROFILE}"')
    api_key: str = setting("", "Outdated: that profile's key; a stored one comes first", repr=False)
    auth_method: AuthMethod = setting("apiKey", "Outdated: how that profile signs in")
    model: str = setting("", "Outdated: that profile's deployment; from the URL when empty")
    system_prompt: str = setting("", "Outdated: that profile's system prompt")


class TerminalSettings(Section):
    confirm_commands: bool = setting(True, "Ask before commands")
    shell: str = setting("", "Runs the model's commands; when empty, bash or else /bin/sh")
    allow_commands: list[Text] = setting([], "Leading words of commands that never ask")
    deny_commands: list[Text] = setting([], "Leading words of commands that are refused")


class WorkspaceSettings(Section):
    confirm_file_changes: bool = setting(True, "Ask before edits in the workspace")
    confirm_reads: bool = setting(False, "Ask before reads too")


class ToolSettings(Section):
    disabled_tools: list[ToolName] = setting([], "Tools to withhold from the model, by name")


class SessionSettings(Section):
    enabled: bool = setting(True, "Save chats; counts from the next chat on")
    max_age_days: int = setting(30, "Delete chats unused for this many days; 0 keeps them", ge=0)
    detach_on_hangup: Literal["ssh", "always", "never"] = setting(
        "ssh", "When work goes on in the background after the terminal is lost"
    )


class ContextSettings(Section):
    auto_summarize_threshold: float = setting(
        0.7, "The share of the window at which older turns are summarised; 0 is off", ge=0, le=1
    )
    prune_tool_results: bool = setting(True, "Shorten old tool results as the window fills")
    prune_keep_recent_pairs: int = setting(3, "The most recent tool rounds to leave whole", ge=0)
    prune_max_chars_per_result: int = setting(
        4000, "The most characters that stay of an old result", ge=0
    )


class AgentSettings(Section):
    timeout_seconds: float = setting(
        300, "Stop a turn after this long without progress; 0 never does", ge=0, allow_inf_nan=False
    )
    max_todo_continuations: int = setting(3, "How often a turn goes on for open todos", ge=0)


class SubAgentSettings(Section):
    enabled: bool = setting(True, "Let the model hand tasks to sub-agents")
    max_concurrent: int = setting(3, "How many work at once, 1 to 5", ge=1, le=5)
    max_depth: int = setting(2, "How deep they nest; at 1 they start none themselves", ge=1)
    timeout_seconds: float = setting(
        120, "Stop one after this long without progress; 0 never does", ge=0, allow_inf_nan=False
    )
    tools: list[ToolName] = setting(
        ["read"], "The tools or groups that one gets unless the model names others"
    )
    model: Annotated[str, NAMES_PROFILE] = setting("", "Their profile; the chat's when empty")


class MemorySettings(Section):
    enabled: bool = setting(True, "Keep notes on the project in its memory folder")
    folder_name: FolderName = setting(".bob", "The folder for memory, tasks and plans")
    auto_inject: bool = setting(True, "Put the memory in the prompt when a chat starts")
    max_chars_per_file: int = setting(8000, "The most characters of one file in the prompt", ge=0)
    max_total_chars: int = setting(24000, "The most characters of all files in the prompt", ge=0)
    daily_logs: bool = setting(True, "Keep a log for each day")
    daily_log_retention_days: int = setting(
        30, "Delete logs older than this many days; 0 keeps them", ge=0
    )
    gitignore: bool = setting(True, "Add the memory to .gitignore at the first write")
    confirm_writes: bool = setting(False, "Ask before the model writes to the memory")


class ReviewerProfile(Section):
    name: Text = Field(description="Shown on its verdicts; a built-in's name changes that one")
    system_prompt: Annotated[str, LONG_TEXT, REQUIRED_UNLESS_BUILT_IN] = setting(
        "", "What it looks for; BOB adds the rules and the form of the answer"
    )
    model_profile_name: Annotated[str, NAMES_PROFILE] = setting(
        "", "Its model profile; the chat's when empty"
    )
    enabled: bool = setting(True, "Take part in the gate and in reviews")
    is_built_in: Annotated[bool, NOT_SHOWN] = setting(
        False, "Warn if the name is not a built-in reviewer's; the VS Code extension writes it"
    )


class ReviewSettings(Section):
    enabled: bool = setting(False, "The gate: reviewers check each change before it lands")
    max_retries: int = setting(
        3, "How often the agent may try a rejected file again, 0 to 10", ge=0, le=10
    )
    auto_fix: bool = setting(True, "Send a rejection back to the agent without asking")
    profiles: list[ReviewerProfile] = setting(
        [], "Your own reviewers, and changes to the built-in ones; six can be on"
    )


class WebSettings(Section):
    enabled: bool = setting(False, "Let the model search the web and fetch pages")
    provider: SearchProvider = setting("duckduckgo", "Who answers searches")
    api_key: Annotated[str, NOT_SHOWN] = setting(
        "", "Brave's or Jina's key; when empty, the stored key named after the provider", repr=False
    )
    searxng_url: OptionalEndpoint = setting("", "The address of your SearXNG")
    fetch_max_chars: int = setting(16000, "The most characters of a page that the model gets", ge=1)


class BacklogConnection(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: Text = Field(description="What the tools and the stored token call this connection")
    provider_type: BacklogType = Field(description="The kind of host")
    base_url: OptionalEndpoint = setting("", "Your own server; the public service when empty")
    owner: str = setting("", "The user or group; on Azure DevOps, the organisation")
    repo: str = setting("", "The repository; on Azure DevOps, the project")
    project_id: str = setting("", "GitLab's number or path of the project, in place of those two")
    token_env: VariableName = setting("", "An environment variable that holds the token")


class PlanningSettings(Section):
    connections: list[BacklogConnection] = setting(
        [], "Backlogs on GitHub, GitLab, Azure DevOps or Gitea"
    )
    active_connection: Annotated[str, NAMES_CONNECTION] = setting(
        "", "The backlog in use; needed only with several"
    )


class McpSettings(Section):
    allowed_commands: list[Text] = setting(
        [], "Leading words of further commands that clients of bob mcp serve may run"
    )
    allow_all_paths: bool = setting(
        False, "Let clients of bob mcp serve reach beyond the workspace"
    )
    allow_all_commands: bool = setting(False, "Let clients of bob mcp serve run any command")


class ProxySettings(Section):
    url: ProxyUrl = setting("", "The proxy for all traffic; when empty, the usual variables")
    auto_fallback: bool = setting(False, "Connect directly while the proxy cannot be reached")
    recheck_interval_minutes: float = setting(
        5, "How often a bypassed proxy is tried again", gt=0, allow_inf_nan=False
    )
    check_timeout_ms: int = setting(3000, "How long the check of the proxy waits for it", ge=1)


class SetupSettings(Section):
    local_servers: list[Endpoint] = setting(
        [f"http://localhost:{port}" for port in (11434, 1234, 8080, 8000)],
        "Where the set-up looks for model servers",
    )


class UiSettings(Section):
    theme: ThemeName = setting(
        "auto", "auto follows the terminal's background; terminal uses its own colours"
    )
    mouse: bool = setting(True, "Click and scroll in BOB; when off, the terminal selects text")
    bell: bool = setting(True, "Ring when BOB is done or waits for you")
    keys: dict[Text, Keys] = setting({}, "Other keys for commands, as in help: f9, ctrl+g")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="BOB_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        frozen=True,
        str_strip_whitespace=True,
    )

    active_model: Annotated[str, NAMES_PROFILE] = setting(
        "", "The profile that new chats use; the first when empty"
    )
    active_system_prompt: Annotated[str, NAMES_PROMPT] = setting(
        DEFAULT_PROMPT, "The system prompt that new chats use"
    )
    models: list[Profile] = setting([], "Model profiles: where each model is, and how BOB signs in")
    system_prompts: list[SystemPrompt] = setting(
        [], "Your own system prompts, and changes to the built-in ones"
    )
    azure: Annotated[LegacyAzure, NOT_SHOWN] = Field(default_factory=LegacyAzure)
    terminal: TerminalSettings = Field(default_factory=TerminalSettings)
    workspace: WorkspaceSettings = Field(default_factory=WorkspaceSettings)
    tools: ToolSettings = Field(default_factory=ToolSettings)
    sessions: SessionSettings = Field(default_factory=SessionSettings)
    context_window: ContextSettings = Field(default_factory=ContextSettings)
    agent: AgentSettings = Field(default_factory=AgentSettings)
    sub_agent: SubAgentSettings = Field(default_factory=SubAgentSettings)
    memory: MemorySettings = Field(default_factory=MemorySettings)
    control_agents: ReviewSettings = Field(default_factory=ReviewSettings)
    web_search: WebSettings = Field(default_factory=WebSettings)
    planning: PlanningSettings = Field(default_factory=PlanningSettings)
    mcp: McpSettings = Field(default_factory=McpSettings)
    proxy: ProxySettings = Field(default_factory=ProxySettings)
    setup: SetupSettings = Field(default_factory=SetupSettings)
    ui: UiSettings = Field(default_factory=UiSettings)

    @classmethod
    def settings_customise_sources(cls, *_: Any, **sources: Any) -> tuple[Any, ...]:
        # The loader merges the sources itself, after it has evened out their spellings.
        return (sources["init_settings"],)

    def find_profile(self, name: str) -> Profile | None:
        """A pasted name may have other spaces, or its accents as characters of their own."""
        words, exact = key_spelling.fold(name).split(), name.strip().casefold()
        alike = [p for p in self.models if key_spelling.fold(p.name).split() == words]
        return min(alike, key=lambda profile: profile.name.casefold() != exact, default=None)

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
