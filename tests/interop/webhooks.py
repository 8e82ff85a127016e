"""A webhook receiver on loopback."""

import contextlib
import json
import threading
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .processes import HOST


@dataclass
class Delivery:
    headers: Message = field(repr=False)
    body: dict


@dataclass
class Webhook:
    url: str
    status: int
    deliveries: list[Delivery] = field(default_factory=list)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        webhook = self.server.webhooks[self.path]
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        webhook.deliveries.append(Delivery(self.headers, body))
        self.send_response(webhook.status)
        self.send_header("content-length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


class Receiver(ThreadingHTTPServer):
    def __init__(self):
        super().__init__((HOST, 0), Handler)
        self.webhooks = {}

    def webhook(self, status=200):
        """A fresh URL, which records what it is sent and answers with `status`."""
        path = f"/hooks/{len(self.webhooks)}"
        self.webhooks[path] = Webhook(f"http://{HOST}:{self.server_port}{path}", status)
        return self.webhooks[path]


@contextlib.contextmanager
def start_receiver():
    with Receiver() as receiver:
        threading.Thread(target=receiver.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield receiver
        finally:
            receiver.shutdown()
