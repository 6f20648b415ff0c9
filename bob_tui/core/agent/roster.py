"""Who the session's sub-agents are and how each is doing: published and saved at each change."""

from dataclasses import replace
from typing import Any

from bob_tui.core import events
from bob_tui.core.bus import Publish
from bob_tui.core.progress import SubAgent
from bob_tui.core.storage.store import SavedSession, SessionStore

LISTED_FINISHED = 50


class Roster:
    def __init__(self, store: SessionStore, saved: SavedSession, publish: Publish) -> None:
        self._store = store
        self._publish = publish
        known = sorted((r for r in saved.records if isinstance(r, SubAgent)), key=lambda a: a.key)
        self._last_key = known[-1].key if known else 0
        self._agents = {
            agent.key: agent
            if agent.finished
            else replace(agent, state="cancelled", tool="", started_ms=0)
            for agent in known[-LISTED_FINISHED:]
        }

    @property
    def listed(self) -> tuple[SubAgent, ...]:
        return tuple(self._agents.values())

    def get(self, key: int) -> SubAgent:
        return self._agents[key]

    def add(self, parent: int, prompt: int, task: str) -> int:
        self._last_key += 1
        finished = [agent for agent in self.listed if agent.finished]
        for old in finished[:-LISTED_FINISHED]:
            del self._agents[old.key]
        self._put(SubAgent(self._last_key, parent, prompt, task))
        return self._last_key

    def update(self, key: int, **changes: Any) -> None:
        if (agent := replace(self._agents[key], **changes)) != self._agents[key]:
            self._put(agent)

    def _put(self, agent: SubAgent) -> None:
        self._agents[agent.key] = agent
        self._store.save_record(agent)
        self._publish(events.SubAgentsChanged(self.listed))
