"""What the model is given of the library, within its window. Nothing here reads a file."""

from collections.abc import Sequence

from bob_tui.core.frozen import frozen
from bob_tui.core.library.shelf import DESCRIPTION_CHARS, Instructions, Skill
from bob_tui.core.limits import CHARS_PER_TOKEN
from bob_tui.core.wording import abridged, count

# Shares of the window.
INSTRUCTIONS, NESTED, SKILL_LIST = 1 / 6, 1 / 12, 1 / 16
MOST_BYTES = 100_000

_GUIDE = (
    "Follow these instructions from the user and the project. A later file outranks an earlier "
    "one, a subfolder's outranks both there, and the user's messages outrank all."
)
_SKILLS = "Skills. When a task fits one, call use_skill with its name first, and follow it."


@frozen
class Part:
    text: str = ""
    cuts: tuple[str, ...] = ()
    """For the user."""


def room_in(window: int, share: float) -> int:
    return min(int(window * share * CHARS_PER_TOKEN), MOST_BYTES)


def instructions_part(files: Sequence[Instructions], window: int) -> Part:
    """The files share the room evenly, and a short one leaves its rest to the other."""
    room, parts = room_in(window, INSTRUCTIONS), {}
    for done, file in enumerate(sorted(files, key=lambda file: _size(file.text))):
        share = min(_size(file.text), room // (len(files) - done))
        parts[file] = framed(file, share)
        room -= share
    text = "\n\n".join((_GUIDE, *(parts[file].text for file in files))) if files else ""
    return Part(text, tuple(cut for file in files for cut in parts[file].cuts))


def framed(file: Instructions, room: int) -> Part:
    part = fitted(file.text, file.source, room)
    return Part(f'<instructions file="{file.source}">\n{part.text}\n</instructions>', part.cuts)


def fitted(text: str, source: str, room: int) -> Part:
    """Cut between lines, unless that would give up half of the room."""
    if _size(text) <= room:
        return Part(text)
    start = text.encode()[: max(room, 0)].decode(errors="ignore")
    end = start.rfind("\n", len(start) // 2)
    kept = start[:end] if end > 0 else start
    cut = (
        f"The model gets only the first {len(kept):,} of {len(text):,} characters of {source}, "
        "to leave room in its window."
    )
    return Part(f"{kept}\n[Cut to save room. The rest is in {source}.]", (cut,))


def skills_part(skills: Sequence[Skill], window: int) -> Part:
    """Descriptions get shorter before any skill is left out."""
    if not skills:
        return Part()
    room, offers = room_in(window, SKILL_LIST), [skill.offered for skill in skills]
    for chars in (DESCRIPTION_CHARS, 500, 250, 120, 60):
        lines = [f"- {offer.name}: {abridged(offer.description, chars)}" for offer in offers]
        if _size("\n".join(lines)) <= room:
            how = f"only {chars} characters of each skill's description"
            how *= chars < DESCRIPTION_CHARS
            break
    else:
        names = (f"- {offer.name}" for offer in offers)
        lines = [line for line in names if (room := room - _size(line) - 1) >= 0]
        some = f"{len(lines):,} of " * (len(lines) < len(offers))
        how = f"only the names of {some}{count(len(offers), 'skill')}"
    cut = f"The model gets {how}, to leave room in its window. $name still gives it a whole skill."
    return Part("\n".join((_SKILLS, *lines)), (cut,) if how else ())


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
