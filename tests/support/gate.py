"""A scripted model that plays the agent and the reviewers at once."""

import json
from collections import defaultdict, deque

from tests.support.model import says

GATE_ON = "[controlAgents]\nenabled = true\n"
QUALITY, SECURITY, ARCHITECTURE = "Code Quality", "Security", "Architecture"
_OPENINGS = {QUALITY: "code that will", SECURITY: "an attacker", ARCHITECTURE: "the structure"}


def verdict(approved, reasoning="", *suggestions):
    fields = {"approved": approved, "reasoning": reasoning, "suggestions": suggestions}
    return says(json.dumps(fields))


def reviewer_of(request):
    system = request["messages"][0]["content"]
    if "You are a code reviewer" not in system:
        return None
    first_line = system.partition("\n")[0]
    return next((name for name, words in _OPENINGS.items() if words in first_line), first_line)


class Reviewers:
    """Each approves once its own script has run out. The agent gets the model's script."""

    def __init__(self, model):
        self.scripts = defaultdict(deque)
        self.requests = defaultdict(list)
        self._for_agent, model.respond = model.respond, self._respond

    def script(self, name, *replies):
        self.scripts[name].extend(replies)

    def shown(self, name, request=-1):
        return self.requests[name][request]["messages"][1]["content"]

    def told_agent(self):
        return [m["content"] for m in self.requests[None][-1]["messages"] if m["role"] == "tool"]

    @property
    def asked(self):
        return sum(len(requests) for name, requests in self.requests.items() if name)

    def _respond(self, request):
        name = reviewer_of(request)
        self.requests[name].append(request)
        if name is None:
            return self._for_agent(request)
        return self.scripts[name].popleft() if self.scripts[name] else verdict(True, "Fine.")
