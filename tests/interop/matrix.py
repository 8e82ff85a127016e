"""Who calls whom through what. Select cells by name: `-k direct`, `-k sidecar-py1.rest-to-py3`."""

import contextlib
import itertools
from dataclasses import dataclass

from .callers import Caller, start_driver
from .processes import HOST
from .sdks import GRPC, HTTP_BINDINGS, JS1, JS3, JSONRPC, PY1, PY3, REST, Sdk
from .servers import start_agents, start_sidecar

DIRECT, SIDECAR, MIDDLEWARE, TRANSPORT = "direct", "sidecar", "middleware", "transport"


@dataclass(frozen=True)
class Peer:
    sdk: Sdk
    binding: str
    dual: bool = False  # An agent with its 0.3 layer on. The bridge still calls it in 1.0.

    @property
    def version(self):
        return self.sdk.version

    def __str__(self):
        binding = {JSONRPC: "jsonrpc", REST: "rest", GRPC: "grpc"}[self.binding]
        return f"{'dual' if self.dual else self.sdk.name}.{binding}"


@dataclass(frozen=True)
class Cell:
    mount: str
    caller: Peer
    agent: Peer

    @property
    def crosses_versions(self):
        return self.caller.version != self.agent.version

    @property
    def untouched(self):
        """The caller speaks the agent's dialect, so the pair behaves as it does with no shim."""
        same = not self.crosses_versions and self.caller.binding == self.agent.binding
        # On 0.3 REST the two SDKs encode files differently, so that pair is translated.
        clash = self.agent.binding == REST and {self.caller.sdk, self.agent.sdk} == {PY3, JS3}
        return same and not clash

    @property
    def needs_node(self):
        return self.caller.sdk.is_js or self.agent.sdk.is_js

    def __str__(self):
        return f"{self.mount}-{self.caller}-to-{self.agent}"


def cells(mount, callers, agents):
    return [Cell(mount, *pair) for pair in itertools.product(callers, agents)]


PYTHON = [Peer(sdk, binding) for sdk in (PY3, PY1) for binding in sdk.bindings]
PYTHON_HTTP = [peer for peer in PYTHON if peer.binding != GRPC]
JS = [Peer(sdk, binding) for sdk in (JS3, JS1) for binding in sdk.bindings]
DUAL = [Peer(PY1, binding, dual=True) for binding in HTTP_BINDINGS]

CELLS = [
    # The control: a scenario that fails here is wrong about the SDKs, not about the bridge.
    *(cell for cell in cells(DIRECT, PYTHON + JS, PYTHON + JS) if cell.untouched),
    *cells(SIDECAR, PYTHON, PYTHON),
    *cells(SIDECAR, JS, PYTHON_HTTP + JS),
    *cells(SIDECAR, PYTHON_HTTP, JS + DUAL),
    *cells(MIDDLEWARE, PYTHON_HTTP, PYTHON_HTTP),
    *cells(TRANSPORT, PYTHON_HTTP, PYTHON_HTTP),
]


class Lab(contextlib.ExitStack):
    """Starts each process when a cell first needs it, and keeps it until the lab closes."""

    def __init__(self):
        super().__init__()
        self.started = {}

    def shared(self, start, *arguments, **options):
        key = (start, arguments, *options.items())
        if key not in self.started:
            # Stays if the start fails, so that a thousand tests do not each try again.
            self.started[key] = None
            self.started[key] = self.enter_context(start(*arguments, **options))
        assert self.started[key], f"{start.__name__}{arguments} failed in an earlier test"
        return self.started[key]

    def agent(self, peer, middleware=False):
        flags = ["--compat"] * peer.dual + ["--middleware"] * middleware
        bindings = HTTP_BINDINGS if middleware else peer.sdk.bindings
        return self.shared(start_agents, peer.sdk, bindings, *flags)[peer.binding]

    def entrance(self, cell):
        """The server that the cell's caller connects to."""
        agent = self.agent(cell.agent, middleware=cell.mount == MIDDLEWARE)
        if cell.mount != SIDECAR:
            return agent
        flags = ["--webhook-allow", HOST]
        if agent.grpc_port:
            flags += ["--upstream-grpc", f"{HOST}:{agent.grpc_port}"]
        return self.shared(start_sidecar, agent.url, *flags, grpc=cell.caller.binding == GRPC)

    def caller(self, cell):
        driver = self.shared(start_driver, cell.caller.sdk)
        url = self.entrance(cell).url
        return Caller(driver, url, cell.caller.binding, translate=cell.mount == TRANSPORT)
