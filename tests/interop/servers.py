"""Stock agents and the sidecar, as child processes on loopback."""

import contextlib
import sys
from dataclasses import dataclass

from .processes import HOST, Child, free_port, running
from .sdks import GRPC


@dataclass
class Server:
    child: Child
    port: int
    grpc_port: int | None = None

    @property
    def url(self):
        return f"http://{HOST}:{self.port}"


@contextlib.contextmanager
def start_agents(sdk, bindings, *flags):
    """One process with a separate agent for each binding: {binding: Server}.

    The Python agents take the flags of stock/agent.py, such as --compat and --middleware.
    """
    ports = {each: [free_port() for _ in range(2 if each == GRPC else 1)] for each in bindings}
    specs = [f"--serve={each}:{':'.join(map(str, ports[each]))}" for each in bindings]
    every_port = [port for each in bindings for port in ports[each]]
    with sdk.run("agent", *specs, *flags, ports=every_port) as child:
        yield {each: Server(child, *ports[each]) for each in bindings}


@contextlib.contextmanager
def start_agent(sdk, binding, *flags):
    with start_agents(sdk, [binding], *flags) as agents:
        yield agents[binding]


@contextlib.contextmanager
def start_sidecar(upstream, *flags, grpc=False, port=None, env=None):
    """A sidecar in front of the agent at the URL `upstream`; `grpc` adds a port for gRPC."""
    ports = [port or free_port()]
    command = [sys.executable, "-m", "a2a_shims", "serve", "--upstream", upstream]
    command += ["--port", ports[0], *flags]
    if grpc:
        ports.append(free_port())
        command += ["--grpc-port", ports[1]]
    with running(command, ports=ports, env=env) as child:
        yield Server(child, *ports)
