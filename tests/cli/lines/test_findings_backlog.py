from tests.support.backlog_github import FakeGitHub
from tests.support.backlog_server import TOKEN
from tests.support.reviewing import ONE_REVIEWER, finds_faults


def test_a_finding_is_shown_and_then_sent(plain, model, configure, workspace):
    (workspace / "a.py").write_text("x = 1  # FAULT Bad name\n")
    model.respond = finds_faults
    with FakeGitHub() as github:
        configure(ONE_REVIEWER + github.toml())
        chat = plain(BACKLOG_TOKEN=TOKEN)
        chat.do("/review all")
        assert 'No backlog is named "Home"' in chat.do("/findings backlog 1 Home")
        chat.enter(
            "/findings backlog 1", "GitHub acme/shop", "Title: Bad name", "Send it? y or n: "
        )
        chat.do("n")
        assert not github.requests
        chat.enter("/findings backlog 1 work", "Send it? y or n: ")
        assert '"Bad name" is now #1: http' in chat.do("y")
        assert github.titles() == ["Bad name"]
    assert "(Code Quality, in the backlog as #1)" in chat.do("/findings")
