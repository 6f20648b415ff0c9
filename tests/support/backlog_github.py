"""A stand-in for GitHub Enterprise that refuses what the documented API refuses."""

import re
import shlex

from tests.support.backlog_server import Answer, BacklogServer, refusal

ID_OFFSET = 9000  # an id is not a number


class FakeGitHub(BacklogServer):
    kind = "github"
    may_push = True
    has_sub_issues = True
    has_issues = True

    def add_pull_request(self, title):
        self.add(title).more["pull_request"] = {"url": "https://github.test/pull"}

    def serve(self, request):
        headers = request.headers
        if not headers["User-Agent"]:
            raise refusal(403, "Request forbidden by administrative rules")
        if headers.get("X-GitHub-Api-Version", "2022-11-28") != "2022-11-28":
            raise refusal(400, "Unsupported 'X-GitHub-Api-Version' header")
        if headers["Authorization"] != f"Bearer {self.token}":
            raise refusal(401, "Bad credentials")
        match request.method, request.path.split("/")[1:]:
            case "GET", ["api", "v3", "search", "issues"]:
                return self._search(request)
            case _, ["api", "v3", "repos", self.owner, self.repo, *rest]:
                return self._in_repository(request, rest)
        raise refusal(404, "Not Found")

    def _in_repository(self, request, path):
        body = request.body
        match request.method, path:
            case "GET", []:
                facts = {"has_issues": self.has_issues, "permissions": {"push": self.may_push}}
                return Answer(200, {"full_name": f"{self.owner}/{self.repo}", **facts})
            case "GET", ["issues"]:
                labels = list(filter(None, request.query.get("labels", "").split(",")))
                items = self._filtered(request.query.get("state", "open"), labels)
                return self.paged(request, list(map(self._row, items)), 30)
            case "POST", ["issues"]:
                _validate({"title": ""} | body)
                labels = body.get("labels", ()) if self.may_push else ()
                return Answer(201, self._row(self.add(body["title"], body.get("body"), labels)))
            case "GET", ["issues", number]:
                return Answer(200, self._row(self.numbered(number)))
            case "PATCH", ["issues", number]:
                _validate(body)
                item = self.numbered(number)
                item.title, item.body = body.get("title", item.title), body.get("body", item.body)
                item.labels = body.get("labels", item.labels) if self.may_push else item.labels
                item.is_open = body["state"] == "open" if "state" in body else item.is_open
                return Answer(200, self._row(item))
            case "GET", ["issues", number, "comments"]:
                return self.paged(request, list(map(_comment, self.numbered(number).comments)), 30)
            case "POST", ["issues", number, "comments"]:
                if not 0 < len(body.get("body", "").strip()) <= 65536:
                    raise _invalid("body")
                self.numbered(number).comments.append(body["body"])
                return Answer(201, _comment(body["body"]))
            case "GET", ["issues", number, "sub_issues"] if self.has_sub_issues:
                children = [self._row(i) for i in self.stored if i.parent == int(number)]
                return self.paged(request, children, 30)
            case "POST", ["issues", number, "sub_issues"] if self.has_sub_issues:
                if not self.may_push:
                    raise refusal(403, "Must have triage rights to Repository")
                child = self.numbered(body["sub_issue_id"] - ID_OFFSET)
                if child.parent or sum(i.parent == int(number) for i in self.stored) >= 100:
                    raise refusal(422, "Sub issue may only have one parent")
                child.parent = int(number)
                return Answer(201, self._row(self.numbered(number)))
        raise refusal(404, "Not Found")

    def _search(self, request):
        query = request.query["q"]
        bare = re.sub(r'"[^"]*"', "", query).split()
        if "is:issue" not in bare or '"' in "".join(bare):
            raise _invalid("q")
        if [term for term in bare if term.startswith("repo:")] != [
            f"repo:{self.owner}/{self.repo}"
        ]:
            raise refusal(422, "The listed repositories cannot be searched")
        terms = shlex.split(query)
        state = next((term[6:] for term in bare if term.startswith("state:")), "all")
        labels = [term[6:] for term in terms if term.startswith("label:")]
        words = re.findall(r'(?<= )"([^"]*)"', query.lower())
        rows = [
            self._row(item)
            for item in self._filtered(state, labels)
            if item.is_indexed and not item.more
            if all(word in f"{item.title} {item.body}".lower() for word in words)
        ]
        return self.paged(
            request, rows[:1000], 30, lambda r: {"total_count": len(rows), "items": r}
        )

    def _filtered(self, state, labels):
        if state not in ("open", "closed", "all"):
            raise _invalid("state")
        return [
            item
            for item in reversed(self.stored)
            if state in ("all", "open" if item.is_open else "closed")
            if {label.lower() for label in labels} <= {label.lower() for label in item.labels}
        ]

    def _row(self, item):
        return {
            "id": item.number + ID_OFFSET,
            "number": item.number,
            "html_url": f"{self.url}/{self.owner}/{self.repo}/issues/{item.number}",
            "title": item.title,
            "body": item.body or None,
            "state": "open" if item.is_open else "closed",
            "labels": [{"id": n, "name": name} for n, name in enumerate(item.labels)],
            **item.more,
        }


def _validate(fields):
    checks = {
        "title": lambda title: 0 < len(title.strip()) <= 256,
        "body": lambda body: len(body) <= 65536,
        "state": lambda state: state in ("open", "closed"),
        "labels": lambda labels: (
            isinstance(labels, list)
            and all(0 < len(label) <= 50 and "," not in label for label in labels)
        ),
    }
    for name, check in checks.items():
        if name in fields and not check(fields[name]):
            raise _invalid(name)


def _invalid(name):
    return refusal(422, "Validation Failed", errors=[{"field": name, "code": "invalid"}])


def _comment(text):
    return {"body": text, "user": {"login": "dev"}, "created_at": "2026-01-02T03:04:05Z"}
