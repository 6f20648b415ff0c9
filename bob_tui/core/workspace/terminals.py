"""Named shells."""

from collections.abc import Callable
from pathlib import Path

from bob_tui.core.state import TerminalInfo


class Terminals:
    def __init__(self, root: Path, output_folder: Path, on_change: Callable[[], None]) -> None:
        self._root = root

    def overview(self) -> tuple[TerminalInfo, ...]:
        return ()

    def close_all(self) -> None:
        pass
