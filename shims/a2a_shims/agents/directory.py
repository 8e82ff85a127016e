"""Which agent a path leads to. One origin can hold several, and paths that are no agent's."""

import contextlib
import time
from typing import Final

from a2a_shims.agents.agent import Agent
from a2a_shims.agents.discovery import GrpcAgent, parsed
from a2a_shims.bounded import remember
from a2a_shims.http import Request, Wire, WireError
from a2a_shims.settings import Settings

_REMEMBERED: Final = 256
_NO_CARD_FOR: Final = 60.0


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
        return self._agents.get(prefix) or remember(
            self._agents, prefix, Agent(self._wire, prefix, self._settings), _REMEMBERED
        )

    def root_at(self, prefix: str) -> Agent | None:
        root = self.root
        if root is None or prefix == root.prefix:
            return root
        endpoints = root.known.endpoints if root.known else ()
        return root if any(e.path.rstrip("/") == prefix for e in endpoints) else None

    async def has_card(self, prefix: str, on_behalf: Request) -> bool:
        """Asks only for the card, which any server can be asked for without harm."""
        agent = self.at(prefix)
        if agent.known:
            return agent.known.exists
        if time.monotonic() < agent.no_card_until:
            return False
        with contextlib.suppress(WireError):
            if parsed(await agent.fetch_card(on_behalf)):
                return True
        agent.no_card_until = time.monotonic() + _NO_CARD_FOR
        return False

    async def find(self, prefix: str, on_behalf: Request) -> Agent | None:
        if self.root and not self.root.known:
            await self.root.profile(on_behalf)
        agent = self.at(prefix)
        return agent if agent is self.root or (await agent.profile(on_behalf)).exists else None
