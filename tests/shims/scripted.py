"""A JSON-RPC agent that does whatever a test says, and servers in threads on loopback."""

import asyncio
import contextlib
import inspect
import json
import socket
import threading

import httpx
import uvicorn
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse

from a2a_shims.agents.probe import MISSING_TASK
from a2a_shims.sidecar.head_limit import LimitedHeadProtocol
from a2a_translator import downgrade, upgrade
from a2a_translator.vocabulary import CARD_PATH, METHODS

NEW = {"A2A-Version": "1.0"}


@contextlib.contextmanager
def serving(app, port=0, lifespan="off"):
    """Yields the base URL."""
    config = uvicorn.Config(
        app,
        lifespan=lifespan,
        interface="asgi3",
        log_config=None,
        proxy_headers=False,
        server_header=False,
        http=LimitedHeadProtocol,
        ws="none",
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", port)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


def task(state="completed", id="t", **members):
    return {"kind": "task", "id": id, "contextId": "c", "status": {"state": state}, **members}


def status(state, final=False, id="t"):
    event = {"kind": "status-update", "taskId": id, "contextId": "c", "final": final}
    return event | {"status": {"state": state}}


def artifact(*texts):
    return {"artifactId": "a", "parts": [{"kind": "text", "text": text} for text in texts]}


def chunk(text, append=True):
    event = {"kind": "artifact-update", "taskId": "t", "contextId": "c", "append": append}
    return event | {"artifact": artifact(text)}


def message(**members):
    parts = [{"kind": "text", "text": "hi"}]
    return {"kind": "message", "messageId": "m", "role": "user", "parts": parts, **members}


class Refusal(Exception):
    def __init__(self, code):
        self.error = {"code": code, "message": f"Refused with {code}"}


class ScriptedAgent:
    """Scripts are written in 0.3's terms, whichever version the agent speaks.

    A script gives a result, a list or async generator of events, or a whole Response.
    """

    def __init__(self, version="0.3", path="/"):
        self.version = version
        self.path = path
        self.tasks = {}
        self.calls = []
        self.others = []
        self.gate = None
        self.scripts = {"message/send": lambda params: task(), "tasks/get": self.get_task}
        self.card = {
            "name": "Scripted",
            "description": "",
            "version": "1",
            "url": f"http://agent.internal:9999{path}",
            "capabilities": {"streaming": True, "pushNotifications": True},
            "defaultInputModes": [],
            "defaultOutputModes": [],
            "skills": [],
        }

    def get_task(self, params):
        if params["id"] not in self.tasks:
            raise Refusal(-32001)
        return self.tasks[params["id"]]

    def called(self, method):
        return [call for call in self.calls if call.old["method"] == method]

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        response = (self.gate and self.gate(request)) or await self.answer(request)
        await response(scope, receive, send)

    async def answer(self, request):
        if request.url.path == CARD_PATH and self.card:
            return JSONResponse(self.card)
        request.text = await request.body()
        if (request.method, request.url.path) != ("POST", self.path):
            self.others.append(request)
            return JSONResponse({"detail": "Not Found"}, 404)
        call = json.loads(request.text)

        def envelope(**member):
            return {"jsonrpc": "2.0", "id": call["id"], **member}

        def reply(result):
            if self.version == "0.3":
                return envelope(result=result)
            return upgrade(envelope(result=result), method=call["method"])

        try:
            if METHODS.get(call["method"], "--")[1] != self.version:
                raise Refusal(-32601)
            request.old = downgrade(call, on_loss=str)
            if MISSING_TASK.encode() not in request.text:
                self.calls.append(request)
            result = self.scripts[request.old["method"]](request.old.get("params"))
            result = await result if inspect.isawaitable(result) else result
        except Refusal as refusal:
            return JSONResponse(envelope(error=refusal.error))
        if isinstance(result, Response):
            return result
        if not METHODS[call["method"]][0].streams:
            return JSONResponse(reply(result))

        async def frames():
            async for event in each(result):
                yield event if isinstance(event, bytes) else f"data: {json.dumps(reply(event))}\n\n"

        return StreamingResponse(frames(), media_type="text/event-stream")


async def each(events):
    if isinstance(events, list):
        for event in events:
            await asyncio.sleep(0)
            yield event
    else:
        async for event in events:
            yield event


class Caller(httpx.Client):
    """Takes calls in 0.3's terms, and makes them in its own version."""

    def __init__(self, url, version, **options):
        super().__init__(base_url=url, timeout=20, trust_env=False, **options)
        self.version = version
        self.headers.update(NEW if version == "1.0" else {})

    def body(self, method, **params):
        call = {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}
        return upgrade(call) if self.version == "1.0" and "/" in method else call

    def call(self, method, **params):
        return self.post("/", json=self.body(method, **params)).json()

    def say(self, **members):
        return self.call("message/send", message=message(**members))

    @contextlib.contextmanager
    def listening(self, method="message/stream", **params):
        body = self.body(method, **params or {"message": message()})
        with self.stream("POST", "/", json=body) as reply:
            lines = (line for line in reply.iter_lines() if line.startswith(("data:", "{")))
            yield (json.loads(line.removeprefix("data:")) for line in lines)

    def hear(self, method="message/stream", **params):
        with self.listening(method, **params) as frames:
            return list(map(gist, frames))


def gist(frame):
    """A frame of either version in a few words, such as "status-update completed final"."""
    if "error" in frame:
        return f"error {frame['error']['code']}"
    event = downgrade(frame["result"])
    words = [event["kind"], *([event["status"]["state"]] if "status" in event else [])]
    artifacts = event.get("artifacts", [event["artifact"]] if "artifact" in event else [])
    words += (part["text"] for each in artifacts for part in each["parts"])
    return " ".join(words + ["final"] * bool(frame["result"].get("final")))
