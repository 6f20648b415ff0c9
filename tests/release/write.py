"""Writes a data folder and a workspace by using BOB: python -m tests.release.write NAME

Run it once for a release that stores something new. Never change what an earlier release wrote.
"""

import asyncio
import json
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from bob_tui.core import commands, events, queries
from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.draft_queries import RememberPrompt
from bob_tui.core.mcp_queries import ConfirmMcpServer, ListMcpServers
from bob_tui.core.review_queries import PreviewFinding, SendFinding
from bob_tui.core.settings.folders import Folders
from tests.release import layout
from tests.support.backlog_github import FakeGitHub
from tests.support.backlog_session import PLAN
from tests.support.changes import edit, run, undo
from tests.support.driver import Driver
from tests.support.findings import mark, review, titled
from tests.support.gate import Reviewers
from tests.support.model import ScriptedModel, call, says
from tests.support.repository import commit
from tests.support.reviewing import finds_faults
from tests.support.todos import lists

CONFIG = """\
# Nothing expires, so that these files open alike on any day.
activeModel = "Local"
activeSystemPrompt = "Brief"

[[models]]
name = "Local"
endpoint = "{model}"
model = "scripted"
contextWindow = 64000
inputPrice = 1.0
outputPrice = 4.0

[[systemPrompts]]
name = "Brief"
prompt = "Answer in few words."

[sessions]
maxAgeDays = 0

[memory]
dailyLogRetentionDays = 0

[agent]
maxTodoContinuations = 0

[terminal]
denyCommands = ["git push"]

[[controlAgents.profiles]]
name = "Security"
enabled = false

[[controlAgents.profiles]]
name = "Architecture"
enabled = false

[[planning.connections]]
name = "Hub"
providerType = "github"
baseUrl = "{backlog}"
owner = "acme"
repo = "shop"
"""
TILL = {"command": "${TILL_PYTHON}", "args": ["-IS", "${TILL}"]}
PROJECT = {
    "total.js": layout.TOTAL,
    "orders.js": (
        'query("SELECT " + name); // FAULT SQL built from input\n'
        "share(total / people); // FAULT Division by zero\n"
        "log(card); // FAULT Card number in the log\n"
    ),
    "old.txt": "Preise in €\n",
    ".mcp.json": json.dumps({"mcpServers": {"till": TILL, "stock": TILL}}),
    ".bob/config.toml": '[terminal]\nallowCommands = ["make lint"]\n',
    ".bob/commands/ship.md": "Ship $ARGUMENTS.\n",
}


async def converse(bob, prompt, *answers, choices=()):
    bob.model.script(*answers)
    result = await bob.turn(*choices, text=prompt)
    assert result.ending == "completed", result.problem
    assert not bob.model.replies
    await bob.ask(RememberPrompt(prompt))


async def set_up(bob):
    await bob.start(trust=True, auto_approve=True)
    await bob.ask(queries.SaveRules(("npm test",)))
    (stock,) = (s for s in (await bob.ask(ListMcpServers())).servers if s.name == "stock")
    await bob.ask(ConfirmMcpServer(stock.key, allowed=False))


async def fix_the_total(bob):
    await converse(
        bob,
        "Fix the total",
        says(
            call("read_file", path="total.js"),
            call("spawn_subagent", task="Find the rounding"),
            reasoning="It may round twice.",
        ),
        says(call("search_files", pattern="round")),
        says("It is in total.js."),
        says(
            lists("Reproduce!", "Round once"),
            call("memory_append", file="MEMORY.md", content="Prices are in cents."),
            call("delete_file", path="old.txt"),
            run("echo made > made.txt"),
        ),
        says("Found it."),
    )
    bob.model.script(says("The total was rounded twice."))
    bob.send(commands.Compact())
    await bob.next(events.TurnEnded)
    bob.send(commands.SetGate(True))
    await converse(bob, "Round once", says(edit("round(sum)", "sum", "total.js")), says("Rounded."))
    await converse(bob, "Lower the tax", says(edit("0.19", "0.07", "total.js")), says("Lowered."))
    await undo(bob)
    await bob.ask(queries.RenameSession("Checkout total"))


async def plan(bob):
    await bob.ask(queries.NewSession())
    bob.send(commands.SetGate(False))
    await converse(
        bob,
        "Plan the checkout",
        says(call("preview_plan", **PLAN)),
        says(call("create_backlog_items")),
        says("Sent."),
        choices=["once"],
    )
    bob.send(commands.SetMode("plan"))
    steps = call("plan_submit", title="Vouchers", markdown="1. Subtract before tax.")
    await converse(bob, "Plan the vouchers", says(steps))


async def leave_in_mid_turn(bob):
    await bob.start(auto_approve=True)
    bob.model.script(says("I will start with", bob.model.hold()))
    await bob.submit("Write the changelog")
    await bob.next(events.TextDelta)
    bob.send(commands.SubmitPrompt("Then tag it", after_turn=True))
    await bob.next(events.QueueChanged)
    await bob.ask(RememberPrompt("A draft that was\nnever sent"))  # as the screen does on quitting


async def find_faults(bob):
    await bob.start(auto_approve=True)
    await review(bob)
    await mark(bob, "Division by zero", "dismissed", "There is always one person.")
    finding = await titled(bob, "SQL built from input")
    await bob.ask(SendFinding(await bob.ask(PreviewFinding("main", finding.id))))


async def use(workspace, model):
    bob, scripted = Driver(workspace, model), model.respond
    Reviewers(model)
    await set_up(bob)
    await fix_the_total(bob)
    await plan(bob)
    with (workspace / ".bob/TASKS.md").open("a") as tasks:
        tasks.write("\n## Mine\n- [ ] Renew the certificate (high)\n")
    model.respond = finds_faults
    await find_faults(bob)
    model.respond = scripted
    await leave_in_mid_turn(bob)
    await bob.close()


def prepare(home, model, backlog):
    for name in os.environ.keys() - {"PATH"}:
        del os.environ[name]
    os.environ.update(
        layout.VARIABLES,
        HOME=str(home),
        BOB_HOME=str(home / "data"),
        BOB_PASSPHRASE=layout.PASSPHRASE,
        GIT_CONFIG_NOSYSTEM="1",
        LANG="C.UTF-8",
        PYTHON_KEYRING_BACKEND="keyring.backends.fail.Keyring",
    )
    os.umask(0o022)
    commit(home / "workspace", files=PROJECT)
    secrets = SecretStore(Folders.locate())
    secrets.set("Local", layout.KEYS["Local"], "plain")
    secrets.set("Hub", layout.KEYS["Hub"], "encrypted")
    backlog.token = layout.KEYS["Hub"]
    (home / "data/config.toml").write_text(CONFIG.format(model=model.url, backlog=backlog.url))
    (home / "data/mcp.json").write_text(json.dumps({"mcpServers": {"own": TILL}}))


def keep(home, target):
    """Less what belongs to this machine: its paths and ports, and the name in each lock."""
    data, workspace = home / "data", home / "workspace"
    shutil.rmtree(workspace / ".git")
    for lock in [*data.rglob("*lock")]:
        lock.unlink()
    config = CONFIG.format(model=layout.MODEL_URL, backlog=layout.BACKLOG_URL)
    (data / "config.toml").write_text(config)
    paths = str(workspace), str(layout.WORKSPACE)
    for file in data.rglob("*.json"):
        file.write_text(file.read_text().replace(*paths))
    for database in data.rglob("session.db"):
        with closing(sqlite3.connect(database, isolation_level=None)) as connection:
            connection.execute("UPDATE info SET body = replace(body, ?, ?)", paths)
            connection.execute("VACUUM")
    for folder in (data, workspace):
        layout.move(folder, target / folder.name, workspace, layout.WORKSPACE)
    for file in filter(Path.is_file, target.rglob("*")):
        assert os.fsencode(home) not in file.read_bytes(), file


def main(target):
    if target.exists():
        sys.exit(f"{target} exists. Give another name.")
    with tempfile.TemporaryDirectory() as scratch, FakeGitHub() as backlog:
        home, model = Path(scratch).resolve(), ScriptedModel()
        try:
            prepare(home, model, backlog)
            asyncio.run(use(home / "workspace", model))
        finally:
            model.stop()
        keep(home, target)


if __name__ == "__main__":
    main(layout.HERE / sys.argv[1])
