"""Which agent a path leads to. One origin can hold several, and paths that are no agent's."""

from typing import Final

from a2a_shims.agents.agent import Agent
from a2a_shims.agents.discovery import GrpcAgent
from a2a_shims.http import Request, Wire
from a2a_shims.settings import Settings

_REMEMBERED: Final = 256


class Directory:
    """`root` is the path of the agent that the mount stands for, if it stands for one."""

    def __init__(
        self, wire: Wire, settings: Settings, root: str | None, grpc: GrpcAgent | None = None
    ) -> None:
        self._wire = wire
        self._settings = settings
        self._agents: dict[str, Agent] = {}
        self.root = None if root is None else Agent(wire, root, settings, grpc)

    def at(self, prefix: str) -> Agent:
        if root := self.root_at(prefix):
            return root
        if prefix not in self._agents:
            if len(self._agents) >= _REMEMBERED:
                del self._agents[next(iter(self._agents))]
            self._agents[prefix] = Agent(self._wire, prefix, self._settings)
        return self._agents[prefix]

    def root_at(self, prefix: str) -> Agent | None:
        root = self.root
        if root is None or prefix == root.prefix:
            return root
        endpoints = root.known.endpoints if root.known else ()
        return root if any(e.path.rstrip("/") == prefix for e in endpoints) else None

    async def find(self, prefix: str, on_behalf: Request) -> Agent | None:
        if self.root and not self.root.known:
            await self.root.profile(on_behalf)
        agent = self.at(prefix)
        return agent if agent is self.root or (await agent.profile(on_behalf)).exists else None
