"""The commits that a review runs between."""

import threading
from contextlib import suppress
from pathlib import Path

from bob_tui.core.errors import ToolError, UsageError
from bob_tui.core.sources.trees import SHORT_ID, branch_key
from bob_tui.core.workspace.git import Git

MOST_MESSAGES = 100

_TRUNKS = (
    "origin/HEAD",
    *(at + name for name in ("main", "master", "develop") for at in ("", "origin/")),
)


class Commits:
    def __init__(self, root: Path, stop: threading.Event) -> None:
        self._git = Git(root, stop)
        self.checked_out = branch_key(root)

    def find(self, ref: str) -> str:
        """The commit's id, or nothing."""
        if not ref or ref.startswith(("-", "^")) or "\0" in ref:
            return ""
        return self._ask("rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}")

    def spelling(self, ref: str) -> str:
        """A branch that was only fetched goes by its plain name too, as in `git switch`."""
        return next((name for name in (ref, f"origin/{ref}") if self.find(name)), "")

    def required(self, ref: str) -> str:
        if name := self.spelling(ref):
            return name
        raise UsageError(f'There is no branch or commit "{ref}" here. Check the name, or fetch it.')

    def name_of(self, ref: str) -> str:
        """What its findings are kept under."""
        full = self._ask("rev-parse", "--symbolic-full-name", ref)
        return full.split("/", 2)[2] if full.count("/") > 1 else self.find(ref)[:SHORT_ID]

    def is_branch(self, ref: str) -> bool:
        full = self._ask("rev-parse", "--symbolic-full-name", ref)
        return ref != "HEAD" and full.startswith(("refs/heads/", "refs/remotes/"))

    def merge_base(self, base: str, head: str) -> str:
        if found := self._ask("merge-base", self.find(base), self.find(head)):
            return found
        raise UsageError(
            f"{base} and {head} have no commit in common. "
            "If this clone is shallow, run git fetch --unshallow."
        )

    def fork_point(self, ref: str) -> str:
        """Where it left the main line or the checked-out branch, whichever is later.

        Empty if the main line holds it already, or there is none.
        """
        name, commit = self.name_of(ref), self.find(ref)
        trunks = {id for each in _TRUNKS if (id := self.find(each)) and self.name_of(each) != name}
        here = self.find("HEAD")
        is_its_copy = self.checked_out in (name, name.partition("/")[2])
        if here and not is_its_copy and self._ask("merge-base", commit, here) != commit:
            trunks.add(here)
        base = self._ask("merge-base", commit, *sorted(trunks)) if trunks else ""
        return "" if base == commit else base

    def parent(self, ref: str) -> str:
        """Empty for a first commit. The edge of a shallow clone only looks like one."""
        commit = self.find(ref)
        if parent := self.find(f"{commit}^"):
            return parent
        if "\nparent " in self._git.text("cat-file", "commit", commit).partition("\n\n")[0]:
            raise UsageError(f"This clone lacks what came before {ref}. Run git fetch --unshallow.")
        return ""

    def messages(self, base: str, head: str) -> str:
        span = f"{base}..{head}" if base else head
        options = "--no-merges", "--reverse", "--encoding=UTF-8", f"--max-count={MOST_MESSAGES}"
        return "\n\n".join(
            m.strip() for m in self._git.names("log", "-z", "--format=%B", *options, span, "--")
        )

    def _ask(self, *arguments: str) -> str:
        with suppress(ToolError):
            return self._git.text(*arguments).strip()
        return ""
