"""One profile's client, used directly."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from bob_tui.core.credentials.store import SecretStore
from bob_tui.core.history import AssistantMessage, ToolResult, UserMessage
from bob_tui.core.network.client import Network
from bob_tui.core.providers.base import (
    Completion,
    Discard,
    ModelRequest,
    Piece,
    Retry,
    ToolSpec,
    Waiting,
)
from bob_tui.core.providers.client import ModelClient
from bob_tui.core.providers.facilities import Facilities
from bob_tui.core.settings.folders import Folders
from bob_tui.core.settings.model import Profile, ProxySettings
from tests.support.model import Reply

RECORDINGS = Path(__file__).parents[1] / "recordings"
READ_FILE = ToolSpec(
    "read_file", "Reads.", {"type": "object", "properties": {"path": {"type": "string"}}}
)
HI = UserMessage("hi")


def recording(name, status=200):
    data = (RECORDINGS / name).read_bytes()
    return Reply([data[at : at + 97] for at in range(0, len(data), 97)], status)


def reads(*paths):
    return [("read_file", {"path": path}) for path in paths]


def round_of(heard):
    """An answer as the history keeps it, with a result for each call."""
    return [heard.message, *(ToolResult(made.id, "out") for made in heard.end.calls)]


@dataclass
class Heard:
    answer: str = ""
    reasoning: str = ""
    retries: list = field(default_factory=list)
    end: Completion | None = None

    @property
    def calls(self):
        return [(call.name, json.loads(call.arguments)) for call in self.end.calls]

    @property
    def message(self):
        end = self.end
        return AssistantMessage(self.answer, end.calls, origin=end.origin, replay=end.replay)


class Asker:
    """Requests that name another host go to the scripted model all the same, as their proxy."""

    def __init__(self, model):
        self.model = model
        self.notices = []
        self.waits = []
        self.client = None
        self._network = Network(ProxySettings(url=model.url.removesuffix("/v1")))

    def use(self, team_id="", **fields):
        folders = Folders.locate()
        profile = Profile(**{"name": "P", "endpoint": self.model.url, "model": "m"} | fields)
        facilities = Facilities(
            folders,
            self._network,
            SecretStore(folders),
            lambda _, text: self.notices.append(text),
            team_id,
            "task-1",
        )
        self.client = ModelClient(profile, facilities)
        return self.client

    async def __call__(self, *replies, history=(HI,), tools=(READ_FILE,), **fields):
        """Goes on with the last profile, unless fields for a new one are given."""
        if fields or not self.client:
            self.use(**fields)
        self.model.script(*replies)
        heard = Heard()
        async for item in self.client.stream(ModelRequest("system", history, tools)):
            match item:
                case Piece(kind, text):
                    setattr(heard, kind, getattr(heard, kind) + text)
                case Discard():
                    heard.answer = heard.reasoning = ""
                case Retry():
                    heard.retries.append(item)
                case Waiting(text):
                    self.waits.append(text)
                case Completion():
                    heard.end = item
        return heard

    async def close(self):
        await self._network.aclose()
