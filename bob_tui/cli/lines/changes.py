"""The list of changes, and undo, rewind and redo with their previews."""

from bob_tui.cli.lines.describing import line_counts, tell_diff
from bob_tui.cli.lines.talk import Talk, first_word, numbered
from bob_tui.core import queries
from bob_tui.core.errors import BobError
from bob_tui.core.overviews import ONLY_COPY, ChangedFile, Preview, Scope
from bob_tui.core.wording import abridged, count

USAGE = "[NUMBER | accept all | accept|revert NUMBER [HUNK]]"
_PROMPT_CHARS = 120
_SCOPES: dict[str, Scope] = {"y": "both", "yes": "both", "f": "files", "c": "conversation"}


async def changes(talk: Talk, argument: str) -> None:
    if not (files := await talk.client.query(queries.ListChanges())):
        raise BobError("There are no changes to look at.")
    verb, rest = first_word(argument)
    if not verb:
        talk.out.listing(_describe(talk, file) for file in files)
        talk.out.say("/changes 1 shows the first. /changes accept 1, accept all, or revert 1 acts.")
    elif (verb, rest.lower()) == ("accept", "all"):
        await talk.client.query(queries.AcceptAllChanges())
        talk.out.say("Accepted all.")
    elif verb in ("accept", "revert"):
        number, hunk = first_word(rest)
        await _settle(talk, verb, numbered(files, number), hunk)
    else:
        file = numbered(files, argument)
        talk.out.say(f"Changes of {_describe(talk, file)}")
        tell_diff(talk.out, (await talk.client.query(queries.GetChange(file.path))).change)


async def undo(talk: Talk, _: str) -> None:
    await _offer(talk, await talk.client.query(queries.PreviewRewind()))


async def redo(talk: Talk, _: str) -> None:
    await _offer(talk, await talk.client.query(queries.PreviewRedo()))


async def rewind(talk: Talk, _: str) -> None:
    if not (prompts := await talk.client.query(queries.ListPrompts())):
        raise BobError("There is no earlier prompt to go back to.")
    rows = [f"{abridged(p.text, _PROMPT_CHARS)} ({count(p.files, 'file')})" for p in prompts]
    prompt = await talk.choose("the first prompt to take back", prompts, rows)
    await _offer(talk, await talk.client.query(queries.PreviewRewind(prompt.id)))


def _describe(talk: Talk, file: ChangedFile) -> str:
    facts = [file.kind, line_counts(file), "by a command" * file.by_command]
    return talk.out.exact(f"{file.path}: {', '.join(filter(None, facts))}. {file.conflict}").strip()


async def _settle(talk: Talk, verb: str, file: ChangedFile, hunk_number: str) -> None:
    diff = await talk.client.query(queries.GetChange(file.path))
    hunk = numbered(range(len(diff.change.hunks)), hunk_number) if hunk_number else None
    what = f"hunk {hunk_number} of " * bool(hunk_number) + talk.out.exact(file.path)
    if verb == "accept":
        await talk.client.query(queries.AcceptChange(file.path, hunk, diff.stamp))
        talk.out.say(f"Accepted {what}.")
    # The numbers shift as files leave the list, so the question names the file.
    elif await talk.confirm(f"{talk.out.exact(diff.risk)} Revert {what}?".strip()):
        await talk.client.query(queries.RevertChange(file.path, hunk, diff.stamp))
        talk.out.say(f"Reverted {what}; /redo restores it.")


async def _offer(talk: Talk, preview: Preview) -> None:
    out, verb = talk.out, "Redo" if preview.is_redo else "Take back"
    out.quote(f"{verb}:", preview.subject)
    spared = tuple(file.path for file in preview.files if file.conflict or file.moved_in)
    for file in preview.files:
        if file.path in spared:
            out.say(out.exact(f"{file.path} will stay as it is. {file.conflict or ONLY_COPY}"))
        else:
            out.say(f"File {_describe(talk, file)}")
            diff = await talk.client.query(queries.GetPreviewDiff(preview.id, file.path))
            tell_diff(out, diff.change)
    if preview.prompts:
        move = "return to" if preview.is_redo else "leave"
        out.say(f"{count(preview.prompts, 'prompt')} will {move} the conversation.")
    out.say(*(f"Not covered: {out.exact(gap)}" for gap in preview.gaps))
    has_scopes = bool(preview.files and preview.prompts) and not preview.is_redo
    more = ", f for the files only, c for the conversation only," * has_scopes
    scope = _SCOPES.get((await talk.ask(f"{verb}? y{more} or n:")).lower())
    if scope == "both" or (scope and has_scopes):
        await talk.client.query(queries.ApplyPreview(preview.id, scope, spared))
    else:
        out.say("Nothing was changed.")
