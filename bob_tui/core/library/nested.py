"""Gives an agent a subfolder's instructions with the result of a call that touches it.

What it has been given is read from its history. So it gets them again once a summary, pruning,
/clear or /undo has taken them away, and not after a resume.
"""

from collections.abc import Callable, Sequence

from bob_tui.core.history import AssistantMessage, Message
from bob_tui.core.library.prompt import NESTED, Part, framed, room_in
from bob_tui.core.library.shelf import Instructions

MARK = "[From BOB, not part of the result: "


class Briefing:
    def __init__(self, history: Callable[[], Sequence[Message]]) -> None:
        """`history` gives the messages as the model gets them."""
        self._history = history
        self._round: Message | None = None
        self._on_their_way: set[str] = set()

    def news(self, files: Sequence[Instructions], window: int) -> dict[str, Part]:
        """By file, the outermost first. What does not fit comes with a later call."""
        history, room = self._history(), room_in(window, NESTED)
        answer = next((m for m in reversed(history) if isinstance(m, AssistantMessage)), None)
        if answer is not self._round:
            self._round, self._on_their_way = answer, set()
        given = [message.text for message in history if not isinstance(message, AssistantMessage)]
        found: dict[str, Part] = {}
        for file in reversed(files):
            part = framed(file, room)
            if file.source in self._on_their_way or any(part.text in text for text in given):
                continue
            if sum(len(other.text) for other in found.values()) >= room:
                break
            folder = file.source.rpartition("/")[0]
            introduction = f"{MARK}follow these instructions for files in {folder}/.]"
            found[file.source] = Part(f"{introduction}\n{part.text}", part.cuts)
        self._on_their_way.update(found)
        return dict(reversed(found.items()))
