"""A stand-in for GitLab that refuses what its API refuses, and runs quick actions as it does."""

import re

from tests.support.backlog_server import Answer, BacklogServer, refusal

PROJECT_ID = 77
QUICK_ACTION = re.compile(r"^/(close|reopen|label|assign|title|shrug)(?: .*)?\s*$", re.I | re.M)


class FakeGitLab(BacklogServer):
    kind = "gitlab"
    owner = "acme/web"

    def __init__(self):
        super().__init__()
        self.actions = []

    def serve(self, request):
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.token not in (bearer, request.headers["PRIVATE-TOKEN"]):
            raise refusal(401, "401 Unauthorized")
        names = (str(PROJECT_ID), f"{self.owner}/{self.repo}".replace("/", "%2F"))
        match request.path.split("/")[1:]:
            case ["api", "v4", "projects", name, *rest] if name in names:
                return self._in_project(request, rest)
        raise refusal(404, "404 Project Not Found")

    def _in_project(self, request, path):
        body = request.body
        match request.method, path:
            case "GET", []:
                return Answer(200, {"path_with_namespace": f"{self.owner}/{self.repo}"})
            case "GET", ["labels"]:
                names = sorted({label for item in self.stored for label in item.labels})
                return self.paged(request, [{"id": 1, "name": name} for name in names], 20)
            case "GET", ["issues"]:
                return self.paged(request, list(map(self._row, self._filtered(request.query))), 20)
            case "POST", ["issues"]:
                _validate({"title": ""} | body)
                return Answer(201, self._changed(self.add(body["title"]), body))
            case "GET", ["issues", number]:
                return Answer(200, self._row(self.numbered(number)))
            case "PUT", ["issues", number]:
                _validate(body)
                return Answer(200, self._changed(self.numbered(number), body))
            case "GET", ["issues", number, "notes"]:
                notes = [_note(text) for text in self.numbered(number).comments]
                notes.append(_note("changed the description") | {"system": True})
                return self.paged(request, notes[::-1], 20)
            case "POST", ["issues", number, "notes"]:
                item = self.numbered(number)
                if not (text := self._run_actions(item, body["body"])):
                    return Answer(202, {"commands_changes": {}})
                item.comments.append(text)
                return Answer(201, _note(text))
            case "GET", ["issues", number, "links"]:
                return Answer(200, [self._row(i) for i in self.stored if i.parent == int(number)])
            case "POST", ["issues", number, "links"]:
                if body.get("target_project_id") != PROJECT_ID:
                    raise refusal(404, "404 Project Not Found")
                target = self.numbered(body["target_issue_iid"])
                if target.parent == int(number):
                    raise refusal(409, "Issue(s) already assigned")
                target.parent = int(number)
                return Answer(201, {"target_issue": self._row(target), "link_type": "relates_to"})
        raise Answer(404, {"error": "404 Not Found"})

    def _filtered(self, query):
        state = query.get("state", "all")
        if state not in ("opened", "closed", "all"):
            raise Answer(400, {"error": "state does not have a valid value"})
        words = query.get("search", "").lower().split()
        return [
            item
            for item in reversed(self.stored)
            if state in ("all", "opened" if item.is_open else "closed")
            if set(filter(None, query.get("labels", "").split(","))) <= set(item.labels)
            if all(item.is_indexed and w in f"{item.title} {item.body}".lower() for w in words)
        ]

    def _changed(self, item, fields):
        item.title = fields.get("title", item.title)
        if "description" in fields:
            item.body = self._run_actions(item, fields["description"])
        if "labels" in fields:
            item.labels = list(filter(None, map(str.strip, fields["labels"].split(","))))
        if "state_event" in fields:
            item.is_open = fields["state_event"] == "reopen"
        return self._row(item)

    def _run_actions(self, item, text):
        """Stricter than GitLab, which spares some kinds of code block."""
        text = text.replace("\r", "").strip()
        for action in QUICK_ACTION.findall(text):
            self.actions.append(action)
            item.is_open &= action.lower() != "close"
        return QUICK_ACTION.sub("", text).strip()

    def _row(self, item):
        return {
            "id": item.number + 9000,
            "iid": item.number,
            "project_id": PROJECT_ID,
            "web_url": f"{self.url}/{self.owner}/{self.repo}/-/issues/{item.number}",
            "title": item.title,
            "description": item.body or None,
            "state": "opened" if item.is_open else "closed",
            "labels": item.labels,
        }


def _validate(fields):
    if not fields.keys() & {"title", "description", "labels", "state_event"}:
        raise Answer(400, {"error": "at least one parameter must be provided"})
    if not 0 < len(fields.get("title", "kept").strip()) <= 255:
        raise refusal(400, {"title": ["is too long (maximum is 255 characters)"]})
    if fields.get("state_event", "close") not in ("close", "reopen"):
        raise Answer(400, {"error": "state_event does not have a valid value"})


def _note(text):
    return {"body": text, "author": {"username": "dev"}, "created_at": "2026-01-02T03:04:05Z"}
