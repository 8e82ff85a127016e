"""A client changes all at once or not at all, so its edits are gathered before any is made."""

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


class Client(NamedTuple):
    """The requests of one module. What it does with cards stands or falls on its own."""

    path: Path
    concern: str


class Plan:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.facts = job.facts
        self.edits: dict[cst.CSTNode, Edit] = {}
        self.obstacles: dict[Client, str] = {}
        self._clients: dict[cst.CSTNode, set[Client]] = defaultdict(set)

    def client(self, request: cst.Call) -> Client:
        concern = "calls" if self.facts.requests[request].operations else "card"
        return Client(self.facts.path(request), concern)

    def edit(self, clients: Iterable[Client], node: cst.CSTNode, edit: Edit) -> None:
        self.edits[node] = edit
        self._clients[node].update(clients)
        if (path := self.facts.path(node)) not in self.job.files:
            self.refuse(
                self._clients[node], f"part of it is in {path.name}, which is not being migrated"
            )

    def refuse(self, clients: Iterable[Client], reason: str) -> None:
        for client in clients:
            self.obstacles.setdefault(client, reason)

    def has_edits(self, client: Client) -> bool:
        return any(client in clients for clients in self._clients.values())

    def settle(self) -> None:
        """Withdraw the edits of each refused client, and refuse those that share one of them."""
        while blocked := [n for n in self.edits if not self._clients[n].isdisjoint(self.obstacles)]:
            for node in blocked:
                del self.edits[node]
                self.refuse(self._clients[node], "it shares code with a client that was left")

    def quote(self, node: cst.CSTNode) -> str:
        """A short extract of the user's code, to name the obstacle by."""
        code = " ".join(cst.Module([]).code_for_node(node).split())
        return f"`{textwrap.shorten(code, 50, placeholder=' ...')}`"
