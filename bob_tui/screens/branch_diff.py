"""What a reviewed branch changes, file by file, with its open findings in place."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress

from rich.text import Text

from bob_tui.core.bus import Client
from bob_tui.core.errors import BobError
from bob_tui.core.overviews import ChangedFile, FileDiff
from bob_tui.core.review_queries import GetBranchDiff, ListFindings
from bob_tui.core.reviews import Finding, Inbox, Severity
from bob_tui.core.sanitise import one_line
from bob_tui.core.wording import count
from bob_tui.screens.file_list import FileListScreen, Hints
from bob_tui.screens.mirror import Mirror
from bob_tui.widgets import theme
from bob_tui.widgets.annotated_diff import AnnotatedDiff
from bob_tui.widgets.render.files import KINDS, file_line, totals
from bob_tui.widgets.render.findings import tally
from bob_tui.widgets.throttle import Throttle

_RELOAD_SECONDS = 0.5


class BranchDiffScreen(FileListScreen):
    closing_action = "findings"
    view: AnnotatedDiff

    def __init__(
        self,
        client: Client,
        files: Sequence[ChangedFile],
        inbox: Inbox,
        start: Finding | None,
        jumped_to: Callable[[Finding], None],
    ) -> None:
        super().__init__(client, files, AnnotatedDiff)
        self.reloading = Throttle(self._reload, _RELOAD_SECONDS)
        self._branch, self._found = inbox.branch, _open_by_file(inbox)
        self._revision: int | None = None
        self._start, self._jumped_to = start, jumped_to
        paths = [file.path for file in files]
        if start and start.file in paths:
            self.files.offer(files, paths.index(start.file))

    async def on_mount(self) -> None:
        self.reloading.start(self)

    def follow(self, mirror: Mirror) -> None:
        super().follow(mirror)
        if self._revision not in (None, mirror.findings.revision):
            self.reloading.ask()
        self._revision = mirror.findings.revision

    def heading(self) -> Text:
        name = (f"Diff of {one_line(self._branch)}  ", theme.strong)
        return Text.assemble(name, totals(self.files.items))

    def summary(self) -> list[Text]:
        if not self.files.items:
            return [Text("The branch changes nothing since its merge base.", theme.muted)]
        elsewhere = sum(map(len, self._found.values())) - sum(self._counts())
        words = f"Not shown: {count(elsewhere, 'finding')} in files that the branch leaves alone."
        return [Text(words, theme.muted)] * bool(elsewhere)

    def describe(self, file: ChangedFile, width: int) -> Text:
        severities = Counter[Severity](each.severity for each in self._found.get(file.path, ()))
        remarks = (tally(severities), Text(KINDS[file.kind], theme.muted))
        return file_line(file, Text("  ").join(filter(None, remarks)), width)

    def warning(self, file: ChangedFile) -> str:
        return ""

    def hints(self) -> Hints:
        counts, current = self._counts(), self.view.current
        label = count(sum(counts), "finding")
        if current is not None:
            label = f"finding {sum(counts[: self.files.index]) + current + 1:,} of {sum(counts):,}"
        return [*[("n p", label)] * any(counts), ("Esc", "back to the cards")]

    def is_armed(self) -> bool:
        return True  # no key here changes anything

    async def fetch_diff(self, path: str) -> FileDiff:
        diff = await self.client.query(GetBranchDiff(self._branch, path))
        self.view.findings = [finding for finding in diff.findings if finding.status == "open"]
        return FileDiff(diff.change)

    async def load_diff(self, hunk: int = 0) -> None:
        await super().load_diff(hunk)
        start, self._start = self._start, None
        ids = [finding.id for finding in self.view.findings]
        if start and start.id in ids:
            self.view.jump_to(ids.index(start.id))

    async def act(self, key: str) -> bool:
        if key in ("n", "p"):
            await self._jump(1 if key == "n" else -1)
        return key in ("n", "p")

    async def _jump(self, step: int) -> None:
        """Past a file's last finding comes the next file that has any, and then the first."""
        view, files, counts = self.view, self.files, self._counts()
        wanted = min(step, 0) if view.current is None else view.current + step
        if not 0 <= wanted < len(view.findings):
            onwards = ((files.index + step * n) % len(counts) for n in range(1, len(counts) + 1))
            if (index := next((at for at in onwards if counts[at]), None)) is None:
                return
            files.move_by(index - files.index)
            await self.load_diff()
            wanted = 0 if step > 0 else len(view.findings) - 1
        if view.findings:
            view.jump_to(wanted)
            self._jumped_to(view.findings[wanted])

    def _counts(self) -> list[int]:
        return [len(self._found.get(file.path, ())) for file in self.files.items]

    async def _reload(self) -> None:
        with suppress(BobError):  # the list beneath reports it
            found = _open_by_file(await self.client.query(ListFindings(self._branch)))
            before, self._found, file = self._found, found, self.files.chosen
            if file and before.get(file.path) != found.get(file.path):
                view = self.view
                self._start = None if view.current is None else view.findings[view.current]
                await self.load_diff(view.hunk)
            self.redraw()


def _open_by_file(inbox: Inbox) -> dict[str, list[Finding]]:
    found = defaultdict(list)
    for finding in inbox.findings:
        if finding.status == "open":
            found[finding.file].append(finding)
    return dict(found)
