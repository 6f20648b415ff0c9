"""What a server has taught BOB about itself by refusing requests. It lasts for the run."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from bob_tui.core.history import AssistantMessage, Message
from bob_tui.core.providers.addresses import Address
from bob_tui.core.providers.faults import Fault
from bob_tui.core.settings.model import ApiType, Profile

ANTHROPIC_OUTPUT_TOKENS = 32_000  # the protocol demands a limit
_LEAST_OUTPUT_TOKENS = 256

_WANTS_RESPONSES = re.compile(
    r"only supported in v1/responses|not a chat model|operationnotsupported"
    r"|function tools with reasoning_effort are not supported"
    r"|chatcompletion operation does not work"
)
_HAS_NO_TOOLS = re.compile(
    r"does not support tools|--enable-auto-tool-choice|tools param requires --jinja"
    r"|no endpoints found that support tool use"
)
_STALE_REPLAY = re.compile(
    r"bound to a different conversation|are not persisted|invalid .signature. in .thinking"
    r"|invalid_encrypted_content|without its required"
)
_OUTPUT_TOO_LARGE = re.compile(
    r"max_(completion_|output_)?tokens.{0,80}(too large|maximum allowed|less than or|valid range)"
)
# Each habit is taken up once the server's complaint matches. The first new match wins.
_HABITS = {
    "max_completion_tokens": r"use .max_completion_tokens. instead",
    "max_tokens": r"(?s)^(?=.*(extra|unrecognized|unknown)).*max_completion_tokens",
    "reasoning placeholder": r"(?s)^(?=.*(missing|must be passed)).*reasoning_content",
    "signature placeholder": r"thought_signature",
    "short ids": r"tool.call.id.*(length of 9|must be a-z)",
    "no reasoning_content": r"reasoning_content",
    "no stream_options": r"stream_options|include_usage",
    "no prompt_cache_key": r"prompt_cache_key",
    "no cache_control": r"cache_control",
    "no include": r"(param|loc)=include\b|encrypted content is not supported",
    "no summary": r"reasoning\.summary|reasoning summaries|thinking\S*\.display",
    "thinking budget": r"adaptive|output_config|support the effort",
    "no effort": r"(reasoning|output_config)[_.]effort|does not support thinking",
}


@dataclass
class Quirks:
    apis: list[ApiType]
    """The first is in use."""
    may_switch: bool
    native_tools: bool
    output_limit: int | None
    habits: set[str] = field(default_factory=set)
    stale_replays: set[str] = field(default_factory=set)
    lessons: int = 0
    """How often it has changed."""

    @classmethod
    def assume(cls, profile: Profile, address: Address) -> "Quirks":
        apis, may_switch = address.apis_to_try(profile), profile.api_type == "auto"
        quirks = cls(apis, may_switch, profile.supports_tool_calling, profile.max_output_tokens)
        if address.is_openai:
            quirks.habits.add("max_completion_tokens")
        if not (address.is_openai or address.is_azure):
            quirks.habits.add("no prompt_cache_key")
        if address.host.endswith("mistral.ai"):
            quirks.habits |= {"short ids", "no stream_options"}
        return quirks

    @property
    def api(self) -> ApiType:
        return self.apis[0]

    @property
    def output_tokens(self) -> int | None:
        return self.output_limit or (ANTHROPIC_OUTPUT_TOKENS if self.api == "anthropic" else None)

    def learn(self, fault: Fault, messages: Iterable[Message]) -> bool:
        """Whether the next request will differ in a way that may help."""
        has_learnt = self._adapt(fault, messages)
        self.lessons += has_learnt
        return has_learnt

    def forget_api(self, profile: Profile, address: Address) -> None:
        self.apis, self.may_switch = address.apis_to_try(profile), profile.api_type == "auto"

    def _adapt(self, fault: Fault, messages: Iterable[Message]) -> bool:
        text = fault.complaint.text
        if fault.kind not in ("refused", "missing", "overflow", "passing"):
            return False
        if self.native_tools and _HAS_NO_TOOLS.search(text):
            self.native_tools = False
            return True
        if fault.kind == "passing":
            return False
        if _OUTPUT_TOO_LARGE.search(text):
            return self._lower_output_limit(text)
        if _STALE_REPLAY.search(text):
            replays = {m.replay for m in messages if isinstance(m, AssistantMessage) and m.replay}
            is_news = not replays <= self.stale_replays
            self.stale_replays |= replays
            return is_news
        return fault.kind != "overflow" and (self._switch_api(fault) or self._take_up_habit(text))

    def _switch_api(self, fault: Fault) -> bool:
        says_so = _WANTS_RESPONSES.search(fault.complaint.text)
        if says_so and self.may_switch and self.api == "chatCompletions":
            self.apis, self.may_switch = ["responses"], False
            return True
        if len(self.apis) > 1 and (says_so or fault.kind == "missing"):
            del self.apis[0]
            return True
        return False

    def _take_up_habit(self, text: str) -> bool:
        for habit, sign in _HABITS.items():
            if habit not in self.habits and re.search(sign, text[:4000]):
                self.habits.add(habit)
                return True
        return False

    def _lower_output_limit(self, text: str) -> bool:
        if not (sent := self.output_tokens):
            return False
        named = re.search(r"(?:\d > |at most |equal to `?|\[1, )(\d{1,9})", text)
        lower = int(named[1]) if named and int(named[1]) < sent else sent // 2
        if lower >= _LEAST_OUTPUT_TOKENS:
            self.output_limit = lower
        return lower >= _LEAST_OUTPUT_TOKENS
