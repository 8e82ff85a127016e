"""A small agent whose card, and whose way of answering, a test can choose."""

import contextlib
import json
import threading
from dataclasses import dataclass, field

import uvicorn
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse

from tests.interop.processes import HOST, eventually

CARD_PATH = "/.well-known/agent-card.json"
COMMON = {
    "name": "Small agent",
    "description": "Knows no task",
    "version": "1",
    "capabilities": {},
    "defaultInputModes": ["text/plain"],
    "defaultOutputModes": ["text/plain"],
    "skills": [],
}
METHODS = {
    "0.3": {
        "tasks/get": "get",
        "message/send": "send",
        "agent/getAuthenticatedExtendedCard": "card",
    },
    "1.0": {"GetTask": "get", "SendMessage": "send", "GetExtendedAgentCard": "card"},
}
REPLIES = {
    "0.3": {
        "kind": "message",
        "messageId": "m",
        "role": "agent",
        "parts": [{"kind": "text", "text": "hi"}],
    },
    "1.0": {"message": {"messageId": "m", "role": "ROLE_AGENT", "parts": [{"text": "hi"}]}},
}


def old_card(url, **members):
    return {**COMMON, "url": url, **members}


def new_card(url, *versions, **members):
    interfaces = [
        {"url": url, "protocolBinding": "JSONRPC", "protocolVersion": version}
        for version in versions or ["1.0"]
    ]
    return {**COMMON, "supportedInterfaces": interfaces, **members}


@dataclass
class CardAgent:
    """An ASGI app that speaks JSON-RPC, and notes each operation that it is asked for."""

    card: object = None
    speaks: tuple = ("0.3",)
    card_path: str = CARD_PATH
    rpc_path: str = "/"
    operations: tuple = ("get", "send", "card")
    token: str | None = None
    asked: list = field(default_factory=list)
    url: str = ""

    async def __call__(self, scope, receive, send):
        response = await self._answer(Request(scope, receive))
        await response(scope, receive, send)

    async def _answer(self, request):
        path = request.url.path
        if path == self.card_path and self.card is not None:
            return PlainTextResponse(json.dumps(self.card), media_type="application/json")
        if self.token and request.headers.get("authorization") != f"Bearer {self.token}":
            return PlainTextResponse("Who are you?", 401)
        if f"{path}/" == self.rpc_path:
            return RedirectResponse(self.rpc_path, 307)
        if (request.method, path) != ("POST", self.rpc_path):
            return PlainTextResponse("Not found", 404)
        call = await request.json()
        return JSONResponse({"jsonrpc": "2.0", "id": call["id"], **self._outcome(call["method"])})

    def _outcome(self, method):
        for version in self.speaks:
            if (operation := METHODS[version].get(method)) in self.operations:
                self.asked.append(operation)
                if operation == "get":
                    return {"error": {"code": -32001, "message": "Task not found"}}
                return {"result": self.card if operation == "card" else REPLIES[version]}
        return {"error": {"code": -32601, "message": "Method not found"}}


@contextlib.contextmanager
def serving(agent, **options):
    """Serves the agent on loopback, and sets its `url`. The options are uvicorn's."""
    config = uvicorn.Config(agent, HOST, 0, lifespan="off", ws="none", log_config=None, **options)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        eventually(lambda: server.started)
        port = server.servers[0].sockets[0].getsockname()[1]
        agent.url = f"{'https' if config.is_ssl else 'http'}://{HOST}:{port}"
        yield agent
    finally:
        server.should_exit = server.force_exit = True
        thread.join()
