"""The backlog that a git remote, or a page of a repository, belongs to.

Only the host and the path of an address are read, so its user name and password go nowhere.
"""

import re
import threading
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from bob_tui.core.errors import ToolError, UsageError
from bob_tui.core.forms import BACKLOG_HOSTS, ConnectionDraft, Remote
from bob_tui.core.frozen import frozen
from bob_tui.core.workspace.git import Git

ADDRESS_CHARS = 2000

_PUBLIC = {
    "github": ("github.com", "www.github.com", "ssh.github.com"),
    "gitlab": ("gitlab.com", "www.gitlab.com", "altssh.gitlab.com"),
    "azureDevOps": ("dev.azure.com", "ssh.dev.azure.com", "vs-ssh.visualstudio.com"),
}
_OLD_AZURE = ".visualstudio.com"
_TELLTALES = {
    "github": ("github", "ghe"),
    "gitlab": ("gitlab",),
    "gitea": ("gitea", "forgejo", "codeberg"),
    "azureDevOps": ("tfs", "visualstudio"),
}
_UNSUPPORTED = ("bitbucket.org", "git.sr.ht", "git.heroku.com")
_GITEA_PAGES = ("issues", "pulls", "src", "commits", "labels", "milestones", "wiki", "releases")
_SCHEMES = ("http", "https", "ssh", "git", "git+ssh", "ssh+git")
_SCP = re.compile(r"((?:[^/]*@)?(?:\[[^/\]]+\]|[^/:]{2,})):(.*)")
_WITH_PORT = re.compile(r"[^/@]+:\d+/")
_HOST = re.compile(r"[\w.:-]+")


@frozen
class _Address:
    host: str
    site: str
    """The URL of its web pages. The port of ssh says nothing about theirs."""
    steps: tuple[str, ...]
    user: str = ""
    """Only of ssh at Azure DevOps, where it is the organisation."""

    @property
    def is_public(self) -> bool:
        return any(self.host in hosts for hosts in _PUBLIC.values())

    @property
    def provider(self) -> str:
        """Empty where nothing tells."""
        for provider, hosts in _PUBLIC.items():
            if self.host in hosts:
                return provider
        if "_git" in self.steps:
            return "azureDevOps"
        words = set(re.split(r"[.-]", self.host))
        return next((kind for kind, signs in _TELLTALES.items() if words.intersection(signs)), "")

    def url(self, steps: tuple[str, ...]) -> str:
        return "/".join((self.site, *(quote(step, safe="") for step in steps)))


def find_remotes(root: Path) -> tuple[Remote, ...]:
    """Origin first. It blocks."""
    listing = ""
    with suppress(ToolError, OSError):  # no git, or no repository
        listing = Git(root, threading.Event()).text("remote", "--verbose")
    found: dict[str, Remote] = {}
    fetched = re.findall(r"^(\S+)\t(.+) \(fetch\)", listing, re.MULTILINE)
    for name, url in sorted(fetched, key=lambda remote: remote[0] != "origin"):
        if remote := read_remote(name, url):
            found.setdefault(remote.url, remote)
    return tuple(found.values())


def read_remote(name: str, url: str) -> Remote | None:
    address = _split(url)
    if not address or address.host in _UNSUPPORTED:
        return None
    if address.provider == "azureDevOps":
        place = _azure(address)
        if not (place.owner and place.repo):
            return None
        site = place.base_url or "https://dev.azure.com"
        page = replace(address, site=site).url((place.owner, place.repo))
        return Remote(name, page, address.provider, is_certain=not place.base_url)
    if len(address.steps) < 2:
        return None
    if address.is_public:
        address = replace(address, site=f"https://{_PUBLIC[address.provider][0]}")
    return Remote(name, address.url(address.steps), address.provider, address.is_public)


def draft_for(provider: str, typed: str) -> ConnectionDraft:
    """`typed` is an address to clone from, one from the browser, or OWNER/NAME."""
    host, text = BACKLOG_HOSTS[provider], typed.strip().removeprefix("\ufeff").strip(" \"'<>")
    if "://" not in text and (_WITH_PORT.match(text) or not _SCP.fullmatch(text)):
        first = text.partition("/")[0]
        has_host = first == "localhost" or re.search(r"[.:]", first)
        public = _PUBLIC.get(provider, ("",))[0]
        scheme = "http" if re.match(r"(localhost|127[.\d]+)[:/]", text) else "https"
        text = f"{scheme}://{text}" if has_host else f"https://{public}/{text}"
    address = _split(text)
    if address and address.is_public and address.provider != provider:
        raise UsageError(f"That address is not of {host.label}; go back and choose its host.")
    draft = _READERS[provider](address) if address else ConnectionDraft()
    if not (draft.owner and draft.repo):
        raise UsageError(f"That names no {host.unit}; give an address such as {host.example}")
    return replace(draft, provider_type=provider)


def _split(url: str) -> _Address | None:
    if len(url) > ADDRESS_CHARS or not url.isprintable():
        return None
    if "://" not in url and (scp := _SCP.fullmatch(url)):
        url = f"ssh://{scp[1]}/{scp[2]}"
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").rstrip("."), parts.port
    except ValueError:
        return None
    # An @ further on means a password with a slash in it, whose start would pass for the host.
    is_misread = "@" in parts.path + parts.query + parts.fragment and "@" not in parts.netloc
    if parts.scheme not in _SCHEMES or not _HOST.fullmatch(host) or is_misread:
        return None
    steps = [unquote(step).strip() for step in parts.path.split("/")]
    steps = [step for step in steps if step]
    if not all(step.isprintable() and step not in (".", "..") for step in steps):
        return None
    if steps:
        steps[-1] = steps[-1].removesuffix(".git")
    written = f"[{host}]" if ":" in host else host
    if parts.scheme.startswith("http"):
        return _Address(host, f"{parts.scheme}://{written}{f':{port}' * bool(port)}", (*steps,))
    # People with two accounts call their hosts github.com-work and the like in ~/.ssh/config.
    alias = next((h[0] for h in _PUBLIC.values() if re.fullmatch(rf"{h[0]}-[\w-]+", host)), host)
    user = (parts.username or "") * host.endswith(_OLD_AZURE)
    return _Address(alias, f"https://{written}", (*steps,), user)


def _github(address: _Address) -> ConnectionDraft:
    owner, repo, *_ = (*address.steps, "", "")
    return ConnectionDraft(base_url=address.site * (not address.is_public), owner=owner, repo=repo)


def _gitlab(address: _Address) -> ConnectionDraft:
    *groups, project = list(takewhile(lambda step: step != "-", address.steps)) or [""]
    site = address.site * (not address.is_public)
    return ConnectionDraft(base_url=site, owner="/".join(groups), repo=project)


def _gitea(address: _Address) -> ConnectionDraft:
    """It has no groups in groups, so what comes before the owner is the server's own path."""
    steps = address.steps
    steps = (*steps[:2], *takewhile(lambda step: step not in _GITEA_PAGES, steps[2:]))
    owner, repo = ("", "", *steps)[-2:]
    return ConnectionDraft(base_url=address.url(steps[:-2]), owner=owner, repo=repo)


def _azure(address: _Address) -> ConnectionDraft:
    steps, host = address.steps, address.host
    if address.is_public and steps[:1] == ("v3",):
        steps = steps[1:3]
    before = tuple(takewhile(lambda step: not step.startswith("_"), steps))
    # A repository that has its project's name may stand for both.
    repository = steps[len(before) + 1 :][:1] * bool({"_git", "_ssh"}.intersection(steps))
    if host.endswith(_OLD_AZURE) and steps == address.steps:
        owner = address.user if address.is_public else host.removesuffix(_OLD_AZURE)
        before = (owner, *(step for step in before if step.lower() != "defaultcollection"))
    if address.is_public or host.endswith(_OLD_AZURE):
        owner, project, *_ = (*before, *repository, "", "")
        return ConnectionDraft(owner=owner, repo=project)
    if len(before) < 2 + (before[:1] == ("tfs",)):
        before += repository
    collection, project = ("", "", *before)[-2:]
    return ConnectionDraft(base_url=address.url(before[:-2]), owner=collection, repo=project)


_READERS = {"github": _github, "gitlab": _gitlab, "gitea": _gitea, "azureDevOps": _azure}
