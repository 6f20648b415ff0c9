"""Prices and windows by a model's name, from the tables that genai-prices ships."""

import re
from collections.abc import Callable
from contextlib import suppress

from bob_tui.core.frozen import frozen
from bob_tui.core.providers.addresses import Address
from bob_tui.core.settings.model import Profile
from bob_tui.core.state import Usage

# No one runs these on their own machine, so behind any gateway they cost what their maker asks.
_HOSTED_ONLY = re.compile(r"(^|/)(gpt-\d|o\d|claude|gemini|grok|deepseek-(chat|reasoner))", re.I)
# Loading the tables takes a fifth of a second, which other local models are spared.
_LISTED_FAMILIES = re.compile(r"gpt|o\d|claude|gem|grok|deepseek|stral|glm|kimi|llama", re.I)

Pricing = Callable[[Usage], float]


@frozen
class Listing:
    window: int | None = None
    pricing: Pricing | None = None


def own_pricing(profile: Profile) -> Pricing | None:
    per_input, per_output = profile.input_price, profile.output_price
    if per_input is None or per_output is None:
        return None
    return lambda usage: (usage.input_tokens * per_input + usage.output_tokens * per_output) / 1e6


def look_up(model: str, endpoint: str) -> Listing:
    """Slow the first time, so call it from a thread."""
    address = Address(endpoint)
    if not (address.is_cloud or endpoint.startswith("https") or _LISTED_FAMILIES.search(model)):
        return Listing()
    with suppress(LookupError):
        return _listing(model, address.target("chatCompletions").base)
    with suppress(LookupError):
        makers = _listing(model.rpartition("/")[2], None)
        return makers if address.is_cloud or _HOSTED_ONLY.search(model) else Listing(makers.window)
    return Listing()


def _listing(model: str, url: str | None) -> Listing:
    import genai_prices

    def calculate(usage: Usage) -> genai_prices.types.PriceCalculation:
        cached = usage.cache_read_tokens + usage.cache_write_tokens
        counts = genai_prices.Usage(
            input_tokens=max(usage.input_tokens, cached),
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cache_read_tokens,
            cache_write_tokens=usage.cache_write_tokens,
        )
        return genai_prices.calc_price(counts, model, provider_api_url=url)

    window = calculate(Usage()).model.context_window
    return Listing(window, lambda usage: float(calculate(usage).total_price))
