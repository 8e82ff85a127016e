"""A sidecar as its operator sees it, in front of a small 0.3 agent whose calls can be held open."""

import contextlib
import json
import threading
import uuid
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from tests.interop.processes import HOST, PATIENCE, Child, free_port
from tests.interop.servers import start_sidecar

HOLD = "hold"  # The agent finishes a message with this text only when it is released.

# A new connection for each request, so that any worker may take it.
http = httpx.Client(
    timeout=PATIENCE, trust_env=False, limits=httpx.Limits(max_keepalive_connections=0)
)


class AgentHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.begin(self.server.get_status, "text/plain")

    def do_POST(self):
        call = json.loads(self.rfile.read(int(self.headers["content-length"])))
        params = call["params"]
        if call["method"] in ("message/send", "message/stream"):
            self.perform(call)
        elif call["method"] != "tasks/get":
            self.answer(call, error={"code": -32601, "message": "Method not found"})
        elif params["id"] in self.server.tasks:
            self.answer(call, result=self.server.tasks[params["id"]])
        else:
            self.answer(call, error={"code": -32001, "message": f"No task {params['id']}"})

    def perform(self, call):
        self.server.last_headers = self.headers
        task = {"kind": "task", "id": uuid.uuid4().hex, "contextId": "context"}
        self.server.tasks[task["id"]] = done = task | {"status": {"state": "completed"}}
        if call["method"] == "message/send":
            self.answer(call, result=done)
            return
        self.begin(200, "text/event-stream")
        self.emit(call, task | {"status": {"state": "working"}})
        if call["params"]["message"]["parts"][0]["text"] == HOLD:
            self.server.released.wait(PATIENCE)
        update = {"kind": "status-update", "taskId": task["id"], "contextId": "context"}
        with contextlib.suppress(ConnectionError):
            self.emit(call, update | {"status": done["status"], "final": True})

    def begin(self, status, media):
        self.send_response(status)
        self.send_header("content-type", media)
        self.end_headers()

    def answer(self, call, **member):
        self.begin(200, "application/json")
        self.wfile.write(json.dumps({"jsonrpc": "2.0", "id": call["id"], **member}).encode())

    def emit(self, call, event):
        frame = json.dumps({"jsonrpc": "2.0", "id": call["id"], "result": event})
        self.wfile.write(f"data: {frame}\n\n".encode())

    def log_message(self, *_):
        pass


class Agent(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, port):
        super().__init__((HOST, port), AgentHandler)
        self.url = f"http://{HOST}:{self.server_port}"
        self.tasks = {}
        self.last_headers = None
        self.get_status = 404
        self.released = threading.Event()


@contextlib.contextmanager
def in_thread(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def start_agent(port=0):
    return in_thread(Agent(port))


def message(version, text="hello", **members):
    if version == "1.0":
        return {
            "messageId": uuid.uuid4().hex,
            "role": "ROLE_USER",
            "parts": [{"text": text}],
        } | members
    parts = [{"kind": "text", "text": text}]
    return {"kind": "message", "messageId": uuid.uuid4().hex, "role": "user", "parts": parts}


def rpc(method, params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


@dataclass
class Caller:
    """Speaks JSON-RPC, where the method's name settles the version."""

    url: str

    def call(self, method, params, /, **options):
        return http.post(self.url, json=rpc(method, params), **options).json()

    def send(self, version, **options):
        method = "SendMessage" if version == "1.0" else "message/send"
        return self.call(method, {"message": message(version)}, **options)["result"]

    @contextlib.contextmanager
    def stream(self, version, text=HOLD):
        """The events after the first, which has arrived by then."""
        method = "SendStreamingMessage" if version == "1.0" else "message/stream"
        call = rpc(method, {"message": message(version, text)})
        with http.stream("POST", self.url, json=call) as reply:
            lines = (line for line in reply.iter_lines() if line.startswith("data:"))
            events = (json.loads(line.removeprefix("data:"))["result"] for line in lines)
            next(events)
            yield events


@dataclass
class Sidecar(Caller):
    child: Child
    port: int
    admin_url: str | None

    def admin(self, path, **options):
        return http.get(self.admin_url + path, **options)

    def status(self):
        return self.admin("/status.json").json()

    def samples(self):
        families = text_string_to_metric_families(self.admin("/metrics").text)
        return [sample for family in families for sample in family.samples]

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        return sum(
            sample.value
            for sample in self.samples()
            if sample.name == f"a2a_sidecar_{name}" and labels.items() <= sample.labels.items()
        )

    def logs(self, **members):
        lines = [json.loads(line) for line in self.child.log().splitlines()]
        return [line for line in lines if members.items() <= line.items()]

    def workers(self):
        children = psutil.Process(self.child.process.pid).children()
        return [child for child in children if "--multiprocessing-fork" in child.cmdline()]

    def exit_status(self):
        return self.child.process.wait(PATIENCE)

    def stop(self):
        self.child.process.terminate()
        assert self.exit_status() == 0


@contextlib.contextmanager
def operate(upstream, *flags, admin=True, env=None):
    admin_port = free_port()
    flags += ("--admin-port", admin_port) if admin else ()
    with start_sidecar(upstream, *flags, env=env) as server:
        admin_url = f"http://{HOST}:{admin_port}" if admin else None
        sidecar = Sidecar(server.url, server.child, server.port, admin_url)
        try:
            http.get(f"{server.url}/started")  # Waits in the backlog until a worker is up.
            yield sidecar
        finally:
            print(server.child.log())  # Shown if the test fails.
