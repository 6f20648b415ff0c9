"""How a release's files are kept in this folder, so that they open on any machine."""

import hashlib
import os
import shutil
import sys
from pathlib import Path

from tests.support.repository import commit

HERE = Path(__file__).parent
WORKSPACE = Path("/srv/shop")
"""The place that the kept files name."""
MODEL_URL, BACKLOG_URL = "http://model.invalid/v1", "http://backlog.invalid"
TOTAL = "const net = round(sum);\r\nconst tax = 0.19;\r\n"
PASSPHRASE = "three made-up words"
KEYS = {"Local": "made-up-model-key-0001", "Hub": "made-up-backlog-token-0002"}
VARIABLES = {"TILL_PYTHON": sys.executable, "TILL": str(HERE.parent / "support/mcp_program.py")}
"""Those that mcp.json uses."""
GITIGNORE = "gitignore.txt"
"""Under its own name, it would hide the memory from this repository."""


def move(source, target, old_workspace, new_workspace):
    """Copy with today's times and the usual modes. What is filed by workspace gets new names."""
    names = {
        _key(old_workspace / inside): _key(new_workspace / inside) for inside in ("", ".bob")
    } | {".gitignore": GITIGNORE, GITIGNORE: ".gitignore"}
    for path in filter(Path.is_file, source.rglob("*")):
        name = str(path.relative_to(source))
        if old := next((old for old in names if old in name), None):
            name = name.replace(old, names[old])
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target / name).chmod(0o644)


def unpack(release, data, workspace, model_url):
    move(release / "data", data, WORKSPACE, workspace)
    move(release / "workspace", workspace, WORKSPACE, workspace)
    commit(workspace)
    config = data / "config.toml"
    config.write_text(config.read_text().replace(MODEL_URL, model_url))


def _key(path):
    """Not taken from BOB: a release that changed it would no longer find its users' data."""
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:32]
