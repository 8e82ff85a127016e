"""Bad callers, bad agents, and what must not leak between them."""

import asyncio
import gzip
import json
import socket
import threading

import httpx
import pytest
from starlette.responses import HTMLResponse, JSONResponse, Response, StreamingResponse

from a2a_translator import upgrade

from ..interop.processes import PATIENCE, free_port
from .scripted import NEW, Refusal, message, task

CROSSINGS = pytest.mark.parametrize("versions", [("1.0", "0.3"), ("0.3", "1.0")], ids="-to-".join)


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (b"{", -32700),
        (b"", -32700),
        (b'[{"jsonrpc": "2.0", "id": 1, "method": "GetTask"}]', -32600),
        (b'{"jsonrpc": "2.0", "id": 1}', -32600),
        (b'{"jsonrpc": "1.0", "id": 1, "method": "GetTask", "params": {"id": "t"}}', -32600),
        (b'{"jsonrpc": "2.0", "id": {}, "method": "GetTask", "params": {"id": "t"}}', -32600),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "Explode"}', -32601),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "GetTask", "params": []}', -32602),
        (b'{"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {}}', -32602),
        (b'{"method": "SendMessage", "params": ' + b"[" * 100_000, -32600),
    ],
    ids=lambda value: str(value)[:60],
)
def test_malformed_calls_get_a_named_refusal(stage, body, code):
    caller, agent = stage.pair("1.0", "0.3")
    reply = caller.post("/", content=body, headers={"Content-Type": "application/json"})
    assert (reply.status_code, reply.json()["error"]["code"]) == (200, code)
    assert agent.calls == []


def test_the_limit_holds_before_and_after_decompression(stage):
    caller, agent = stage.pair("1.0", "0.3", max_body_mb=0.01)
    small, large = (
        json.dumps(
            caller.body("message/send", message=message(metadata={"a": "a" * size}))
        ).encode()
        for size in (10, 20_000)
    )
    zipped = {"Content-Encoding": "gzip"}
    for reply in (
        caller.post("/", content=large),
        caller.post("/", content=iter([large])),
        caller.post("/message:send", content=gzip.compress(large), headers=zipped),
    ):
        assert reply.status_code == 413
        assert "limit of" in reply.json()["error"]["message"]
    assert agent.calls == []
    assert "result" in caller.post("/", content=gzip.compress(small), headers=zipped).json()
    caller.post("/upload", content=iter([large, large]))
    assert agent.others[-1].text == large * 2


def test_a_20_mb_file_goes_both_ways_by_default(stage):
    caller, agent = stage.pair("1.0", "0.3")
    agent.scripts["message/send"] = lambda params: params["message"]
    content = "QUJD" * 7_000_000
    reply = caller.say(parts=[{"kind": "file", "file": {"bytes": content}}])
    assert reply["result"]["message"]["parts"] == [{"raw": content}]


def broken_off(params):
    async def half():
        yield b'{"jsonrpc":'
        raise ConnectionAbortedError

    return StreamingResponse(half(), media_type="application/json")


@pytest.mark.parametrize(
    ("script", "code"),
    [
        (lambda params: HTMLResponse("<h1>secret</h1>"), -32006),
        (lambda params: HTMLResponse("<h1>secret</h1>", 502), -32603),
        (lambda params: JSONResponse({"detail": "secret"}, 500), -32603),
        (lambda params: JSONResponse({"result": {"unheard": "secret"}}), -32006),
        (lambda params: Response(None, 302, {"Location": "http://secret.internal/"}), -32006),
        (broken_off, -32603),
    ],
)
@CROSSINGS
def test_a_failing_agent_gives_an_error_with_no_detail(stage, versions, script, code):
    caller, agent = stage.pair(*versions)
    agent.scripts["message/send"] = script
    reply = caller.post("/", json=caller.body("message/send", message=message()))
    assert (reply.status_code, reply.json()["error"]["code"]) == (200, code)
    assert "secret" not in f"{reply.text}{reply.headers}"
    assert len(agent.calls) == 1


def test_an_agent_that_is_down_gives_an_error_in_each_dialect(stage):
    port = free_port()
    caller = stage.caller(stage.sidecar(f"127.0.0.1:{port}"), "0.3")
    replies = [caller.get("/v1/tasks/t"), caller.get("/tasks/t", headers=NEW)]
    assert replies[0].json()["code"] == -32603
    assert replies[1].json()["error"]["details"][0]["reason"] == "INTERNAL_ERROR"
    assert caller.hear() == ["error -32603"]
    assert not any(str(port) in reply.text for reply in replies)


@CROSSINGS
def test_a_slow_agent_times_out_only_if_that_is_set(stage, versions):
    caller, agent = stage.pair(*versions, upstream_timeout=0.5)
    agent.scripts["message/send"] = lambda params: asyncio.sleep(PATIENCE)
    assert caller.say()["error"]["message"] == "The agent did not answer in time."
    assert len(agent.calls) == 1


def test_a_compressed_reply_is_read(stage):
    caller, agent = stage.pair("1.0", "0.3")
    body = gzip.compress(json.dumps({"id": 1, "result": task()}).encode())
    agent.scripts["message/send"] = lambda params: Response(body, 200, {"Content-Encoding": "gzip"})
    assert caller.say()["result"]["task"]["id"] == "t"


@CROSSINGS
def test_credentials_and_challenges_go_through(stage, versions):
    caller, agent = stage.pair(*versions)
    challenge = {"WWW-Authenticate": 'Bearer realm="a"'}
    agent.gate = lambda request: (
        request.headers.get("Authorization") != "Bearer a" and Response(None, 401, challenge)
    )
    body = caller.body("message/send", message=message())
    refused = caller.post("/", json=body)
    assert (refused.status_code, refused.headers["WWW-Authenticate"]) == (401, 'Bearer realm="a"')
    sent = {"Authorization": "Bearer a", "Cookie": "s=1", "traceparent": "00-ab-cd-01"}
    assert "result" in caller.post("/?key=a+b", json=body, headers=sent).json()
    assert {name: agent.calls[0].headers[name] for name in sent} == sent
    assert agent.calls[0].query_params["key"] == "a b"
    assert caller.post("/", json=body).status_code == 401


def test_no_cookie_is_shared_between_callers(stage):
    first, agent = stage.pair("1.0", "0.3")
    reply = JSONResponse({"id": 1, "result": task()})
    reply.set_cookie("a", "1")
    reply.set_cookie("b", "2")
    agent.scripts["message/send"] = lambda params: reply
    first.say()
    stage.caller(first.base_url, "1.0").say()
    assert dict(first.cookies) == {"a": "1", "b": "2"}
    assert "cookie" not in agent.calls[1].headers


def test_a_strangers_forwarding_and_hop_headers_stop_here(stage):
    caller, agent = stage.pair("1.0", "0.3")
    caller.headers.update({"X-Forwarded-For": "203.0.113.9", "X-Forwarded-Host": "a.example"})
    caller.headers.update({"Connection": "X-Hop", "X-Hop": "1"})
    caller.say()
    assert agent.calls[0].headers["X-Forwarded-For"] == "127.0.0.1"
    assert not {"x-forwarded-host", "x-hop"} & set(agent.calls[0].headers)


def test_history_is_trimmed_for_an_agent_that_ignores_the_limit(stage):
    caller, agent = stage.pair("1.0", "0.3")
    agent.tasks["t"] = task(history=[message(messageId="1"), message(messageId="2")])
    assert "history" not in caller.call("GetTask", id="t", historyLength=0)["result"]
    last = caller.call("GetTask", id="t", historyLength=1)["result"]["history"]
    assert [each["messageId"] for each in last] == ["2"]


def test_what_the_card_does_not_declare_is_refused_as_1_0_says(stage):
    caller, agent = stage.pair("1.0", "0.3")
    agent.card["capabilities"] = {"extensions": [{"uri": "urn:x", "required": True}]}
    assert caller.hear() == ["error -32004"]
    assert caller.call("ListTaskPushNotificationConfigs", taskId="t")["error"]["code"] == -32003
    assert caller.say()["error"]["code"] == -32008
    caller.headers["A2A-Extensions"] = "urn:y, urn:x"
    assert "result" in caller.say()
    assert agent.calls[0].headers["X-A2A-Extensions"] == "urn:y,urn:x"


def test_an_agents_error_keeps_its_code_in_every_dialect(stage):
    caller, agent = stage.pair("1.0", "0.3")

    def refuse(params):
        raise Refusal(-32002)

    agent.scripts["tasks/cancel"] = refuse
    new, old = caller.post("/tasks/t:cancel"), httpx.post(f"{caller.base_url}/v1/tasks/t:cancel")
    assert (new.status_code, old.status_code) == (400, 409)
    assert old.headers["Content-Type"] == "application/problem+json"
    assert upgrade(old.json()) == new.json()
    assert caller.call("CancelTask", id="t")["error"]["code"] == -32002


@pytest.mark.parametrize("agent_version", ["0.3", "1.0"])
def test_a_caller_that_leaves_a_blocking_call_ends_it_upstream(stage, agent_version):
    caller, agent = stage.pair("1.0", agent_version)
    left = threading.Event()

    async def wait_for_disconnect(params):
        await agent.calls[-1].receive()
        left.set()
        return task()

    agent.tasks["t"] = task()
    agent.scripts["message/send"] = wait_for_disconnect
    caller.call("GetTask", id="t")
    with pytest.raises(httpx.ReadTimeout):
        caller.post("/", json=caller.body("message/send", message=message()), timeout=1)
    assert left.wait(PATIENCE)


def test_an_answer_that_comes_before_a_large_body_is_read_gets_through(stage):
    caller, agent = stage.pair("1.0", "0.3")
    caller.say()
    agent.gate = lambda request: Response(None, 401)
    body = caller.body("message/send", message=message(metadata={"a": "a" * 20_000_000}))
    assert caller.post("/", json=body).status_code == 401
    agent.gate = None
    assert "result" in caller.say()


@pytest.mark.parametrize(
    ("verb", "written", "body"),
    [
        ("GET", b"HTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi", b"hi"),
        ("GET", b"HTTP/1.0 200 OK\r\n\r\nuntil the close", b"until the close"),
        ("HEAD", b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n", b""),
        ("GET", b"HTTP/1.1 204 No Content\r\n\r\n", b""),
        ("GET", b"SSH-2.0\r\n\r\n", None),
    ],
)
def test_each_way_to_frame_a_reply(stage, verb, written, body):
    listener = stage.enter_context(socket.create_server(("127.0.0.1", 0)))

    def answer():
        with listener.accept()[0] as connection:
            connection.recv(65536)
            connection.sendall(written)

    threading.Thread(target=answer, daemon=True).start()
    caller = stage.caller(stage.sidecar(f"127.0.0.1:{listener.getsockname()[1]}"), "0.3")
    reply = caller.request(verb, "/page")
    assert (reply.content if reply.is_success else None) == body


def test_an_error_page_does_not_pass_through(stage):
    caller, agent = stage.pair("0.3", "0.3")
    agent.scripts["message/send"] = lambda params: HTMLResponse("<pre>Traceback</pre>", 500)
    assert caller.say()["error"] == {"code": -32603, "message": "The agent answered with HTTP 500."}


@pytest.mark.parametrize("agent_version", ["0.3", "1.0"])
def test_a_header_reaches_the_agent_byte_for_byte(stage, agent_version):
    caller, agent = stage.pair("1.0", agent_version)
    body = caller.body("message/send", message=message())
    caller.post("/", json=body, headers={b"X-User": b"Jos\xe9"})
    assert (b"x-user", b"Jos\xe9") in agent.calls[0].scope["headers"]
