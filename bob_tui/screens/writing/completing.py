"""The pickers behind `@`, `/` and `$`.

Lists arrive in the background. A key that depends on one waits for it, so that a burst of keys
does what slow typing does.
"""

import asyncio
import time
from collections.abc import Sequence

from textual.events import Key

from bob_tui.core.bus import Client
from bob_tui.core.draft_queries import FindFiles, FoundFiles, IndexFiles
from bob_tui.core.library_queries import ListLibrary, Loaded
from bob_tui.screens.writing import words
from bob_tui.screens.writing.background import Background, finished
from bob_tui.widgets.composer import Composer
from bob_tui.widgets.picker import Suggestion

_PATIENCE_SECONDS = 0.1
_ECHO_DELAY_SECONDS = 0.015
_RELISTING_SECONDS = 5


class Completing:
    def __init__(self, client: Client, composer: Composer, background: Background) -> None:
        self.library = Loaded()
        self._client = client
        self._composer, self._picker = composer, composer.picker
        self._background = background
        self._word: words.Word | None = None
        self._listed: words.Word | None = None
        self._listed_at = 0.0
        self._found = FoundFiles()
        self._has_moved = self._is_stale = self._has_indexed = False
        self._loading: asyncio.Task[None] | None = None
        self._finding: asyncio.Task[None] | None = None

    async def load_library(self) -> None:
        self.library = await self._client.query(ListLibrary())

    def follow_typing(self) -> None:
        is_shell = self._composer.editor.document[0].startswith("!")
        before, word = self._word, None if is_shell else self._word_at_cursor()
        if not word:
            self.close()
            self._index_ahead()
            return
        self._word, self._has_moved = word, False
        if not before or (before.sign, before.start) != (word.sign, word.start):
            self._loading = self._background.start(self._load(word.sign))
        self._list()

    async def share_frame(self) -> None:
        """Hold the letter's echo for a list that is nearly there. Two frames take twice as long."""
        app = self._composer.app
        is_near = self._word and (self._listed or not self._word.letters)
        if is_near and not app.message_queue_size:
            with app.batch_update():
                await finished(self._finding, _ECHO_DELAY_SECONDS)
            self._composer.screen.check_idle()  # the end of a batch wakes only the app

    def close(self) -> None:
        self._word = self._listed = None
        self._picker.close()

    async def take_key(self, event: Key) -> bool:
        """False where the key is still to be acted on, like an Enter that picked a command."""
        key, word = event.key, self._word
        if not word or key not in ("up", "down", "tab", "enter", "escape"):
            return False
        if word != self._word_at_cursor():  # a click or a command has changed the draft
            self.close()
            return False
        if key == "escape":
            await finished(self._finding, 2 * _PATIENCE_SECONDS)  # time enough for it to open
            was_open = bool(self._picker.display)
            self.close()
            return was_open
        if key == "enter" and not self._may_pick(word):
            return False
        await self._await_list(word, event)
        if not (chosen := self._picker.choices.chosen) or self._listed != word:
            return False
        if self._picker.choices.move_by_key(key):
            self._has_moved = True
            self._explain(word)
            return True
        if key == "enter" and not self._enter_picks(word, chosen):
            return False
        runs = key == "enter" and self._runs_at_once(chosen)
        self._pick(word, chosen)
        return not runs

    def _word_at_cursor(self) -> words.Word | None:
        editor = self._composer.editor
        row, column = editor.cursor_location
        return words.word_at(editor.document[row], row, column)

    def _index_ahead(self) -> None:
        """Once, as the first message is begun, so that its first `@` need not wait."""
        if not self._has_indexed and self._composer.editor.document[0][:1].isalpha():
            self._has_indexed = True
            self._background.start(self._client.query(IndexFiles()))

    async def _load(self, sign: str) -> None:
        if sign == "@":
            await asyncio.sleep(_PATIENCE_SECONDS)  # the list as it was known is drawn first
            await self._client.query(IndexFiles())
        else:
            await self.load_library()
        self._list()

    def _list(self) -> None:
        if not (word := self._word):
            return
        if word.sign != "@":
            suggest = words.suggest_commands if word.sign == "/" else words.suggest_skills
            self._show(word, suggest(word.letters, self.library))
            return
        self._is_stale = True
        if not self._finding or self._finding.done():
            self._finding = self._background.start(self._find_files())

    async def _find_files(self) -> None:
        """One query at a time: the letters of a burst are looked up together."""
        while self._is_stale and (word := self._word) and word.sign == "@":
            self._is_stale = False
            notice = asyncio.get_running_loop().call_later(_PATIENCE_SECONDS, self._say_wait)
            try:
                found = await self._client.query(FindFiles(word.letters))
            finally:
                notice.cancel()
            if word == self._word:
                self._found = found
                self._show(word, [words.suggest_file(path) for path in found.paths])

    def _say_wait(self) -> None:
        if self._word and not self._listed:
            self._picker.explain(note="Listing the files…")

    def _show(self, word: words.Word, suggestions: Sequence[Suggestion]) -> None:
        choices = self._picker.choices
        if (word, suggestions) == (self._listed, choices.items):
            return
        kept = choices.chosen if self._has_moved else None
        self._has_moved = kept in suggestions
        self._picker.offer(suggestions, suggestions.index(kept) if kept in suggestions else 0)
        self._listed, self._listed_at = word, time.monotonic()
        self._explain(word)

    def _explain(self, word: words.Word) -> None:
        if not (chosen := self._picker.choices.chosen):
            is_lacking = word.sign == "$" and self._composer.editor.text == "$"
            self._picker.explain(note="There are no skills yet." * is_lacking)
            return
        if not self._enter_picks(word, chosen):
            taking = [("Tab", "complete"), ("Enter", "send as typed")]
        elif self._runs_at_once(chosen):
            taking = [("Tab", "complete"), ("Enter", "run")]
        else:
            taking = [("Tab or Enter", "complete")]
        note = "not all files" * (word.sign == "@" and self._found.is_partial)
        self._picker.explain(("↑ ↓", "choose"), *taking, ("Esc", "close"), note=note)

    async def _await_list(self, word: words.Word, event: Key) -> None:
        if self._listed == word and self._picker.choices.items and self._listed_at < event.time:
            return  # the key is meant for the list as it stands
        await finished(self._finding)
        if event.key in ("up", "down") or not self._is_whole(word):
            await finished(self._loading, _RELISTING_SECONDS)
            await finished(self._finding)

    def _is_whole(self, word: words.Word) -> bool:
        if word.sign == "@":
            return self._found.is_exact
        chosen = self._picker.choices.chosen
        return bool(chosen and chosen.text.lower() == f"{word.sign}{word.letters}".lower())

    def _may_pick(self, word: words.Word) -> bool:
        """Whether Enter could mean anything but "send", whatever the list holds."""
        if self._has_moved or word.sign == "/" or self._composer.editor.text == word.sign:
            return True
        if word.sign == "$":
            return bool(word.letters)
        return "." in word.letters or "/" in word.letters

    def _enter_picks(self, word: words.Word, chosen: Suggestion) -> bool:
        """Unless the user has chosen it, only what the letters can hardly fail to mean."""
        if self._has_moved:
            return True
        if word.sign == "/":
            return chosen.text.lower().startswith(f"/{word.letters.lower()}")
        if not self._may_pick(word) or self._is_whole(word):
            return False
        if word.sign == "$":
            return chosen.text.startswith(f"${word.letters}")
        path, letters = chosen.label, word.letters
        is_start = path.startswith(letters) and ("/" in letters or not letters)
        return is_start or path.endswith(f"/{letters}")

    def _runs_at_once(self, chosen: Suggestion) -> bool:
        """A command of the user's waits for its arguments, unless it was typed out."""
        if not chosen.text.startswith("/"):
            return False
        waits = any(f"/{c.name}" == chosen.text and c.argument_hint for c in self.library.commands)
        return not waits or self._composer.editor.text == chosen.text

    def _pick(self, word: words.Word, chosen: Suggestion) -> None:
        editor, text = self._composer.editor, chosen.text
        goes_on = text.endswith("/") and chosen.label != word.letters
        if not goes_on:
            text += '"' * (text.count('"') == 1) + " "
        editor.replace(text, word.start, word.end, maintain_selection_offset=False)
        if goes_on:
            self.follow_typing()
        else:
            self.close()
