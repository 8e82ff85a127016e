"""The processes that are measured, and bounded load on them, all on loopback."""

import asyncio
import contextlib
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import aiohttp
import psutil

from a2a_translator import downgrade, upgrade
from tests.environments import ROOT
from tests.interop.processes import HOST, free_port, running
from tests.interop.servers import Server

from . import documents

NGINX_CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{ worker_connections 1024; }}
http {{
    access_log off; keepalive_requests 1000000;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
    uwsgi_temp_path .; scgi_temp_path .;
    upstream agent {{ server {host}:{upstream}; keepalive 64; }}
    server {{
        listen {host}:{port};
        location / {{
            proxy_pass http://agent; proxy_http_version 1.1;
            proxy_set_header Connection ""; proxy_buffering off;
        }}
    }}
}}
"""


@contextlib.contextmanager
def start_app(name, port=None, **env):
    port = port or free_port()
    command = [sys.executable, "-m", "uvicorn", f"benchmarks.{name}:app", "--port", port]
    command += ["--lifespan=off", "--no-access-log", "--backlog=8192"]
    with running(command, ports=[port], env=env, cwd=ROOT) as child:
        yield Server(child, port)


@contextlib.contextmanager
def start_nginx(upstream):
    port = free_port()
    with tempfile.TemporaryDirectory() as home:
        config = Path(home, "nginx.conf")
        config.write_text(NGINX_CONFIG.format(host=HOST, upstream=upstream.port, port=port))
        with running(["nginx", "-p", home, "-c", config], ports=[port]) as child:
            yield Server(child, port)


def cpu(server):
    times = psutil.Process(server.child.process.pid).cpu_times()
    return times.user + times.system


def memory(server):
    return psutil.Process(server.child.process.pid).memory_info().rss


def peak_memory(server):
    status = Path(f"/proc/{server.child.process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024


@dataclass
class Call:
    """One request, and a piece of text that its reply must hold."""

    body: bytes | None
    expected: bytes
    path: str = "/"
    headers: dict = field(default_factory=dict)

    async def make(self, session, url):
        verb = "POST" if self.body else "GET"
        headers = {"Content-Type": "application/json", "Authorization": "Bearer a", **self.headers}
        async with session.request(verb, url + self.path, data=self.body, headers=headers) as reply:
            text = await reply.read()
        assert self.expected in text, text[:500]
        return text


def rpc(method, params, expected):
    body = documents.encoded({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    return Call(body, expected, headers={} if "/" in method else {"A2A-Version": "1.0"})


def send(version, order="m", part=None, **params):
    """A send to the quick agent, with `order` as the message's id."""
    message = documents.message(part=part) | {"messageId": order}
    streams = order.startswith("stream")
    if version == "0.3":
        method = "message/stream" if streams else "message/send"
        return rpc(method, {"message": message, **params}, b'"completed"')
    method = "SendStreamingMessage" if streams else "SendMessage"
    return rpc(method, {"message": upgrade(message), **params}, b"TASK_STATE_COMPLETED")


def rest_send(version):
    body = {"message": upgrade(documents.message())}
    if version == "0.3":
        body = downgrade(body, protojson=True)
    path, headers = ("/v1", {}) if version == "0.3" else ("", {"A2A-Version": "1.0"})
    return Call(documents.encoded(body), b"COMPLETED", f"{path}/message:send", headers)


def new_session():
    timeout = aiohttp.ClientTimeout(total=300)
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), timeout=timeout)


async def latencies(url, call, count, connections):
    taken = []

    async def caller(session):
        for _ in range(max(1, count // connections)):
            start = time.perf_counter()
            await call.make(session, url)
            taken.append(time.perf_counter() - start)

    async with new_session() as session:
        await asyncio.gather(*(caller(session) for _ in range(connections)))
    return taken


def cpu_per_call(server, call, connections=32, seconds=1.0, rounds=3):
    """The median of several rounds, each long enough for the CPU clock's ticks not to matter."""
    asyncio.run(latencies(server.url, call, connections, connections))
    start = time.perf_counter()
    warm_up = len(asyncio.run(latencies(server.url, call, 4 * connections, connections)))
    count = int(warm_up * seconds / (time.perf_counter() - start))
    costs = []
    for _ in range(rounds):
        before = cpu(server)
        made = len(asyncio.run(latencies(server.url, call, count, connections)))
        costs.append((cpu(server) - before) / made)
    return statistics.median(costs)
