"""A workspace's earlier prompts, one line of JSON each.

The file is written whole each time, which also masks a key that has become known since.
"""

import json
import time
from contextlib import suppress
from pathlib import Path

from bob_tui.core.atomic import write_bytes
from bob_tui.core.disk_faults import explained
from bob_tui.core.errors import BobError
from bob_tui.core.limits import MB
from bob_tui.core.locks import sole_writer
from bob_tui.core.redaction import redact
from bob_tui.core.settings.folders import make_private

MOST_PROMPTS = 1000
LONGEST_PROMPT_CHARS = 100_000
FILE_BYTES = 2 * MB
_DAY_SECONDS = 24 * 60 * 60


class PromptLog:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._unsaved: list[str] = []

    def read(self, max_age_days: float) -> tuple[str, ...]:
        try:
            return tuple(self._load(max_age_days))
        except OSError as error:
            raise self._failure("read", error) from None

    def add(self, text: str, max_age_days: float) -> None:
        if len(text) > LONGEST_PROMPT_CHARS:
            return
        self._unsaved.append(text)
        try:
            make_private(self._path.parent)
            with sole_writer(self._path.with_suffix(".lock"), "the prompt history"):
                prompts = self._load(max_age_days)
                for prompt in map(redact, self._unsaved):
                    prompts.pop(prompt, None)
                    prompts[prompt] = int(time.time())
                write_bytes(self._path, _newest_lines(prompts), private=True)
        except OSError as error:
            raise self._failure("written", error) from None
        self._unsaved.clear()

    def _load(self, max_age_days: float) -> dict[str, int]:
        """Each prompt with the time when it was last sent. A damaged line is skipped."""
        oldest = time.time() - max_age_days * _DAY_SECONDS if max_age_days else 0
        prompts = {}
        for line in self._path.read_bytes().splitlines() if self._path.is_file() else ():
            with suppress(ValueError):
                match json.loads(line):
                    case {"text": str(text), "at": int(sent_at)} if sent_at >= oldest:
                        prompts[redact(text)] = sent_at
        return prompts

    def _failure(self, verb: str, error: OSError) -> BobError:
        return BobError(f"The prompt history cannot be {verb}: {self._path} {explained(error)}.")


def _newest_lines(prompts: dict[str, int]) -> bytes:
    lines, size = [], 0
    for text, sent_at in reversed(list(prompts.items())[-MOST_PROMPTS:]):
        line = json.dumps({"text": text, "at": sent_at}).encode() + b"\n"
        if (size := size + len(line)) > FILE_BYTES:
            break
        lines.append(line)
    return b"".join(reversed(lines))
