import pytest

from bob_tui.core.findings.store import FindingStore
from bob_tui.core.settings.folders import Folders
from tests.support.findings import APP
from tests.support.repository import commit
from tests.support.reviewing import ONE_REVIEWER, finds_faults


@pytest.fixture
def database(workspace):
    return Folders.locate().findings_file(workspace)


@pytest.fixture
def store(database):
    store = FindingStore(database)
    yield store
    store.close()


@pytest.fixture
def tasks(workspace):
    return workspace / ".bob/TASKS.md"


@pytest.fixture
def app(workspace):
    """A file with two faults, committed on main."""
    commit(workspace, files={"app.py": APP})
    return workspace / "app.py"


@pytest.fixture
async def bob(bob, configure, model, app):
    """In a trusted folder. The reviewer finds the marked faults, and the agent has a script."""
    configure(ONE_REVIEWER)
    scripted = model.respond

    def respond(request):
        is_review = '"findings"' in request["messages"][0]["content"]
        return finds_faults(request) if is_review else scripted(request)

    model.respond = respond
    await bob.start(trust=True)
    return bob
