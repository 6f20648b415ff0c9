"""A stand-in for Azure DevOps Server that refuses what its API refuses, and parses WIQL."""

import re
from base64 import b64encode
from urllib.parse import quote, unquote

from tests.support.backlog_server import SIGN_IN_PAGE, Answer, BacklogServer, refusal

_AGILE = {"Active": "InProgress", "New": "Proposed", "Removed": "Removed", "Closed": "Completed"}
_SCRUM = {"New": "Proposed", "Committed": "InProgress", "Done": "Completed", "Removed": "Removed"}
_BASIC = {"To Do": "Proposed", "Doing": "InProgress", "Done": "Completed"}
PROCESSES = {
    "Agile": (_AGILE, {"Epic": "Epic", "Requirement": "User Story", "Task": "Task", "Bug": "Bug"}),
    "Scrum": (
        _SCRUM,
        {"Epic": "Epic", "Requirement": "Product Backlog Item", "Task": "Task", "Bug": "Bug"},
    ),
    "Basic": (_BASIC, {"Epic": "Epic", "Requirement": "Issue", "Task": "Task"}),
}
STEPS, PRIORITY = "Microsoft.VSTS.TCM.ReproSteps", "Microsoft.VSTS.Common.Priority"

_TEXT = r"'(?:[^']|'')*'"
_QUERY = re.compile(
    r"SELECT \[System.Id] FROM WorkItems WHERE (.*) ORDER BY \[System.Id] DESC", re.DOTALL
)
_CLAUSE = re.compile(
    rf"(?:(?P<project>\[System.TeamProject] = @project)"
    rf"|\[System.Id] (?P<id>[<=] \d+)"
    rf"|\[System.Tags] CONTAINS (?P<tag>{_TEXT})"
    rf"|\[System.State] IN \((?P<states>{_TEXT}(?:, {_TEXT})*)\)"
    rf"|\(\[System.Title] CONTAINS (?P<word>{_TEXT}) OR "
    rf"\[System.Description] CONTAINS WORDS (?P=word)\))(?: AND |$)"
)


class FakeAzure(BacklogServer):
    kind, page_size = "azureDevOps", 200
    root, owner, repo = "/tfs", "Acme", "Web Shop"
    process = "Agile"
    versions = ("5.0", "5.1")

    def add(self, title, body="", labels=(), is_open=True, kind="Task", project=None):
        item = super().add(title, body, labels, is_open)
        wanted = "Proposed" if is_open else "Completed"
        state = next(name for name, category in self._states.items() if category == wanted)
        item.more = {"System.WorkItemType": kind, "System.State": state, "rev": 1}
        item.more["System.TeamProject"] = project or self.repo
        return item

    @property
    def _states(self):
        return PROCESSES[self.process][0]

    @property
    def _types(self):
        return PROCESSES[self.process][1]

    def serve(self, request):
        basic = b64encode(f":{self.token}".encode()).decode()
        if request.headers["Authorization"] != f"Basic {basic}":
            is_suppressed = request.headers["X-TFS-FedAuthRedirect"] == "Suppress"
            raise Answer(401 if is_suppressed else 203, SIGN_IN_PAGE)
        base = quote(f"{self.root}/{self.owner}/{self.repo}/_apis/wit/")
        if not request.path.startswith(base):
            raise refusal(404, "TF200016: The following project does not exist")
        version, _, preview = request.query.get("api-version", "").partition("-")
        if version not in self.versions:
            raise refusal(400, "The requested REST API version is out of range for this server")
        if request.path.endswith("/comments") and not preview:
            raise refusal(400, "The requested version of the resource is under preview")
        return self._in_project(request, request.path.removeprefix(base).lower().split("/"))

    def _in_project(self, request, path):
        body = request.body
        match request.method, path:
            case "GET", ["workitemtypes"]:
                states = [{"name": name, "category": c} for name, c in self._states.items()]
                return _list({"name": name, "states": states} for name in self._types.values())
            case "GET", ["workitemtypecategories"]:
                return _list(
                    {"referenceName": f"Microsoft.{c}Category", "defaultWorkItemType": {"name": n}}
                    for c, n in self._types.items()
                )
            case "POST", ["wiql"]:
                found = self._query(body["query"])[: int(request.query.get("$top", 20000))]
                return Answer(200, {"workItems": [{"id": item.number} for item in found]})
            case "POST", ["workitemsbatch"]:
                if not 0 < len(body["ids"]) <= 200:
                    raise refusal(400, "VS403474: You requested too many or no work items")
                items = map(self.numbered, sorted(body["ids"]))
                return _list(self._row(item, body.get("$expand")) for item in items)
            case "POST", ["workitems", name] if name.startswith("$"):
                kinds = [kind for kind in self._types.values() if kind.lower() == unquote(name[1:])]
                if not kinds:
                    raise refusal(404, "VS402323: Work item type does not exist")
                item = self.add("", kind=kinds[0])
                try:
                    return self._patch(item, request)
                except Answer:
                    self.stored.pop()
                    raise
            case "PATCH", ["workitems", number]:
                return self._patch(self.numbered(number), request)
            case "GET", ["workitems", number, "comments"]:
                comments = list(map(_comment, self.numbered(number).comments))
                step = 1 if request.query.get("order") == "asc" else -1
                return Answer(200, {"comments": comments[::step][: int(request.query["$top"])]})
            case "POST", ["workitems", number, "comments"]:
                self.numbered(number).comments.append(body["text"])
                return Answer(200, _comment(body["text"]))
        raise Answer(404, "<html>Page not found</html>")

    def _patch(self, item, request):
        if request.headers["Content-Type"] != "application/json-patch+json":
            raise refusal(415, "Valid content types are: application/json-patch+json")
        for step in request.body:
            value = step["value"]
            match step["op"], step["path"].split("/")[1:]:
                case "test", ["rev"]:
                    if value != item.more["rev"]:
                        raise refusal(412, "VS403351: Test Operation for path /rev failed")
                case "add", ["relations", "-"]:
                    if value["rel"] != "System.LinkTypes.Hierarchy-Reverse":
                        raise refusal(400, "Unknown relation type")
                    item.parent = self.numbered(
                        value["url"].split("/_apis/wit/workItems/")[1]
                    ).number
                case "add" | "replace" as how, ["fields", name]:
                    self._set(item, name, value, how)
                case _:
                    raise refusal(400, "You must pass a valid patch document")
        if not 0 < len(item.title) <= 255:
            raise refusal(400, "TF401320: Rule Error for field Title")
        item.more["rev"] += 1
        return Answer(200, self._row(item))

    def _set(self, item, name, value, how):
        if name == "System.Title":
            item.title = value
        elif name == "System.Description":
            item.body = re.sub(r"<!--.*?-->", "", value)
        elif name == "System.Tags":
            if how == "replace" and not item.labels:
                raise refusal(400, "There is no value to replace")
            tags = filter(None, map(str.strip, re.split("[;,]", value)))
            item.labels = list(dict.fromkeys([*item.labels * (how == "add"), *tags]))
        elif name == "System.State" and value in self._states:
            item.more[name] = value
            item.is_open = self._states[value] not in ("Completed", "Removed")
        elif (name, item.more["System.WorkItemType"]) == (STEPS, "Bug") or (
            name == PRIORITY and value in (1, 2, 3, 4)
        ):
            item.more[name] = value
        else:
            raise refusal(400, f"TF401320: Rule Error for field {name}")

    def _query(self, wiql):
        query, items, at = _QUERY.fullmatch(wiql), self.stored[::-1], 0
        while not query or at < len(query[1]):
            if not (clause := query and _CLAUSE.match(query[1], at)):
                raise refusal(400, "TF51006: The query statement has a syntax error")
            items, at = [item for item in items if self._meets(item, clause)], clause.end()
        return items

    def _meets(self, item, clause):
        value = clause[clause.lastgroup]
        texts = [text[1:-1].replace("''", "'").lower() for text in re.findall(_TEXT, value)]
        match clause.lastgroup:
            case "project":
                return item.more["System.TeamProject"] == self.repo
            case "id":
                number = int(value[2:])
                return item.number < number if value[0] == "<" else item.number == number
            case "tag":
                return texts[0] in map(str.lower, item.labels)
            case "states":
                return item.more["System.State"].lower() in texts
        return texts[0] in item.title.lower() or (item.is_indexed and texts[0] in item.body.lower())

    def _row(self, item, expand=""):
        fields = {
            "System.Title": item.title,
            "System.Description": item.body,
            "System.Tags": "; ".join(item.labels),
            **item.more,
        }
        given = {name: value for name, value in fields.items() if value}
        row = {"id": item.number, "rev": given.pop("rev"), "fields": given}
        url = f"{self.url}{self.root}/{self.owner}/_apis/wit/workItems/{item.parent}"
        parent = {"rel": "System.LinkTypes.Hierarchy-Reverse", "url": url}
        return row | ({"relations": [parent]} if item.parent and expand == "relations" else {})


def _list(rows):
    return Answer(200, {"count": len(rows := list(rows)), "value": rows})


def _comment(text):
    return {
        "text": text,
        "createdBy": {"displayName": "dev"},
        "createdDate": "2026-01-02T03:04:05Z",
    }
