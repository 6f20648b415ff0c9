"""Earlier prompts: Up and Down walk through them, and a search finds one."""

from collections.abc import Callable

from bob_tui.core.bus import Client
from bob_tui.core.draft_queries import RecallPrompts, RememberPrompt
from bob_tui.core.errors import BobError
from bob_tui.screens.writing.background import Background
from bob_tui.widgets.composer import Composer
from bob_tui.widgets.editor import Input, key_of
from bob_tui.widgets.picker import Suggestion

_SHOWN_CHARS = 300
_LEAD_CHARS = 30


class Recalling:
    def __init__(
        self,
        client: Client,
        composer: Composer,
        background: Background,
        flash: Callable[[str], None],
    ) -> None:
        self._client = client
        self._composer = composer
        self._background = background
        self._flash = flash
        self._own: list[str] = []
        """This run's, which are at hand even where none is stored."""
        self._walk: list[str] = []
        """The user's draft, and then the prompts from the newest on, each as it was left."""
        self._place = 0
        self._searched: dict[str, str] = {}

    @property
    def is_walking(self) -> bool:
        return self._place > 0

    @property
    def is_searching(self) -> bool:
        return bool(self._searched)

    @property
    def unsent(self) -> str:
        """The user's own draft, wherever a walk or a search has put it."""
        return self._composer.editor.unfold(
            self._walk[0] if self.is_walking else self._composer.own_text
        )

    def remember(self, text: str) -> None:
        if text.strip():
            self._own.append(text)
            self._background.start(self._client.query(RememberPrompt(text)))

    def end_walk(self) -> str:
        """Return the draft that the walk has put aside."""
        draft = self._walk[0] if self.is_walking else ""
        self._walk, self._place = [], 0
        return draft

    async def step(self, places: int) -> None:
        if not self._walk:
            self._walk = ["", *await self._newest_first()]
        if 0 <= self._place + places < len(self._walk):
            self._go_to(self._place + places)

    async def begin_search(self, letters: str) -> None:
        if not (prompts := await self._newest_first()):
            raise BobError("There are no earlier prompts in this folder yet.")
        self._searched = {prompt: prompt.lower() for prompt in prompts}
        self._composer.lend(letters, "Search earlier prompts", placeholder="Any of their words")
        self._list_matches()

    async def take_search_input(self, event: Input) -> None:
        key, composer = key_of(event), self._composer
        chosen = composer.picker.choices.chosen
        if key == "escape" or (chosen and key in ("enter", "tab")):
            self._searched = {}
            composer.give_back()
            if chosen and key != "escape":
                self._walk = self._walk or ["", *await self._newest_first()]
                self._walk.insert(self._place + 1, chosen.text)
                self._go_to(self._place + 1)
        elif not composer.picker.choices.move_by_key(key) and await composer.take_input(event):
            self._list_matches()

    def _go_to(self, place: int) -> None:
        self._walk[self._place], self._place = self._composer.editor.text, place
        self._composer.set_draft(self._walk[place])

    async def _newest_first(self) -> list[str]:
        try:
            stored = await self._client.query(RecallPrompts())
        except BobError as error:
            self._flash(str(error))
            stored = ()
        return list(dict.fromkeys(reversed([*stored, *self._own])))

    def _list_matches(self) -> None:
        wanted, picker = self._composer.draft.lower().split(), self._composer.picker
        matches = [
            Suggestion(prompt, _excerpt(prompt, lowered.find(wanted[0]) if wanted else 0))
            for prompt, lowered in self._searched.items()
            if all(word in lowered for word in wanted)
        ]
        picker.offer(matches)
        keys = [("↑ ↓", "choose"), ("Enter", "put in the draft")] * bool(matches)
        picker.explain(*keys, ("Esc", "back"), note=f"{len(matches)} of {len(self._searched)}")


def _excerpt(prompt: str, hit: int) -> str:
    start = hit - _LEAD_CHARS if hit > 2 * _LEAD_CHARS else 0
    return "…" * bool(start) + prompt[start : start + _SHOWN_CHARS]
