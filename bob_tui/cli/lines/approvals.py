"""Shows an approval whole, and takes the answer. Only a choice alone on its line counts."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from bob_tui.cli.console import UNATTENDED_NOTE
from bob_tui.cli.lines.describing import line_counts, tell_diff, tell_unified, tell_verdicts
from bob_tui.cli.lines.outside import edit_text
from bob_tui.cli.lines.talk import NoAnswer, Talk, first_word, numbered
from bob_tui.core.commands import ChooseHunks, EditProposal, ResolveApproval
from bob_tui.core.errors import BobError
from bob_tui.core.hunks import without_hunks
from bob_tui.core.queries import SaveRules
from bob_tui.core.state import Approval, Choice
from bob_tui.core.wording import GROUP_NOUNS, count

_SEND_BACK_NOTE = "Deal with what the reviewers said, then try again."
_LETTERS = {"yes": "y", "no": "n"}
_CHOICES: dict[str, Choice] = {
    "y": "once",
    "a": "command",
    "g": "group",
    "t": "terminal",
    "n": "reject",
    "u": "revert",
}


class Asking:
    """One approval, from its first showing to its answer."""

    def __init__(self, talk: Talk, approval: Approval) -> None:
        self.approval = approval
        self._talk = talk
        self._out = talk.out
        self._left_out = set(approval.left_out)
        self._note = ""
        self._has_listed_choices = False

    def stands(self) -> bool:
        now = self._talk.news.approvals.get(self.approval.id)
        return now is not None and replace(now, left_out=self.approval.left_out) == self.approval

    def show(self) -> None:
        approval, out = self.approval, self._out
        out.say(f"Approval needed: {self._title()}.")
        if approval.asker:
            out.say(f"Asked by {out.exact(approval.asker)}")
        if text := approval.command or approval.sent:
            out.say(*(f"  {out.exact(line)}" for line in text.split("\n")))
        if approval.written:
            tell_unified(out, approval.written)
        if approval.change:
            tell_diff(out, approval.change, sorted(self._left_out))
        if approval.reason:
            out.say(f"Why this asks: {out.exact(approval.reason)}")
        tell_verdicts(out, approval.verdicts)
        if others := len(self._talk.news.approvals) - 1:
            out.say(f"{count(others, 'more approval waits', 'more approvals wait')}.")

    async def take_line(self, run_command: Callable[[str], Awaitable[bool]]) -> None:
        talk, offered = self._talk, self._offered()
        if not (self._has_listed_choices or talk.keys.is_deaf):
            self._has_listed_choices = True
            self._out.say(f"Choices: {'; '.join(f'{k}, {v}' for k, v in offered.items())}.")
        try:
            text = await self._ask("Your answer:")
        except NoAnswer:
            if self.stands() and talk.keys.is_deaf and not talk.keys.is_terminal:
                await self._answer_for_no_one()
            return
        word, rest = first_word(text)
        word = _LETTERS.get(word, word)
        if word in offered and word in _CHOICES and not rest:
            await self._answer(_CHOICES[word], self._note)
        elif word == "m":
            await self._take_note(rest)
        elif word == "h" and "h NUMBER" in offered:
            self._toggle_hunk(rest)
        elif word == "r" and word in offered:
            await self._save_rules(rest)
        elif word in offered and word in "dwe" and not rest:
            await self._look(word)
        elif not await run_command(text):
            self._out.say("That is not one of the choices, so nothing was done.")
            self._has_listed_choices = False

    async def _ask(self, prompt: str) -> str:
        def stands() -> bool:
            return self.stands() and not self._talk.has_early_line

        return await self._talk.ask(prompt, is_guarded=True, stands=stands)

    def _title(self) -> str:
        approval, exact = self.approval, self._out.exact
        if approval.written:
            return f"a command has already changed {exact(approval.subject)}"
        if approval.command:
            how = " in the background" * approval.background
            return f"run this command{how}, in the folder {exact(approval.folder)}"
        if not (change := approval.change):
            return f"{approval.label} {exact(approval.subject)}"
        edited = ", as you edited it" * approval.is_edited
        return f"{change.kind} {exact(approval.subject)}, {line_counts(change)}{edited}"

    def _offered(self) -> dict[str, str]:
        approval, change = self.approval, self.approval.change
        if approval.written:
            offered = {"y": "keep the changes", "u": "revert them", "m": "add a note"}
        elif approval.is_disputed:
            offered = {"y": "apply anyway", "m": "send back with a note", "n": "drop"}
        else:
            run = "run without input" if approval.needs_input else "run"
            approve = "allow this host for this task" if approval.host else "approve"
            offered = {
                "y": run if approval.command else approve,
                "n": "reject",
                "t": "run in your terminal" * self._talk.keys.is_terminal,
                "a": f"this {'tool' if approval.mcp_tool else 'command'} for this task",
                "g": f"all {GROUP_NOUNS.get(approval.group, 'such calls')} for this task",
            }
            offered = {k: v for k, v in offered.items() if v and _CHOICES[k] in approval.choices}
            offered["m"] = "add a note"
            if approval.suggested_rules:
                offered["r"] = "always allow"
        if change and len(change.hunks) > 1:
            offered["h NUMBER"] = "leave a hunk out or take it"
        if change and change.kind != "delete" and self._talk.keys.is_terminal:
            offered["e"] = "edit"
        if approval.verdicts:
            offered["w"] = "the reviewers' reasons"
        return offered | {"d": "show again"}

    async def _answer(self, choice: Choice, note: str) -> None:
        if self.approval.change:  # a second terminal may have left out other hunks
            self._talk.client.send(ChooseHunks(self.approval.id, tuple(self._left_out)))
        self._talk.client.send(ResolveApproval(self.approval.id, choice, note))
        await self._talk.until(lambda: not self.stands())

    async def _answer_for_no_one(self) -> None:
        """What a command wrote is kept, as in `bob run`: a revert is the user's to decide."""
        if self.approval.written:
            self._out.say("No one is left to answer, so the changes stay. /undo takes them back.")
            self._talk.interrupt()
            await self._talk.until(lambda: not self.stands())
        else:
            self._out.say("No one is left to answer, so this is rejected.")
            await self._answer("reject", "" if self.approval.is_disputed else UNATTENDED_NOTE)

    async def _take_note(self, note: str) -> None:
        if self.approval.is_disputed and not self.approval.written:
            note = note or await self._ask("Your note, or Enter for the reviewers' reasons alone:")
            await self._answer("reject", note or _SEND_BACK_NOTE)
        else:
            self._note = note or await self._ask("Your note, or Enter for none:")
            self._out.say("The note goes with your answer." if self._note else "There is no note.")

    def _toggle_hunk(self, number: str) -> None:
        assert self.approval.change
        hunk = numbered(range(len(self.approval.change.hunks)), number)
        self._left_out ^= {hunk}
        self._talk.client.send(ChooseHunks(self.approval.id, tuple(self._left_out)))
        self._out.say(f"Hunk {hunk + 1} is {'left out' if hunk in self._left_out else 'taken'}.")

    async def _save_rules(self, typed: str) -> None:
        rules = tuple(typed.split("\n")) if typed else self.approval.suggested_rules
        self._out.say("This would always allow, in this project, what starts with:")
        self._out.say(*(f"  {self._out.exact(rule)}" for rule in rules))
        if (await self._ask("Save that and run? y or n:")).lower() not in ("y", "yes"):
            raise BobError("Nothing was saved. For a rule of your own, write r and its words.")
        await self._talk.client.query(SaveRules(rules, self.approval.command))
        await self._answer("once", self._note)

    async def _look(self, letter: str) -> None:
        if letter == "w":
            tell_verdicts(self._out, self.approval.verdicts, in_full=True)
        elif letter == "e" and (change := self.approval.change):
            text = without_hunks(change, self._left_out)
            edited = await edit_text(self._talk, change.path, text)
            if edited == text:
                self._out.say("You changed nothing.")
                return
            self._talk.client.send(EditProposal(self.approval.id, edited))
            await self._talk.until(lambda: not self.stands())
        else:
            self.show()
            self._has_listed_choices = False
