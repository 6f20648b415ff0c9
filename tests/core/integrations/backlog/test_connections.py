import asyncio

import pytest

from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.errors import BobError, UsageError
from bob_tui.core.integrations.access import Access
from bob_tui.core.integrations.backlog.addresses import address_of
from bob_tui.core.integrations.backlog.connections import (
    check_connection,
    create_item,
    describe,
    pick_connection,
)
from bob_tui.core.network.client import Network
from bob_tui.core.plans import PlanItem
from bob_tui.core.settings.folders import Folders
from bob_tui.core.settings.model import BacklogConnection, ProxySettings, Settings
from tests.support.backlog_azure import FakeAzure
from tests.support.backlog_github import FakeGitHub
from tests.support.backlog_gitlab import FakeGitLab
from tests.support.backlog_server import TOKEN

GITHUB, ENTERPRISE = "https://api.github.com/repos/a/b", "https://git.test/api/v3/repos/a/b"
CLOUD, SERVER = "https://dev.azure.com/a/b/_apis/wit", "https://git.test/tfs/a/b/_apis/wit"


def connection(kind="github", url="", owner="a", repo="b", name="Work"):
    return BacklogConnection(name=name, provider_type=kind, base_url=url, owner=owner, repo=repo)


def settings(*names, active=""):
    connections = [connection(name=name) for name in names]
    planning = {"connections": connections, "active_connection": active}
    return Settings.model_validate({"planning": planning})


@pytest.fixture
async def access():
    network, folders = Network(ProxySettings()), Folders.locate()
    yield Access(network, SecretStore(folders), folders)
    await network.aclose()


@pytest.mark.parametrize(
    ("written", "url"),
    [
        (("github",), GITHUB),
        (("github", "GitHub.com/A/b.git", " a/", "b.git"), GITHUB),
        (("github", "https://api.github.com/", "", "a/b"), GITHUB),
        (("github", "https://corp.ghe.com"), "https://api.corp.ghe.com/repos/a/b"),
        (("github", "git.test"), ENTERPRISE),
        (("github", "https://me:secret@git.test/api/v3/", "a", "a/b"), ENTERPRISE),
        (("github", "", "a", "b?x#y"), GITHUB + "%3Fx%23y"),
        (("gitea", "http://git.test:3000/git/"), "http://git.test:3000/git/api/v1/repos/a/b"),
        (("gitlab", "", "a/sub"), "https://gitlab.com/api/v4/projects/a%2Fsub%2Fb"),
        (("gitlab", "", "a", "a/b"), "https://gitlab.com/api/v4/projects/a%2Fb"),
        (("azureDevOps",), CLOUD),
        (("azureDevOps", "https://a@dev.azure.com/a/b/_workitems"), CLOUD),
        (("azureDevOps", "https://dev.azure.com/a", ""), CLOUD),
        (("azureDevOps", "https://dev.azure.com/a", "a", "a"), CLOUD.replace("/b/", "/a/")),
        (("azureDevOps", "", "a", "b%20c"), CLOUD.replace("/b/", "/b%20c/")),
        (("azureDevOps", "a.visualstudio.com"), "https://a.visualstudio.com/b/_apis/wit"),
        (("azureDevOps", "git.test/tfs"), SERVER),
        (("azureDevOps", "git.test/tfs/a/"), SERVER),
    ],
)
def test_addresses_as_people_write_them(written, url):
    address = address_of(connection(*written))
    assert address.api + address.project == url
    assert "secret" not in describe(connection(*written))


@pytest.mark.parametrize(
    "written",
    [
        ("github", "", ""),
        ("gitea", "", "a", ".."),
        ("gitlab", "", "a", ""),
        ("azureDevOps", "", ""),
    ],
)
def test_a_connection_without_a_project_says_what_to_set(written):
    with pytest.raises(UsageError, match="names no project; set its owner"):
        address_of(connection(*written))


def test_the_named_then_the_active_then_the_only_connection_is_picked():
    assert pick_connection(settings("One")).name == "One"
    assert pick_connection(settings("One", "Two", active="two")).name == "Two"
    assert pick_connection(settings("One", "Two", active="Two"), " ONE ").name == "One"


@pytest.mark.parametrize(
    ("names", "name", "cause"),
    [
        ((), "", "No backlog is connected"),
        (("One", "Two"), "", "set planning.activeConnection to one of: One, Two"),
        (("One",), "Three", 'No backlog is named "Three"; use one of: One'),
    ],
)
def test_an_unclear_choice_names_the_way_out(names, name, cause):
    with pytest.raises(UsageError, match=cause):
        pick_connection(settings(*names), name)


@pytest.mark.parametrize("backlog", [FakeGitHub, FakeGitLab, FakeAzure], indirect=True)
async def test_a_check_uses_the_stored_token_and_writes_nothing(backlog, access):
    with pytest.raises(UsageError, match=r"BACKLOG_TOKEN is not set; .* bob secret set Work"):
        await check_connection(backlog.connection(), access)
    access.secrets.set("work", TOKEN, "plain")
    told = await check_connection(backlog.connection(), access)
    assert told == f"Reached {describe(backlog.connection())}."
    assert backlog.requests and not backlog.writes


async def test_a_check_names_what_will_not_work(backlog, access):
    access.secrets.set("Work", TOKEN, "memory")
    backlog.may_push = False
    assert "labels are dropped" in await check_connection(backlog.connection(), access)
    backlog.has_issues = False
    with pytest.raises(BobError, match="issues turned off"):
        await check_connection(backlog.connection(), access)


async def test_an_item_asked_for_twice_at_once_is_made_once(backlog, access, monkeypatch):
    monkeypatch.setenv("BACKLOG_TOKEN", f" Bearer {TOKEN}\r\n")
    item = PlanItem("0f", "A title " * 40, "bug")
    both = await asyncio.gather(*(create_item(backlog.connection(), access, item) for _ in "ab"))
    assert sorted((made.id, made.is_new) for made in both) == [("1", False), ("1", True)]
    assert both[0].url == f"{backlog.url}/acme/shop/issues/1"
