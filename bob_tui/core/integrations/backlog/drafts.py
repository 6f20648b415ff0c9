"""What a write sends to each kind of host, and the same as the user approves it.

Nothing here needs the network. It parses Markdown, so call it from a thread.
"""

import re
from collections.abc import Iterable

from bob_tui.core.forms import BACKLOG_HOSTS
from bob_tui.core.integrations.backlog import markup
from bob_tui.core.integrations.backlog.items import Change, Draft, Refused
from bob_tui.core.plans import PlanItem
from bob_tui.core.redaction import redact
from bob_tui.core.sanitise import clean
from bob_tui.core.settings.model import BacklogType
from bob_tui.core.wording import abridged

TITLE_CHARS, BODY_CHARS = 255, 65_000  # the least that any of the hosts takes

_LABEL_SEPARATORS: dict[BacklogType, str] = {"github": ",", "gitlab": ",", "azureDevOps": ",;"}
_RANKS = ("1 critical urgent highest", "2 high", "3 medium normal", "4 low lowest")
_STATES = {
    "open": ("open", "opened", "reopen", "reopened"),
    "closed": ("closed", "close", "done", "completed"),
}


def draft_of(item: PlanItem, host: BacklogType) -> Draft:
    priority, is_azure = line_of(item.priority), host == "azureDevOps"
    ranks = (n for n, words in enumerate(_RANKS, 1) if priority.lower() in words.split())
    rank = next(ranks, 0) if is_azure else 0
    facts = [f"Type: {item.kind}"] * (not is_azure)
    facts += [f"Priority: {priority}"] * bool(priority and not rank)
    bullet = "-" if is_azure else "- [ ]"
    criteria = "\n".join(f"{bullet} {line_of(text)}" for text in item.acceptance_criteria)
    parts = (
        markup.with_fence_closed(_text(item.description)),
        criteria and f"### Acceptance criteria\n\n{criteria}",
        " · ".join(facts),
    )
    body = body_of("\n\n".join(filter(None, parts)), host, f'"{abridged(item.title, 60)}"')
    return Draft(
        item.key, title_of(item.title), body, labels_of(item.labels, host), item.kind, rank
    )


def body_of(markdown: str, host: BacklogType, what: str = "The text") -> str:
    text = _text(markdown)
    if len(text) <= BODY_CHARS:
        text = markup.with_fence_closed(text)
        text = markup.as_html(text) if host == "azureDevOps" else markup.without_html(text)
        text = markup.without_quick_actions(text) if host == "gitlab" else text
    if len(text) > BODY_CHARS:
        raise Refused(f"{what} is over the limit of {BODY_CHARS:,} characters; shorten it.")
    return text


def title_of(text: str) -> str:
    return abridged(line_of(text), TITLE_CHARS)


def labels_of(labels: Iterable[str], host: BacklogType) -> tuple[str, ...]:
    """A host would split a label at its separator."""
    spaces = dict.fromkeys(map(ord, _LABEL_SEPARATORS.get(host, "")), " ")
    distinct: dict[str, str] = {}
    for label in filter(None, (line_of(label.translate(spaces)) for label in labels)):
        distinct.setdefault(label.casefold(), label)
    return tuple(distinct.values())


def state_of(text: str, host: BacklogType, *others: str) -> str:
    """Only Azure DevOps has more states than two, and those depend on the project."""
    state = line_of(text).lower()
    if state in (*_STATES, *others):
        return state
    if host == "azureDevOps":
        return line_of(text)
    for name, spellings in _STATES.items():
        if state in spellings:
            return name
    choices = ", ".join((*_STATES, *others))
    raise Refused(f'{BACKLOG_HOSTS[host].label} has no state "{state}"; use one of: {choices}.')


def line_of(text: str) -> str:
    return " ".join(_text(text).split())


def show_draft(draft: Draft, host: BacklogType, parent: str = "") -> str:
    """`parent` is a title, as its number may not exist yet."""
    fields = {"Title": draft.title, "Parent": parent, "Labels": ", ".join(draft.labels)}
    if host == "azureDevOps":
        fields |= {"Type": draft.kind, "Priority": str(draft.rank or "")}
        body = draft.body + markup.html_footer(draft.key)
    else:
        body = draft.body + markup.footer(draft.key, parent and "‹the parent's number›")
    return _form({name: value for name, value in fields.items() if value}, body.strip())


def show_change(change: Change) -> str:
    labels = None if change.labels is None else ", ".join(change.labels) or "(none)"
    fields = {"Title": change.title, "State": change.state, "Labels, in place of all": labels}
    if change.body is not None:
        fields["Description"] = "replaced by this" if change.body else "removed"
    return _form({name: value for name, value in fields.items() if value}, change.body or "")


def _form(fields: dict[str, str], body: str) -> str:
    """The body is indented, so that no text in it can pass for a field or another item."""
    head = "\n".join(f"{name}: {value}" for name, value in fields.items())
    return f"{head}\n\n{re.sub(r'(?m)^(?=.)', '  ', body)}".rstrip()


def _text(text: str) -> str:
    return redact(clean(text)).strip().removeprefix("\ufeff").strip()
