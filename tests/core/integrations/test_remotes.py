import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bob_tui.core.errors import UsageError
from bob_tui.core.forms import BACKLOG_HOSTS, Remote
from bob_tui.core.integrations.remotes import draft_for, find_remotes, read_remote
from tests.support.repository import commit, git

GITHUB, GITLAB = ("github", "", "acme", "shop"), ("gitlab", "", "acme/web/eu", "shop")
AZURE = ("azureDevOps", "", "acme", "My Shop")


def place(draft):
    return draft.provider_type, draft.base_url, draft.owner, draft.repo


@pytest.mark.parametrize(
    ("url", "wanted"),
    [
        ("https://github.com/acme/shop.git", GITHUB),
        ("https://me:ghp_secret@GitHub.com/acme/shop/", GITHUB),
        ("git@github.com:acme/shop.git", GITHUB),
        ("github.com:/acme/shop", GITHUB),
        ("git@github.com-work:acme/shop.git", GITHUB),
        ("ssh://git@ssh.github.com:443/acme/shop.git", GITHUB),
        ("git://github.com/acme/shop.git", GITHUB),
        ("git@gitlab.com:acme/web/eu/shop.git", GITLAB),
        ("git@gitlab.com:42/web/shop.git", ("gitlab", "", "42/web", "shop")),
        ("https://oauth2:glpat-secret@gitlab.com/acme/web/eu/shop.git", GITLAB),
        ("https://acme@dev.azure.com/acme/My%20Shop/_git/api", AZURE),
        ("https://dev.azure.com/acme/_git/My%20Shop", AZURE),
        ("git@ssh.dev.azure.com:v3/acme/My%20Shop/api", AZURE),
        ("https://acme.visualstudio.com/My%20Shop/_git/api", AZURE),
        ("https://acme.visualstudio.com/DefaultCollection/My%20Shop/_git/api", AZURE),
        ("https://acme.visualstudio.com/DefaultCollection/_git/My%20Shop", AZURE),
        ("acme@vs-ssh.visualstudio.com:v3/acme/My%20Shop/api", AZURE),
        ("ssh://acme@vs-ssh.visualstudio.com:22/My%20Shop/_ssh/api", AZURE),
        (
            "http://build.corp:8080/tfs/Main/Shop/_git/api",
            ("azureDevOps", "http://build.corp:8080/tfs", "Main", "Shop"),
        ),
        (
            "https://build.corp/tfs/Main/_git/Shop",
            ("azureDevOps", "https://build.corp/tfs", "Main", "Shop"),
        ),
        (
            "ssh://build.corp:22/Main/Shop/_git/api",
            ("azureDevOps", "https://build.corp", "Main", "Shop"),
        ),
        (
            "git@github.corp.example:acme/shop",
            ("github", "https://github.corp.example", *GITHUB[2:]),
        ),
        (
            "ssh://git@gitlab.corp:2222/acme/web/eu/shop",
            ("gitlab", "https://gitlab.corp", *GITLAB[2:]),
        ),
        ("https://codeberg.org/acme/shop.git", ("gitea", "https://codeberg.org", "acme", "shop")),
        (
            "http://me:secret@gitea.corp:3000/code/acme/shop.git",
            ("gitea", "http://gitea.corp:3000/code", "acme", "shop"),
        ),
    ],
)
def test_a_remote_names_its_backlog(url, wanted):
    remote = read_remote("origin", url)
    assert place(draft_for(remote.provider_type, remote.url)) == wanted
    assert place(draft_for(wanted[0], url)) == wanted
    assert remote.is_certain == (not wanted[1])
    assert "secret" not in repr(remote)


@pytest.mark.parametrize(
    "url",
    [
        *("/srv/git/shop.git", "../shop", "file:///srv/acme/shop", r"C:\code\acme/shop"),
        *("git@bitbucket.org:acme/shop.git", "git@host:shop.git", "ext::sh -c ls"),
        *("https://me:12/secret@git.corp/acme/shop", "https://git.corp/acme/%2e%2e/shop"),
    ],
)
def test_other_remotes_are_not_offered(url):
    assert read_remote("origin", url) is None


@pytest.mark.parametrize(
    ("typed", "wanted"),
    [
        ("\ufeff acme/shop \r\n", GITHUB),
        ("github.com/acme/shop/issues?q=is%3Aopen#top", GITHUB),
        ("<https://www.github.com/acme/shop>", GITHUB),
        ("https://gitlab.com/acme/web/eu/shop/-/issues/4", GITLAB),
        ("acme/My Shop", AZURE),
        ("https://dev.azure.com/acme/My%20Shop/_boards/board/t/Team", AZURE),
        ("localhost:3000/acme/shop/issues", ("gitea", "http://localhost:3000", "acme", "shop")),
        ("git.corp/acme/src/src/branch/main", ("gitea", "https://git.corp", "acme", "src")),
    ],
)
def test_an_address_counts_as_people_paste_it(typed, wanted):
    assert place(draft_for(wanted[0], typed)) == wanted


@pytest.mark.parametrize(
    ("provider", "typed", "problem"),
    [
        ("gitea", "acme/shop", "names no repository"),
        ("github", "https://github.com/acme", "names no repository"),
        ("azureDevOps", "", "names no project"),
        ("github", "https://gitlab.com/acme/shop", "not of GitHub"),
        ("github", "acme/" + "x" * 1_000_000, "names no repository"),
    ],
    ids=range(5),
)
def test_what_names_no_backlog_is_refused(provider, typed, problem):
    with pytest.raises(UsageError, match=problem):
        draft_for(provider, typed)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.sampled_from(list(BACKLOG_HOSTS)),
    st.sampled_from(["https://me:", "http://", "ssh://me:"]),
    st.text("/:@?#%[]\\ 1a", max_size=4),
    st.text("/:@?#%[]\\ 1a", max_size=4),
    st.sampled_from(["github.com", "git.corp:81", "dev.azure.com", "a.visualstudio.com"]),
)
def test_no_password_is_kept(provider, start, before, after, host):
    url = f"{start}{before}hunter2{after}@{host}/acme/shop/_git/api"
    assert "hunter2" not in repr(read_remote("origin", url))
    try:
        assert "hunter2" not in repr(draft_for(provider, url))
    except UsageError as error:
        assert "hunter2" not in str(error)


def test_remotes_come_from_git_with_origin_first(workspace):
    assert find_remotes(workspace) == ()
    commit(workspace, files={"a": ""})
    git(workspace, "config", "url.git@github.com:.insteadOf", "gh:")
    git(workspace, "remote", "add", "fork", "git@git.corp:me/shop.git")
    git(workspace, "remote", "add", "origin", "gh:acme/shop")
    git(workspace, "remote", "add", "same", "https://github.com/acme/shop.git")
    assert find_remotes(workspace) == (
        Remote("origin", "https://github.com/acme/shop", "github", True),
        Remote("fork", "https://git.corp/me/shop", "", False),
    )
