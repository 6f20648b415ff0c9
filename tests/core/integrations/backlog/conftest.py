import pytest

from tests.support.backlog_github import FakeGitHub
from tests.support.backlog_session import work

__all__ = ["work"]


@pytest.fixture
def backlog(request):
    with getattr(request, "param", FakeGitHub)() as server:
        yield server
