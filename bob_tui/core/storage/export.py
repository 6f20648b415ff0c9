"""Writes a transcript to a new file, entry by entry. docs/scripting.md has the JSON's shape."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import TextIO

from markdown_it import MarkdownIt

from bob_tui.core.disk_faults import require_workspace
from bob_tui.core.errors import UsageError
from bob_tui.core.markdown_code import code_block
from bob_tui.core.redaction import redact
from bob_tui.core.sanitise import clean, one_line
from bob_tui.core.state import Entry, NoticeEntry, Status, TextEntry, ToolDetail, UserEntry, Verdict
from bob_tui.core.storage.transcript import Shown
from bob_tui.core.wording import cause_of, now_ms

_SUFFIXES = {"": ".md", "md": ".md", "markdown": ".md", "json": ".json"}
_MARKUP = re.compile(r"[\\`*_\[\]<>&#~$|]")
_MAY_BE_ACTIVE = re.compile(r"<|!\[")


def export(shown: Iterable[Shown], status: Status, root: Path, target: str) -> Path:
    """`target` is a format, a folder or a file."""
    try:
        path, file = _create(root, target.strip().strip("\"'"), f"bob-{status.task_id[:8]}")
    except FileExistsError as error:
        raise UsageError(f"{error.filename} exists already; choose another name.") from None
    except (OSError, ValueError, RuntimeError) as error:  # the last for an unknown ~user
        raise UsageError(
            f"Cannot write {target or root} ({cause_of(error)}); name another."
        ) from None
    shown = (pair for pair in shown if not isinstance(pair[0], TextEntry) or pair[0].text)
    is_json = path.suffix.lower() == ".json"
    pieces = _as_json(shown, status, root) if is_json else _as_markdown(shown, status)
    try:
        with file:
            file.writelines(map(redact, pieces))
    except BaseException:
        path.unlink()
        raise
    return path


def _create(root: Path, target: str, stem: str) -> tuple[Path, TextIO]:
    suffix = _SUFFIXES.get(target.lower().removeprefix("."), "")
    place = root if suffix else root / Path(target).expanduser()
    if place.is_relative_to(root):
        require_workspace(root)
    if not (place.is_dir() or target.endswith("/")):
        return place, place.open("x", encoding="utf-8")
    endings = (f"-{number}" * (number > 1) + (suffix or ".md") for number in count(1))
    while True:
        path = place / (stem + next(endings))
        with suppress(FileExistsError):
            return path, path.open("x", encoding="utf-8")


def _as_json(shown: Iterable[Shown], status: Status, root: Path) -> Iterator[str]:
    head = {"version": 1, "id": status.task_id, "title": status.title, "workspace": root.as_uri()}
    yield json.dumps(head | {"exportedAt": now_ms()}).removesuffix("}") + ', "entries": ['
    for index, (entry, detail) in enumerate(shown):
        yield f"{',' * bool(index)}\n{json.dumps(_fields(entry, detail))}"
    yield "\n]}\n"


def _fields(entry: Entry, detail: ToolDetail | None) -> dict[str, object]:
    match entry:
        case UserEntry(_, text):
            return {"type": "prompt", "text": text}
        case TextEntry(_, kind, text):
            return {"type": kind, "text": text}
        case NoticeEntry(_, level, text):
            return {"type": "notice", "level": level, "text": text}
    return {
        "type": "tool",
        "name": entry.name,
        "label": entry.label,
        "subject": entry.subject,
        "status": entry.state if entry.finished else "unfinished",
        "summary": entry.summary,
        "output": detail.text if detail else "",
        "isDiff": bool(detail and detail.is_diff),
        **({"verdicts": list(map(_verdict_fields, entry.verdicts))} if entry.verdicts else {}),
    }


def _verdict_fields(verdict: Verdict) -> dict[str, object]:
    return {
        "reviewer": verdict.reviewer,
        "verdict": verdict.state,
        "reasoning": verdict.reasoning,
        "suggestions": verdict.suggestions,
        "isForEarlier": verdict.is_for_earlier,
    }


def _as_markdown(shown: Iterable[Shown], status: Status) -> Iterator[str]:
    yield f"# {_plain(status.title)}\n\nA chat with BOB in {_plain(status.workspace)}.\n"
    heading = ""
    for entry, detail in shown:
        if isinstance(entry, UserEntry):
            yield "\n## You\n"
            heading = "\n## BOB\n"
        else:
            yield heading
            heading = ""
        yield from (f"\n{block}\n" for block in _blocks(entry, detail))


def _blocks(entry: Entry, detail: ToolDetail | None) -> Iterator[str]:
    match entry:
        case UserEntry(_, text):
            yield _fenced(text)
        case TextEntry(_, "answer", text):
            yield _answer(clean(text))
        case TextEntry(_, _, text):
            yield from ("**Reasoning**", _fenced(text))
        case NoticeEntry(_, level, text):
            yield f"**{level.title()}** {_plain(text)}"
        case _:
            state = entry.state if entry.finished else "unfinished"
            outcome = ", ".join(dict.fromkeys(filter(None, (state, entry.summary))))
            yield f"**{_plain(entry.label)}** {_plain(entry.subject)} ({_plain(outcome)})"
            for verdict in entry.verdicts:
                said = " ".join((verdict.reasoning, *verdict.suggestions))
                word: str = "no verdict" if verdict.state == "none" else verdict.state
                word += " (the earlier version)" * verdict.is_for_earlier
                yield f"- {_plain(verdict.reviewer)}: {word}. {_plain(said)}".rstrip()
            if detail and detail.text:
                yield _fenced(detail.text, "diff" if detail.is_diff else "text")


def _answer(text: str) -> str:
    """A quote keeps its Markdown, and ends whatever that leaves open."""
    quote = "\n".join(f"> {line}" for line in text.expandtabs(4).strip("\n").split("\n"))
    return _fenced(text, "markdown") if _is_active(quote) else quote


def _is_active(markdown: str) -> bool:
    """Whether a viewer would run its HTML or fetch its images."""
    if not _MAY_BE_ACTIVE.search(markdown):
        return False
    tokens = (t for block in _parser().parse(markdown) for t in (block, *(block.children or ())))
    return any(token.type in ("html_block", "html_inline", "image") for token in tokens)


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").enable("table")


def _fenced(text: str, language: str = "text") -> str:
    return code_block(clean(text), language)


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(redact(text)))
