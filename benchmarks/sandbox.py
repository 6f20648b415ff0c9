"""A throwaway home and workspace for running the real program."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def sandbox(
    endpoint: str, model: str, window: int, rounds: int = 8
) -> Iterator[tuple[Path, dict[str, str]]]:
    """Yield the workspace and the environment."""
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        for name in ("bob", "project"):
            (home / name).mkdir()
        (home / "bob/config.toml").write_text(
            f'[[models]]\nname = "Local"\nendpoint = "{endpoint}"\nmodel = "{model}"\n'
            f"contextWindow = {window}\nmaxToolRounds = {rounds}\nmaxOutputTokens = 400\n"
            'coaching = "off"\n'  # the checks dictate their own steps
        )
        env = {"PATH": os.environ["PATH"], "HOME": str(home), "BOB_HOME": str(home / "bob")}
        yield home / "project", env | {"LANG": "C.UTF-8"}
