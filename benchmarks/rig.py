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

ROUND_SECONDS = 0.7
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
def start_app(name, port=None, idle=600, **env):
    port = port or free_port()
    command = [sys.executable, "-m", "uvicorn", f"benchmarks.{name}:app", "--port", port]
    command += [
        "--lifespan=off",
        "--no-access-log",
        "--backlog=8192",
        f"--timeout-keep-alive={idle}",
    ]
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
    """Seconds on a CPU, over all the server's threads, to the nanosecond."""
    threads = Path(f"/proc/{server.child.process.pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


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


def cpu_per_call(subjects, connections=32, rounds=7):
    """For each (server, call), the median of rounds taken in turn, so that noise is shared."""

    def run(server, call, count):
        before, start = cpu(server), time.perf_counter()
        made = len(asyncio.run(latencies(server.url, call, count, connections)))
        return (cpu(server) - before) / made, made / (time.perf_counter() - start)

    for subject in subjects:
        run(*subject, connections)
    counts = [int(ROUND_SECONDS * run(*subject, 8 * connections)[1]) for subject in subjects]
    costs = [
        [run(*subject, count)[0] for subject, count in zip(subjects, counts, strict=True)]
        for _ in range(rounds)
    ]
    return [statistics.median(each) for each in zip(*costs, strict=True)]
