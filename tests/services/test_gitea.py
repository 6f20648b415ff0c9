"""The backlog contract, and what is Gitea's own, against a real server."""

import itertools
import json
import os
import re
import subprocess
from contextlib import suppress

import httpx
import pytest

from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.integrations.access import Access
from bob_tui.core.integrations.backlog.connections import check_connection
from bob_tui.core.network.client import Network
from bob_tui.core.settings.folders import Folders
from bob_tui.core.settings.model import ProxySettings
from tests.core.integrations.backlog.test_contract import Contract
from tests.core.network.servers import free_port
from tests.support.backlog_server import Answer, BacklogServer, Stored
from tests.support.backlog_session import TITLES, work
from tests.support.waiting import LIMIT_SECONDS, until, wait_until

__all__ = ["work"]

CONFIG = """
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
"""
DOCUMENTED_SCOPES = "write:issue,read:repository"

_repositories = itertools.count()


class Gitea:
    def __init__(self, folder):
        port = free_port()
        (folder / "custom/conf").mkdir(parents=True)
        (folder / "custom/conf/app.ini").write_text(CONFIG.format(port=port))
        environment = {"PATH": os.environ["PATH"], "HOME": folder, "GITEA_WORK_DIR": folder}
        self._options = {"env": environment, "cwd": folder}
        self._run("migrate")
        for user in ("dev", "guest"):
            account = f"--username {user} --password {user}-pass-123 --email {user}@example.test"
            self._run(f"admin user create {account} --must-change-password=false")
        self.url = f"http://127.0.0.1:{port}"
        self.token = self.new_token("dev", DOCUMENTED_SCOPES)
        headers = {"Authorization": f"token {self.new_token('dev', 'all')}"}
        self.client = httpx.Client(base_url=self.url, trust_env=False, timeout=LIMIT_SECONDS)
        self._headers = headers
        self.process = subprocess.Popen(
            ["gitea", "web"], stdout=subprocess.DEVNULL, **self._options
        )

    def new_token(self, user, scopes):
        named = f"--username {user} --token-name {scopes} --scopes {scopes}"
        output = self._run(f"admin user generate-access-token {named} --raw")
        return re.search(r"(?m)^[0-9a-f]{40}$", output)[0]  # lines of its log may follow

    def api(self, path, body=None, method="POST"):
        method = "GET" if body is None else method
        response = self.client.request(method, f"/api/v1{path}", json=body, headers=self._headers)
        return response.raise_for_status().json()

    def is_up(self):
        with suppress(httpx.TransportError):
            return self.client.get("/api/healthz").is_success

    def _run(self, line):
        return subprocess.check_output(["gitea", *line.split()], text=True, **self._options)


class Relay(BacklogServer):
    """Passes requests on to a new repository, so that a test can count them or lose an answer."""

    kind, owner, page_size = "gitea", "dev", 50

    def __init__(self, gitea):
        super().__init__()
        self._gitea, self.token, self.repo = gitea, gitea.token, f"shop{next(_repositories)}"
        self.path, self._labels = f"/repos/dev/{self.repo}", {}
        gitea.api("/user/repos", {"name": self.repo})

    def serve(self, request):
        headers = {"Authorization": request.headers["Authorization"]}
        response = self._gitea.client.request(
            request.method, request.path, params=request.query, json=request.body, headers=headers
        )
        kept = {k: v for k, v in response.headers.items() if k in ("link", "x-total-count")}
        return Answer(response.status_code, json.loads(response.content or "null"), **kept)

    def add(self, title, body="", labels=(), is_open=True):
        for name in set(labels) - self._labels.keys():
            label = self._gitea.api(f"{self.path}/labels", {"name": name, "color": "#ee0701"})
            self._labels[name] = label["id"]
        ids = [self._labels[name] for name in labels]
        issue = {"title": title, "body": body, "labels": ids, "closed": not is_open}
        self._gitea.api(f"{self.path}/issues", issue)

    async def index(self):
        """Gitea indexes in the background, in order. This waits for the newest item."""
        path = f"{self.path}/issues?state=all"
        newest = self._gitea.api(path)[0]
        await until(lambda: newest in self._gitea.api(f"{path}&q={newest['title'].split()[0]}"))

    def items(self):
        items, parents = [], {}
        for issue in self._gitea.api(f"{self.path}/issues?state=all&limit=50")[::-1]:
            number = issue["number"]
            events = self._gitea.api(f"{self.path}/issues/{number}/timeline") or []
            parents |= {
                e["ref_issue"]["number"]: number for e in events if e["type"] == "issue_ref"
            }
            labels = [label["name"] for label in issue["labels"]]
            head = number, issue["title"], issue["body"], labels, issue["state"] == "open"
            comments = [event["body"] for event in events if event["type"] == "comment"]
            items.append(Stored(*head, parents.get(number, 0), comments))
        return items


@pytest.fixture(scope="module")
def gitea(tmp_path_factory):
    server = Gitea(tmp_path_factory.mktemp("gitea"))
    try:
        wait_until(server.is_up)
        yield server
    finally:
        server.client.close()
        server.process.kill()
        server.process.wait()


@pytest.fixture
def backlog(gitea):
    with Relay(gitea) as relay:
        yield relay


class TestGitea(Contract):
    pass


async def test_without_the_relay_a_renamed_repository_is_followed(work, backlog, gitea, configure):
    configure(backlog.toml(baseUrl=gitea.url))
    gitea.api(backlog.path, {"name": "renamed"}, "PATCH")
    backlog.path = "/repos/dev/renamed"
    await work.plan()
    assert f"#4 {gitea.url}/dev/renamed/issues/4" in await work.create()
    assert "closed" in await work.update(1, state="closed")
    assert backlog.titles() == TITLES


async def test_labels_past_the_first_page_are_not_made_again(work, backlog, gitea):
    backlog.add("Seed", labels=[f"label {number:02}" for number in range(60)])
    await work.plan({"title": "Late", "labels": ["Label 59"]})
    await work.create()
    assert backlog.items()[1].labels == ["label 59"]
    assert len(backlog.writes) == 1


async def test_an_organisations_labels_are_used(work, backlog, gitea, configure, monkeypatch):
    gitea.api("/orgs", {"username": "team"})
    gitea.api("/orgs/team/repos", {"name": "shop"})
    gitea.api("/orgs/team/labels", {"name": "shared", "color": "#ee0701"})
    configure(backlog.toml(owner="team", repo="shop"))
    scopes = f"{DOCUMENTED_SCOPES},read:organization"
    monkeypatch.setenv("BACKLOG_TOKEN", gitea.new_token("dev", scopes))
    await work.plan({"title": "With", "labels": ["Shared"]}, {"title": "Without"})
    await work.create()
    assert gitea.api("/repos/team/shop/labels") == []
    assert await work.numbers(labels=["shared"]) == [1]


async def test_a_guest_is_told_that_labels_are_dropped(work, backlog, gitea, monkeypatch):
    monkeypatch.setenv("BACKLOG_TOKEN", gitea.new_token("guest", DOCUMENTED_SCOPES))
    backlog.add("Seed", labels=["bug"])
    await work.plan({"title": "Mine", "labels": ["bug", "new"]})
    assert "dropped the labels bug, new" in await work.create()
    assert "does not allow that (HTTP 403" in await work.update(1, state="closed")

    network, folders = Network(ProxySettings()), Folders.locate()
    access = Access(network, SecretStore(folders), folders)
    assert "Without write access" in await check_connection(backlog.connection(), access)
    await network.aclose()


async def test_gitea_shows_tags_as_text_and_hides_the_marker(work, backlog, gitea):
    await work.plan({"title": "Types", "description": "Use List<b> and `Set<i>`.\n```\n<open>"})
    await work.create()
    page = gitea.client.get(f"/dev/{backlog.repo}/issues/1").text
    shown = page.partition('class="render-content markup"')[2].partition("raw-content")[0]
    assert "List&lt;b&gt;" in shown and "Set&lt;i&gt;</code>" in shown and "&lt;open&gt;" in shown
    assert "bob-item" not in shown
