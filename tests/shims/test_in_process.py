"""The middleware and the transport, where they differ from the sidecar."""

import asyncio
import json
import subprocess
import sys

import httpx
import pytest
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Mount, Route
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from a2a_shims import DualStackMiddleware, TranslatingTransport
from a2a_translator import upgrade
from a2a_translator.vocabulary import CARD_PATH

from ..interop.processes import free_port
from .scripted import NEW, ScriptedAgent, chunk, message, status, task

SEND = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "SendMessage",
    "params": {"message": upgrade(message())},
}


@pytest.mark.parametrize("agent_version", ["0.3", "1.0"])
@pytest.mark.parametrize("version", ["0.3", "1.0"])
def test_a_sync_client_sends_and_streams(stage, version, agent_version):
    agent = ScriptedAgent(agent_version)
    events = [task("working"), chunk("a"), status("completed", final=True)]
    agent.scripts["message/stream"] = lambda params: events
    caller = stage.caller(stage.serve(agent), version, transport=TranslatingTransport())
    assert caller.hear("message/send") == ["task completed"]
    assert caller.hear()[:2] == ["task working", "artifact-update a"]


def test_the_transport_leaves_other_traffic_alone():
    seen = []

    def answer(request):
        seen.append(request)
        return httpx.Response(200, json={"ok": True})

    with httpx.Client(transport=TranslatingTransport(httpx.MockTransport(answer))) as client:
        sent = [
            client.post("http://llm.test/", json={"method": "chat"}).request,
            client.get("http://llm.test/tasks/5").request,
            client.get("http://llm.test/v1/tasks/5").request,
            client.post("http://llm.test/files", content=iter([b"a"])).request,
        ]
    assert [request for request in seen if request in sent] == sent
    assert {request.method for request in seen if request not in sent} == {"GET"}


def test_the_transport_raises_what_httpx_would(stage):
    caller = stage.caller(
        f"http://127.0.0.1:{free_port()}", "1.0", transport=TranslatingTransport()
    )
    with pytest.raises(httpx.ConnectError):
        caller.say()


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_a_test_suite_tries_its_agent_as_the_other_version_with_no_socket():
    transport = TranslatingTransport(httpx.ASGITransport(ScriptedAgent(path="/a2a")))
    async with httpx.AsyncClient(transport=transport, headers=NEW) as client:
        card = (await client.get(f"http://agent.test{CARD_PATH}")).json()
        reply = await client.post(card["supportedInterfaces"][0]["url"], json=SEND)
    assert reply.json()["result"]["task"]["id"] == "t"


def test_the_transport_relays_webhooks_from_an_agent_on_this_machine(stage):
    agent, receiver = ScriptedAgent(), ScriptedAgent()
    caller = stage.caller(stage.serve(agent), "1.0", transport=TranslatingTransport())
    configuration = {"pushNotificationConfig": {"url": f"{stage.serve(receiver)}/hook"}}
    caller.call("message/send", message=message(), configuration=configuration)
    relay_url = agent.calls[0].old["params"]["configuration"]["pushNotificationConfig"]["url"]
    httpx.post(relay_url, json=task(), trust_env=False)
    assert json.loads(receiver.others[0].text) == {"task": upgrade(task())}


def test_the_middleware_keeps_agents_on_one_app_apart_and_its_routes_alive(stage):
    async def echo(request):
        return JSONResponse(await request.json())

    old, new = ScriptedAgent("0.3", "/old/"), ScriptedAgent("1.0", "/new/")
    app = Starlette(
        routes=[Mount("/old", old), Mount("/new", new), Route("/echo", echo, methods=["POST"])]
    )
    app.add_middleware(DualStackMiddleware, state_dir=stage.state_dir)
    caller = stage.caller(stage.serve(app, lifespan="on"), "1.0")
    for path in ("/old/", "/new/"):
        assert caller.post(path, json=SEND).json()["result"]["task"]["id"] == "t"
    assert (len(old.calls), len(new.calls)) == (1, 1)
    assert caller.post("/echo", json={"method": "own"}).json() == {"method": "own"}


def test_a_bad_setting_is_named():
    with pytest.raises(ValueError, match="webhook_allow"):
        DualStackMiddleware(ScriptedAgent(), webhook_allow=["http://a.example"])


def test_the_demo_shows_both_sides():
    shown = subprocess.check_output([sys.executable, "-m", "a2a_shims", "demo"], text=True)
    assert all(word in shown for word in ("SendMessage", "message/send", "HELLO", "TASK_STATE"))


def test_a_transport_outlives_its_event_loops(stage):
    agent, transport = ScriptedAgent(), TranslatingTransport()
    agent.tasks["t"] = task()
    client = httpx.AsyncClient(transport=transport, base_url=stage.serve(agent), headers=NEW)
    asyncio.run(client.post("/", json=SEND))
    assert asyncio.run(client.get("/tasks?contextId=c")).json()["totalSize"] == 1


def test_the_transport_uses_the_proxy_that_httpx_would(stage, monkeypatch):
    proxy = ScriptedAgent()
    monkeypatch.setenv("http_proxy", stage.serve(proxy))
    monkeypatch.setenv("no_proxy", "")
    with httpx.Client(transport=TranslatingTransport()) as client:
        client.get(f"http://127.0.0.1:{free_port()}/page")
    assert len(proxy.others) == 1


def test_the_middlewares_relay_stays_plain_behind_a_tls_proxy(stage):
    agent = ScriptedAgent()
    app = DualStackMiddleware(agent, webhook_allow=["127.0.0.1"], state_dir=stage.state_dir)
    url = stage.serve(ProxyHeadersMiddleware(app))
    caller = stage.caller(url, "1.0", headers={"X-Forwarded-Proto": "https"})
    caller.call(
        "message/send", message=message(), configuration={"pushNotificationConfig": {"url": url}}
    )
    assert (
        agent.calls[0]
        .old["params"]["configuration"]["pushNotificationConfig"]["url"]
        .startswith(url)
    )


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_the_middleware_works_inside_one_that_replays_the_body_for_ever():
    async def slowly(params):
        await asyncio.sleep(0.2)
        return task()

    async def replay():
        return {"type": "http.request", "body": json.dumps(SEND).encode()}

    async def outer(scope, receive, send):
        await inner(scope, replay, send)

    agent = ScriptedAgent()
    agent.scripts["message/send"] = slowly
    inner = DualStackMiddleware(agent)
    async with httpx.AsyncClient(transport=httpx.ASGITransport(outer), headers=NEW) as client:
        reply = await client.post("http://agent.test/", json=SEND)
    assert reply.json()["result"]["task"]["id"] == "t"
