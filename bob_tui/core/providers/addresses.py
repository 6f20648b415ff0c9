"""From the URL that a portal shows to where requests go, and how the key travels."""

import re
from urllib.parse import urlsplit

from bob_tui.core.frozen import frozen
from bob_tui.core.settings.model import ApiType, Profile

FOUNDRY_SCOPE = "https://ai.azure.com/.default"
COGNITIVE_SCOPE = "https://cognitiveservices.azure.com/.default"
SERVERLESS_SCOPE = "https://ml.azure.com/.default"  # the default of azure-ai-inference
BEARER = "Authorization"

_OPERATIONS: dict[ApiType, str] = {
    "chatCompletions": "/chat/completions",
    "responses": "/responses",
    "anthropic": "/messages",
}
_USUAL_PATHS = {
    "api.groq.com": "/openai/v1",
    "openrouter.ai": "/api/v1",
    "api.deepseek.com": "",
    "api.z.ai": "/api/paas/v4",
    "open.bigmodel.cn": "/api/paas/v4",
    "generativelanguage.googleapis.com": "/v1beta/openai",
}
_CLOUD_HOSTS = {*_USUAL_PATHS, "api.openai.com", "api.anthropic.com", "api.mistral.ai"}
_AZURE_RESOURCE = re.compile(
    r"\.((openai|services\.ai|cognitiveservices)\.azure\.(com|us|cn)|cognitive\.microsoft\.com)$"
)
_AZURE_SERVERLESS = re.compile(r"\.(models|inference)\.ai\.azure\.com$")
_RESPONSES_ONLY = re.compile(r"codex|^(o\d|gpt-\d).*-pro\b|-deep-research", re.IGNORECASE)
_REASONING_MODEL = re.compile(r"o\d|gpt-[5-9]", re.IGNORECASE)
_FIRST_RESPONSES_VERSION = "2025-03"


@frozen
class Target:
    base: str
    operation: str
    query: str
    key_headers: tuple[str, ...] = (BEARER,)
    scope: str = FOUNDRY_SCOPE

    @property
    def url(self) -> str:
        return self.beside(self.operation)

    def beside(self, path: str) -> str:
        joint = "&" if "?" in path else "?"
        return f"{self.base}{path}{joint}{self.query}" if self.query else self.base + path


class Address:
    def __init__(self, endpoint: str) -> None:
        url = urlsplit(endpoint)
        self.host = url.hostname or ""
        self._server = f"{url.scheme}://{url.netloc}"
        pairs = [pair for pair in url.query.split("&") if pair]
        self._version = next((p[12:] for p in pairs if p.startswith("api-version=")), "")
        self._query = [pair for pair in pairs if not pair.startswith("api-version=")]
        self._path = url.path.rstrip("/")
        self._pasted_api: ApiType | None = None
        for api, operation in _OPERATIONS.items():
            if self._path.endswith(operation):
                self._path, self._pasted_api = self._path.removesuffix(operation), api
        self._is_whole = self._pasted_api is not None
        if self._path.endswith(("/anthropic", "/anthropic/v1")) or self.is_anthropic:
            self._pasted_api = self._pasted_api or "anthropic"
        self._is_resource = bool(_AZURE_RESOURCE.search(self.host))

    @property
    def is_openai(self) -> bool:
        return self.host == "api.openai.com" or self.host.endswith(".api.openai.com")

    @property
    def is_anthropic(self) -> bool:
        return self.host == "api.anthropic.com"

    @property
    def is_azure(self) -> bool:
        """Gateways in front of Azure have their own host, and are known by the path."""
        by_path = re.search(r"/openai/deployments/|/api/projects/", self._path)
        return self._is_resource or bool(by_path or _AZURE_SERVERLESS.search(self.host))

    @property
    def is_cloud(self) -> bool:
        return self.host in _CLOUD_HOSTS or self.is_openai or self.is_azure

    @property
    def deployment(self) -> str:
        found = re.search(r"/openai/deployments/([^/]+)", self._path)
        return found[1] if found else ""

    def model_in_body(self, profile: Profile, api: ApiType) -> str:
        """Responses has no place in its URL for the deployment."""
        return (api == "responses" and self.deployment) or profile.model

    def apis_to_try(self, profile: Profile) -> list[ApiType]:
        """A model's name only suggests a protocol, so Chat Completions comes after it."""
        if profile.api_type != "auto":
            return [profile.api_type]
        if self._pasted_api:
            return [self._pasted_api]
        if self._is_resource and profile.model.lower().startswith("claude"):
            return ["anthropic", "chatCompletions"]
        prefers_responses = self.is_openai or (self.is_azure and is_reasoning_model(profile.model))
        if prefers_responses or _RESPONSES_ONLY.search(profile.model):
            return ["responses", "chatCompletions"]
        return ["chatCompletions"]

    def target(self, api: ApiType) -> Target:
        path = self._path
        if api == "anthropic":
            return self._anthropic_target()
        if project := re.match(r".*/api/projects/[^/]+", path):
            return self._at(f"{project[0]}/openai/v1", api, self._undated_version)
        before_openai = path.partition("/openai")[0]
        if api == "responses" and (self.deployment or self._is_dated_responses):
            is_new = self._version >= _FIRST_RESPONSES_VERSION
            version = self._version if is_new else "2025-04-01-preview"
            return self._at(f"{before_openai}/openai", api, version, "api-key", COGNITIVE_SCOPE)
        if self.deployment:
            return self._at(path, api, self._version or "2024-10-21", "api-key", COGNITIVE_SCOPE)
        if self._is_resource and path == "/models" and api == "chatCompletions":
            version = self._version or "2024-05-01-preview"
            return self._at(path, api, version, "api-key", COGNITIVE_SCOPE)
        if self._is_resource:
            return self._at("/openai/v1", api, self._undated_version, "api-key")
        if _AZURE_SERVERLESS.search(self.host):
            return self._at("/v1", api, "", scope=SERVERLESS_SCOPE)
        return self._at(self._plain_path, api, self._version)

    def _anthropic_target(self) -> Target:
        if self._is_resource:
            return self._at("/anthropic/v1", "anthropic", "", "x-api-key api-key")
        path = re.sub(r"/anthropic$", "/anthropic/v1", self._plain_path)
        # Servers that imitate Anthropic differ in which header they read.
        headers = "x-api-key" if self.is_anthropic else f"x-api-key api-key {BEARER}"
        return self._at(path, "anthropic", self._version, headers)

    @property
    def _is_dated_responses(self) -> bool:
        return self._pasted_api == "responses" and self._path.endswith("/openai")

    @property
    def _undated_version(self) -> str:
        """Azure's v1 paths refuse the dated versions that its portal still shows."""
        return "" if self._version[:1].isdigit() else self._version

    @property
    def _plain_path(self) -> str:
        if self._is_whole:  # some gateways have no /v1
            return self._path
        path = re.sub(r"(?<=/v1)/models$|^/api/(chat|generate|tags)$", "", self._path)
        return path or _USUAL_PATHS.get(self.host, "/v1")

    def _at(
        self,
        path: str,
        api: ApiType,
        version: str,
        key_headers: str = BEARER,
        scope: str = FOUNDRY_SCOPE,
    ) -> Target:
        query = "&".join([*self._query, f"api-version={version}"] if version else self._query)
        headers = tuple(key_headers.split())
        return Target(self._server + path, _OPERATIONS[api], query, headers, scope)


def is_reasoning_model(name: str) -> bool:
    return bool(_REASONING_MODEL.match(name))
