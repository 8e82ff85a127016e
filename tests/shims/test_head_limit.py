"""A request's headers have a limit, on the public port and the admin port."""

import contextlib
import socket

import httpx
import pytest

from a2a_shims.sidecar.head_limit import MAX_HEAD

from ..interop.processes import PATIENCE
from .operating import operate, start_agent
from .scripted import ScriptedAgent

REFUSAL = b"The headers are larger than 128 KiB."
CHUNKED = b"POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n"


def answer_to(url, text):
    address = httpx.URL(url)
    with socket.create_connection((address.host, address.port), PATIENCE) as connection:
        with contextlib.suppress(ConnectionError):
            connection.sendall(text)
        return connection.recv(65536)


@pytest.mark.parametrize(
    ("start", "filler"),
    [
        (b"GET /", b"a"),
        (b"GET / HTTP/1.1\r\nHost: a\r\nCookie: ", b"a"),
        (b"GET / HTTP/1.1\r\nHost: a\r\n", b"a: b\r\n"),
        (CHUNKED + b"0\r\nTrailer-Name: ", b"a"),
    ],
    ids=["path", "one header", "many headers", "trailer"],
)
def test_a_head_with_no_end_is_refused(stage, start, filler):
    url = stage.serve(ScriptedAgent())
    assert answer_to(url, start + filler * (2 * MAX_HEAD // len(filler))).endswith(REFUSAL)


def test_each_request_on_a_connection_has_the_whole_limit_and_its_body_is_not_counted(stage):
    agent = ScriptedAgent()
    caller = stage.caller(stage.serve(agent), "0.3")
    bodies = [b"", bytes(range(256)) * MAX_HEAD, b""]
    for body in bodies:
        caller.post("/upload", content=body, headers={"Cookie": "a" * (MAX_HEAD - 500)})
    assert [request.text for request in agent.others] == bodies


def test_both_of_the_sidecars_ports_have_the_limit():
    with start_agent() as agent, operate(agent.url) as sidecar:
        for url in (sidecar.url, sidecar.admin_url):
            assert answer_to(url, b"GET /" + b"a" * MAX_HEAD).endswith(REFUSAL)
