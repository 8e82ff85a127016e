"""The two wires to an agent: connections that are used again, and calls into an ASGI app."""

import asyncio
import contextlib

import pytest

from a2a_shims.http import Body, Headers, Request, WireError, content
from a2a_shims.mounts.app_wire import AppWire
from a2a_shims.sidecar import network
from a2a_shims.sidecar.settings import SidecarSettings

pytestmark = [pytest.mark.anyio, pytest.mark.parametrize("anyio_backend", ["asyncio"])]

START = {"type": "http.response.start", "status": 200}


def request(verb="GET"):
    return Request(verb, "/", "", Headers(), Body(), context={})


async def fetch(wire, verb="GET"):
    response = await wire.send(request(verb))
    try:
        return await content(response, 2**20)
    finally:
        await response.close()


def ok(body, header=b""):
    return b"HTTP/1.1 200 OK\r\n%bContent-Length: %d\r\n\r\n%b" % (header, len(body), body)


@contextlib.asynccontextmanager
async def wire_to(*replies):
    """Yields the wire, and for each connection an event that is set when the wire closes it."""
    unsent, connections = list(replies), []

    async def serve(reader, writer):
        connections.append(closed := asyncio.Event())
        with contextlib.suppress(asyncio.IncompleteReadError), contextlib.closing(writer):
            while await reader.readuntil(b"\r\n\r\n"):
                writer.write(unsent.pop(0))
        closed.set()

    async with await asyncio.start_server(serve, "127.0.0.1") as server:
        settings = SidecarSettings(upstream=f"127.0.0.1:{server.sockets[0].getsockname()[1]}")
        wire = network.NetworkWire(settings)
        yield wire, connections
        await wire.close()


async def test_one_connection_carries_calls_of_any_verb():
    async with wire_to(ok(b"1"), ok(b"22")[:-2], ok(b"3")) as (wire, connections):
        assert [await fetch(wire, verb) for verb in ("GET", "HEAD", "POST")] == [b"1", b"", b"3"]
        assert len(connections) == 1


@pytest.mark.parametrize(
    "first",
    [ok(b"1", b"Connection: close\r\n"), ok(b"1") + ok(b"stray"), ok(b"1") + ok(b"stray")[:-2]],
    ids=["closing", "a second reply", "part of a second reply"],
)
async def test_a_spent_connection_is_not_given_to_the_next_caller(first):
    async with wire_to(first, ok(b"2")) as (wire, connections):
        assert [await fetch(wire), await fetch(wire)] == [b"1", b"2"]
        assert len(connections) == 2


async def test_a_reply_that_is_left_unread_takes_its_connection_with_it():
    async with wire_to(ok(b"long")[:-2], ok(b"2")) as (wire, connections):
        await (await wire.send(request())).close()
        await connections[0].wait()
        assert await fetch(wire) == b"2"


async def test_an_idle_connection_is_closed(monkeypatch):
    monkeypatch.setattr(network, "_IDLE_SECONDS", 0.01)
    async with wire_to(ok(b"1"), ok(b"2")) as (wire, connections):
        await fetch(wire)
        await connections[0].wait()
        assert await fetch(wire) == b"2"


async def test_an_app_goes_on_after_its_reply_and_holds_nobody_up():
    go_on, heard = asyncio.Event(), asyncio.Queue()

    async def app(scope, receive, send):
        await receive()
        await send(START)
        await send({"type": "http.response.body", "body": b"done"})
        await go_on.wait()
        heard.put_nowait(await receive())

    assert await fetch(AppWire(app)) == b"done"
    go_on.set()
    assert await heard.get() == {"type": "http.disconnect"}


@pytest.mark.parametrize("sent", range(3))
async def test_an_app_that_fails_part_way_gives_no_reply(sent):
    async def app(scope, receive, send):
        for message in [START, {"body": b"half", "more_body": True}][:sent]:
            await send(message)
        raise RuntimeError

    with pytest.raises(WireError, match="before it had finished"):
        await fetch(AppWire(app))


async def test_an_app_waits_for_a_slow_reader_until_that_leaves():
    written, ended = [], asyncio.Event()

    async def app(scope, receive, send):
        await send(START)
        for number in range(100):
            await send({"body": b"%d" % number, "more_body": True})
            written.append(number)
        ended.set()

    response = await AppWire(app).send(request())
    chunks = aiter(response.body)
    assert [await anext(chunks) for _ in range(10)] == [b"%d" % number for number in range(10)]
    assert len(written) < 15
    await response.close()
    await ended.wait()
