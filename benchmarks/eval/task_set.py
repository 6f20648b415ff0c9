"""Small jobs as a user would word them. Each is judged by a check that the agent never sees.

The tasks in `fresh/` are for checking a change that was tuned on those in `main/`.
"""

import subprocess
import sys
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).with_name("tasks")
_CHECK_SECONDS = 30
_PASSED = "The check ran to its end."


@dataclass(frozen=True)
class Task:
    name: str
    prompt: str
    files: dict[str, str]
    check: str
    """Python that runs in the project, and raises unless the job is done."""
    solution: list[dict[str, str]]
    """Replacements that do the job. They only serve to test the check."""

    def lay_out(self, project: Path) -> None:
        for name, text in self.files.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(text)

    def fault(self, project: Path, env: dict[str, str], jail: Sequence[str] = ()) -> str:
        """Why the project fails the check, or an empty string."""
        # A module that exits as it is imported must not pass for a success.
        command = [*jail, sys.executable, "-B", "-c", f"{self.check}print({_PASSED!r})"]
        try:
            done = subprocess.run(
                command,
                cwd=project,
                env=env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_CHECK_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return "The check timed out."
        if _PASSED in done.stdout:
            return ""
        return done.stderr.strip().rpartition("\n")[2] or "The check ended early."


def load(*wanted: str) -> list[Task]:
    """Each name is that of a task or of a folder of them."""
    paths, chosen = sorted(FOLDER.glob("*/*.toml")), []
    for name in wanted:
        if not (found := [path for path in paths if name in (path.stem, path.parent.name)]):
            names = ", ".join(path.stem for path in paths)
            raise SystemExit(f'No task is named "{name}". Name main, fresh or one of: {names}.')
        chosen += found
    return [Task(path.stem, **tomllib.loads(path.read_text())) for path in dict.fromkeys(chosen)]
