"""Starts the agent and the real sidecar on loopback, calls them, and shows both sides."""

import asyncio
import contextlib
import json
import secrets
import socket
from collections.abc import AsyncIterator
from typing import Any

import click
import httpx
import uvicorn

from a2a_shims.agents.probe import MISSING_TASK
from a2a_shims.demo import agent
from a2a_shims.mounts.asgi import App, Message, Receive, Scope, Send
from a2a_shims.settings import IN_MEMORY
from a2a_shims.sidecar.server import Worker
from a2a_shims.sidecar.settings import SidecarSettings
from a2a_translator.vocabulary import CARD_PATH, VERSION_HEADER

_NEW = {"messageId": "m-1", "role": "ROLE_USER", "parts": [{"text": "hello"}]}
_OLD = {
    "kind": "message",
    "messageId": "m-2",
    "role": "user",
    "parts": [{"kind": "text", "text": "hello"}],
}
_CALLS = (
    ("A 1.0 caller sends a message", "1.0", "SendMessage", _NEW),
    ("A 1.0 caller streams, and gets a Task first", "1.0", "SendStreamingMessage", _NEW),
    ("A 0.3 caller passes through untouched", "0.3", "message/send", _OLD),
)


def run() -> None:
    asyncio.run(_tour())


async def _tour() -> None:
    tap = _Tap(agent.app)
    async with (
        _serving(tap) as upstream,
        _serving(_sidecar_for(upstream)) as sidecar,
        httpx.AsyncClient(base_url=sidecar, trust_env=False, timeout=30) as caller,
    ):
        click.echo(f"A 0.3 agent is at {upstream}, and the sidecar at {sidecar}.")
        click.secho("\nThe sidecar's card offers", bold=True)
        for interface in (await caller.get(CARD_PATH)).json()["supportedInterfaces"]:
            click.echo("  A2A {protocolVersion}  {protocolBinding:9}  {url}".format(**interface))
        for title, version, method, message in _CALLS:
            call = {"jsonrpc": "2.0", "id": 1, "method": method, "params": {"message": message}}
            headers = {VERSION_HEADER: version} if version == "1.0" else {}
            reply = (await caller.post("/", json=call, headers=headers)).raise_for_status()
            click.secho(f"\n{title}", bold=True)
            _show("caller -> sidecar", json.dumps(call), "cyan")
            _show("sidecar -> agent", tap.request.decode(), "yellow")
            _show("sidecar <- agent", tap.reply.decode(), "yellow")
            _show("caller <- sidecar", reply.text, "cyan")
    click.echo("\nNext, for your own agent: a2a-sidecar serve --upstream URL")


def _sidecar_for(upstream: str) -> App:
    """It leaves nothing on disk."""
    secret = secrets.token_urlsafe()
    return Worker(SidecarSettings(upstream=upstream, index_url=IN_MEMORY, relay_secret=secret))


def _show(leg: str, body: str, colour: str) -> None:
    click.secho(f"  {leg}", fg=colour)
    for line in filter(None, body.splitlines()):
        envelope = json.loads(line.removeprefix("data:"))
        shown = {name: value for name, value in envelope.items() if name not in ("jsonrpc", "id")}
        click.echo(f"    {_layout(shown, '    ')}")


def _layout(value: Any, indent: str) -> str:
    """JSON that takes a line for each member only where one line is too short."""
    line = json.dumps(value)
    if not isinstance(value, dict) or len(indent) + len(line) < 84:
        return line
    inner = f"{indent}  "
    members = (f'{inner}"{name}": {_layout(member, inner)}' for name, member in value.items())
    return "{\n" + ",\n".join(members) + f"\n{indent}}}"


class _Tap:
    """Keeps the last call that the agent took, other than a probe."""

    def __init__(self, app: App) -> None:
        self._app = app
        self.request = self.reply = b""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = b""

        async def tapped_receive() -> Message:
            nonlocal request
            message = await receive()
            request += message.get("body", b"")
            return message

        async def tapped_send(message: Message) -> None:
            if request and MISSING_TASK.encode() not in request:
                is_start = message["type"] == "http.response.start"
                self.request = request
                self.reply = b"" if is_start else self.reply + message.get("body", b"")
            await send(message)

        await self._app(scope, tapped_receive, tapped_send)


@contextlib.asynccontextmanager
async def _serving(app: App) -> AsyncIterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none"))
        task = asyncio.create_task(server.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            await task
