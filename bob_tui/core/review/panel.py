"""How the gate and a workspace review put a question to a reviewer."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, Protocol, TypeVar

from bob_tui.core.errors import BobError
from bob_tui.core.frozen import frozen
from bob_tui.core.settings.reviewers import Reviewer
from bob_tui.core.tools.base import Tool

T = TypeVar("T")


class UnreadableAnswer(BobError):
    """The message completes "The answer …"."""


class TooLarge(BobError):
    """The reviewer's window has turned out smaller than `room` said. Ask for that again."""


@frozen
class Question(Generic[T]):
    rules: str
    """They follow the reviewer's own prompt."""
    text: str
    read: Callable[[str, str], T]
    """Gets the answer and all that the reviewer saw, in a thread. Raises `UnreadableAnswer`."""
    form: str
    """The shape of the answer, for a reviewer that has to be asked again."""
    tools: Mapping[str, Tool[Any]]
    on_wait: Callable[[str], None] = lambda _: None
    """Told why a request is being tried again."""


class Panel(Protocol):
    def room(self, reviewer: Reviewer) -> int:
        """The UTF-8 bytes that a question's text may have. Raises if its profile is missing."""

    async def ask(self, reviewer: Reviewer, question: Question[T]) -> T:
        """Ask once more after an unreadable answer. Any failure is a `BobError`.

        The text always reaches the model whole.
        """
