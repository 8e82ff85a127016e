"""The stock clients, seen from a test. Results are in the neutral form of `stock`."""

import contextlib
import json
import queue
import threading
import uuid
from dataclasses import dataclass, field

from .processes import PATIENCE
from .stock.steps import release, reply, script, text


def unique():
    return uuid.uuid4().hex


class CallError(Exception):
    """The client raised. `signal` is what a program would tell the error by: a class or a code."""

    def __init__(self, signal, text):
        super().__init__(f"{signal}\n{text}")
        self.signal = signal


class Answers:
    """The values that one command yields, as they arrive, and then its HTTP response headers."""

    def __init__(self, child):
        self.child = child
        self.lines = queue.SimpleQueue()
        self.seen = []
        self.headers = None

    def __iter__(self):
        return self

    def __next__(self):
        if self.headers is not None:
            raise StopIteration
        try:
            line = self.lines.get(timeout=PATIENCE)
        except queue.Empty:
            raise TimeoutError(f"nothing after {self.seen}\n{self.child.log()[-2000:]}") from None
        if "error" in line:
            raise CallError(**line["error"])
        if "headers" in line:
            self.headers = line["headers"]
            raise StopIteration
        self.seen.append(line["value"])
        return line["value"]


class Driver:
    """A process that runs one SDK's client for any number of callers."""

    def __init__(self, child):
        self.child = child
        self.pending = {}

    def submit(self, **command):
        command["id"] = unique()
        answers = self.pending[command["id"]] = Answers(self.child)
        self.child.process.stdin.write(json.dumps(command).encode() + b"\n")
        self.child.process.stdin.flush()
        return answers

    def read(self):
        for line in map(json.loads, self.child.process.stdout):
            self.pending[line["id"]].lines.put(line)
            if "value" not in line:
                del self.pending[line["id"]]


@contextlib.contextmanager
def start_driver(sdk):
    with sdk.run("driver", piped=True) as child:
        driver = Driver(child)
        reader = threading.Thread(target=driver.read, daemon=True)
        reader.start()
        try:
            yield driver
        finally:
            child.process.kill()
            reader.join()


@dataclass
class Caller:
    """A client that finds the agent by the card at `url`, and has credentials of its own."""

    driver: Driver
    url: str
    binding: str
    translate: bool = False  # Through TranslatingTransport. Python over HTTP only.
    token: str | None = field(default_factory=unique)

    def submit(self, op, **arguments):
        caller = {name: value for name, value in vars(self).items() if name != "driver"}
        return self.driver.submit(op=op, arguments=arguments, caller=caller)

    def call(self, op, **arguments):
        [value] = self.submit(op, **arguments)
        return value

    def start(self, *steps, parts=(), streaming=False, message=None, **options):
        """Sends a script and `parts`. `message` overrides members, such as `taskId`."""
        parts = [script(*steps), *parts] if steps else parts
        message = {"id": unique(), "role": "user", "parts": parts, **(message or {})}
        defaults = {"blocking": True} | dict.fromkeys(["history", "push", "metadata", "extensions"])
        return self.submit("send", message=message, streaming=streaming, **defaults | options)

    def send(self, *steps, **options):
        [result] = self.start(*steps, **options)
        return result

    def stream(self, *steps, **options):
        return self.start(*steps, streaming=True, **options)

    def release(self, gate):
        self.send(release(gate), reply(text("released")))

    def subscribe(self, task):
        return self.submit("subscribe", task=task)

    def get(self, task, history=None):
        return self.call("get", task=task, history=history)

    def cancel(self, task):
        return self.call("cancel", task=task)

    def list_tasks(self, **filters):
        defaults = dict.fromkeys(["context", "state", "size", "page", "artifacts", "history"])
        return self.call("list_tasks", **defaults | filters)

    def create_push(self, task, push):
        return self.call("create_push", task=task, push=push)

    def get_push(self, task, config):
        return self.call("get_push", task=task, config=config)

    def list_push(self, task):
        return self.call("list_push", task=task)

    def delete_push(self, task, config):
        self.call("delete_push", task=task, config=config)

    def card(self):
        return self.call("card")

    def extended_card(self):
        return self.call("extended_card")
