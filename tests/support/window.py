"""A model with a real limit: it counts each request, and refuses one past its window."""

import json
from collections import deque

from tests.support.model import call, fails, says

SUMMARY = "Read some files; more to go."


def is_summary(request):
    return "<transcript>" in str(request["messages"][-1]["content"])


def text_of(request):
    return json.dumps(request["messages"], ensure_ascii=False)


class Window:
    def __init__(self, model, tokens, bytes_per_token=4):
        self.tokens = tokens
        self.steps = deque()
        self.counts = []
        self.overflows = 0
        self.summary = lambda: says(SUMMARY)
        self._bytes_per_token = bytes_per_token
        model.respond = self._respond

    def read(self, workspace, rounds, size=5000, at_once=1):
        for number in range(rounds):
            names = [f"file{number}-{part}.txt" for part in range(at_once)]
            for name in names:
                (workspace / name).write_text(f"{name:.<49}\n" * (size // 50))
            self.steps.append([call("read_file", path=name) for name in names])

    def _respond(self, request):
        used = int(len(json.dumps(request, ensure_ascii=False).encode()) / self._bytes_per_token)
        self.counts.append(used)
        if used > self.tokens:
            self.overflows += 1
            message = f"This model's maximum context length is {self.tokens} tokens."
            return fails(400, {"error": {"message": message}})
        if is_summary(request):
            return self.summary()
        return says(*(self.steps.popleft() if self.steps else ["Done."]), prompt_tokens=used)
