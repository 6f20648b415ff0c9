import pytest

from tests.support.driver import Driver


@pytest.fixture
def tasks(workspace):
    return workspace / ".bob/TASKS.md"


@pytest.fixture
async def bob(bob, configure):
    """In a trusted folder, and without the automatic going-on."""
    configure("[agent]\nmaxTodoContinuations = 0\n")
    await bob.start(trust=True)
    return bob


@pytest.fixture
async def other(bob):
    driver = Driver(bob.workspace, bob.model)
    await driver.start()
    yield driver
    await driver.close()
