"""How each agent is set up in a throwaway home, and started on a prompt."""

import json
import sys
from dataclasses import dataclass

import tomlkit

from bob_tui.core.settings.model import Profile

KEY_VARIABLE = "EVAL_API_KEY"
_PI_APIS = {"responses": "openai-responses", "anthropic": "anthropic-messages"}


@dataclass(frozen=True)
class Contender:
    command: list[str]
    """The prompt follows it."""
    files: dict[str, str]
    """By their paths in the home."""
    env: dict[str, str]
    round_mark: str = ""
    """Starts a line of output after each round, where the agent cannot limit its own."""


def bob(profile: Profile, rounds: int, program: str | None) -> Contender:
    values = profile.model_dump(exclude_defaults=True)
    start = [program] if program else [sys.executable, "-P", "-m", "bob_tui"]
    options = ["--trust", "--auto-approve", "--format", "stream-json", "--max-turns", str(rounds)]
    config = {".config/bob-tui/config.toml": tomlkit.dumps({"models": [values]})}
    return Contender([*start, "run", *options], config, {"BOB_HOME": "~/.config/bob-tui"})


def pi(profile: Profile, program: str | None) -> Contender:
    limits = {"contextWindow": profile.context_window, "maxTokens": profile.max_output_tokens}
    provider = {
        "baseUrl": profile.endpoint,
        "api": _PI_APIS.get(profile.api_type, "openai-completions"),
        "apiKey": KEY_VARIABLE,
        "compat": {"maxTokensField": "max_tokens"},
        "models": [{"id": profile.model, **{name: n for name, n in limits.items() if n}}],
    }
    # By default pi keeps 16,384 tokens free, so it would summarise a small window after each turn.
    settings = {
        "defaultProvider": "eval",
        "defaultModel": profile.model,
        "compaction": {"enabled": False},
    }
    files = {
        ".pi/agent/settings.json": json.dumps(settings),
        ".pi/agent/models.json": json.dumps({"providers": {"eval": provider}}),
    }
    env = {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}
    command = [program or "pi", "--mode", "json", "-p"]
    return Contender(command, files, env, round_mark='{"type":"turn_end"')
