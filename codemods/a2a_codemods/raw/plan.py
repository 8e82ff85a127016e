"""A client changes all at once or not at all, so its edits are gathered before any is made."""

import enum
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import libcst as cst

from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Replacement

Edit = Callable[[File], Replacement]


class Side(enum.Enum):
    """What an edit or an obstacle concerns. A side that is refused is converted at run time."""

    WHOLE = enum.auto()
    PAYLOADS = enum.auto()
    READS = enum.auto()


class Client(NamedTuple):
    """The requests of one module. Its use of cards may fall alone, and falls with its calls."""

    path: Path
    concern: str
    side: Side = Side.WHOLE

    @property
    def whole(self) -> "Client":
        return self._replace(side=Side.WHOLE)

    @property
    def payloads(self) -> "Client":
        return self._replace(side=Side.PAYLOADS)

    @property
    def reads(self) -> "Client":
        return self._replace(side=Side.READS)


class Plan:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.facts = job.facts
        self.edits: dict[cst.CSTNode, Edit] = {}
        self.obstacles: dict[Client, str] = {}
        # The obstacles that hold back clients all over the project.
        self.common_causes: set[str] = set()
        self.notes: dict[cst.CSTNode, list[tuple[Client, str]]] = defaultdict(list)
        self._clients: dict[cst.CSTNode, set[Client]] = defaultdict(set)
        self._edited: set[Client] = set()

    def client(self, request: cst.Call) -> Client:
        concern = "calls" if self.facts.requests[request].operations else "card"
        return Client(self.facts.path(request), concern)

    def edit(self, clients: Iterable[Client], node: cst.CSTNode, edit: Edit) -> None:
        self.edits[node] = edit
        self._clients[node].update(clients)
        self._edited.update(client.whole for client in self._clients[node])
        # A bare name is put to the rules only if it is near.
        self.job.near_a2a.add(node)
        if (path := self.facts.path(node)) not in self.job.files:
            self.refuse(
                self._clients[node], f"part of it is in {path.name}, which is not being migrated"
            )

    def note(self, clients: Iterable[Client], node: cst.CSTNode, difference: str) -> None:
        """Mark what will differ here, unless these clients end up refused."""
        self.notes[node] += ((client, difference) for client in clients)
        self.job.near_a2a.add(node)

    def refuse(self, clients: Iterable[Client], reason: str) -> None:
        for client in clients:
            self.obstacles.setdefault(client, reason)
            if client == Client(client.path, "calls"):
                for concern in ("card", "card path"):
                    self.obstacles.setdefault(Client(client.path, concern), reason)

    def is_refused(self, client: Client) -> bool:
        return client in self.obstacles or client.whole in self.obstacles

    def is_converted(self, side: Client) -> bool:
        """Whether the client speaks 1.0, but this side of it keeps its 0.3 shapes."""
        return side in self.obstacles and side.whole not in self.obstacles

    def needs_change(self, client: Client) -> bool:
        return client in self._edited or client.reads in self.obstacles

    def settle(self) -> None:
        """Withdraw the edits of each refused client, and refuse those that share one of them."""
        while blocked := [n for n in self.edits if any(map(self.is_refused, self._clients[n]))]:
            for node in blocked:
                del self.edits[node]
                self.refuse(self._clients.pop(node), "it shares code with a client that was left")

    def quote(self, node: cst.CSTNode) -> str:
        """A short extract of the user's code, to name the obstacle by."""
        code = " ".join(cst.Module([]).code_for_node(node).split())
        return f"`{textwrap.shorten(code, 50, placeholder=' ...')}`"
