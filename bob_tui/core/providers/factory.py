"""Picks the provider for a profile."""

from bob_tui.core.providers.base import Provider
from bob_tui.core.settings.model import Profile


def create_provider(profile: Profile) -> Provider:
    """Slow the first time, because it loads httpx. Call it from a thread."""
    from bob_tui.core.providers.chat_completions import ChatCompletions

    return ChatCompletions(profile)
