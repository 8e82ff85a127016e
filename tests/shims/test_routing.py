"""Which requests are A2A calls, in which version, and what passes untouched."""

import json

import pytest
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response

from a2a_translator import upgrade, validate
from a2a_translator.vocabulary import CARD_PATH, OLD_CARD_PATH

from ..interop.processes import free_port
from .scripted import NEW, ScriptedAgent, message, serving, task

COMPLETED = "TASK_STATE_COMPLETED"


@pytest.mark.parametrize("header", ["", "0.3", "1.0", "1.0.1"])
@pytest.mark.parametrize("agent_version", ["0.3", "1.0"])
def test_the_method_name_settles_the_version(stage, header, agent_version):
    new, agent = stage.pair("1.0", agent_version)
    old = stage.caller(new.base_url, "0.3")
    new.headers["A2A-Version"] = old.headers["A2A-Version"] = header
    assert new.say()["result"]["task"]["status"]["state"] == COMPLETED
    assert old.say()["result"]["status"]["state"] == "completed"
    assert {call.headers.get("A2A-Version") or "0.3" for call in agent.calls} == {agent_version}


def test_an_unsupported_version_is_refused(stage):
    caller, agent = stage.pair("0.3", "0.3")
    body = caller.body("message/send", message=message())
    assert caller.post("/?A2A-Version=2.0", json=body).json()["error"]["code"] == -32009
    error = caller.get("/tasks/t", headers={"A2A-Version": "0.5"}).json()["error"]
    assert error["details"][0]["reason"] == "VERSION_NOT_SUPPORTED"
    assert agent.calls == []


def test_json_rpc_at_a_rest_path(stage):
    caller, _ = stage.pair("1.0", "0.3")
    reply = caller.post("/v1/message:send", json=caller.body("message/send", message=message()))
    assert reply.json()["result"]["task"]["id"] == "t"


def test_the_agents_own_dialect_passes_byte_for_byte(stage):
    caller, agent = stage.pair("0.3", "0.3")
    answer = b'{ "id": 7, "odd": 1.50, "result": {"kind": "task", "colour": "red"} }'
    agent.scripts["message/send"] = lambda params: Response(answer, 201, {"X-Own": "1"})
    sent = json.dumps(caller.body("message/send", message=message(colour="red")), indent=3)
    reply = caller.post("/", content=sent)
    assert (reply.status_code, reply.content, reply.headers["X-Own"]) == (201, answer, "1")
    assert agent.calls[0].text == sent.encode()


@pytest.mark.parametrize(
    ("verb", "path", "body"),
    [
        ("GET", "/health?deep=a%2Fb", None),
        ("GET", "/api/tasks/5", None),
        ("PUT", "/files/a%20b", {"method": "message/send"}),
        ("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}),
        ("POST", "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tasks/get", "params": {}}),
    ],
)
def test_other_paths_pass_untouched(stage, verb, path, body):
    caller, agent = stage.pair("0.3", "1.0")
    reply = caller.request(verb, path, json=body)
    assert (reply.status_code, reply.json()) == (404, {"detail": "Not Found"})
    arrived = agent.others[-1]
    query = arrived.scope["query_string"]
    assert arrived.scope["raw_path"] + (query and b"?" + query) == path.encode()
    assert arrived.text == reply.request.content


def test_the_applications_own_tasks_route_is_kept(stage):
    caller, agent = stage.pair("0.3", "0.3")
    agent.gate = lambda request: request.url.path == "/tasks" and PlainTextResponse("to-dos")
    agent.tasks["t"] = task()
    assert caller.get("/tasks").text == "to-dos"
    assert caller.get("/tasks", headers=NEW).json()["tasks"] == []
    assert caller.get("/tasks/t").json()["status"]["state"] == COMPLETED


def test_a_tenant_reaches_the_agent(stage):
    caller, agent = stage.pair("1.0", "1.0")
    caller.post("/acme%20ltd/message:send", json={"message": upgrade(message())})
    assert json.loads(agent.calls[0].text)["params"]["tenant"] == "acme ltd"


def test_the_tenant_on_the_card_is_sent_for_a_0_3_caller(stage):
    caller, agent = stage.pair("0.3", "1.0")
    interface = {"url": agent.url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}
    agent.card = {"name": "n", "supportedInterfaces": [interface | {"tenant": "acme"}]}
    caller.say()
    assert json.loads(agent.calls[0].text)["params"]["tenant"] == "acme"


@pytest.mark.parametrize("configuration", [{}, {"configuration": {}}])
def test_rest_callers_keep_their_default_for_waiting(stage, configuration):
    caller, agent = stage.pair("0.3", "0.3")
    old = {"messageId": "m", "role": "ROLE_USER", "content": [{"text": "hi"}]}
    caller.post("/v1/message:send", json={"message": old, **configuration})
    caller.post("/message:send", json={"message": upgrade(message()), **configuration})
    blocking = [call.old["params"]["configuration"]["blocking"] for call in agent.calls]
    assert blocking == [False, True]


@pytest.mark.parametrize(
    ("client", "settings", "content"),
    [
        ("python-httpx/0.28", {}, "Ky84PQ=="),
        ("node", {}, "+/8="),
        ("node", {"caller_base64": "double"}, "Ky84PQ=="),
    ],
)
def test_base64_goes_by_who_calls(stage, client, settings, content):
    caller, agent = stage.pair("0.3", "1.0", **settings)
    agent.scripts["message/send"] = lambda params: params["message"]
    sent = {
        "messageId": "m",
        "role": "ROLE_USER",
        "content": [{"file": {"fileWithBytes": content}}],
    }
    reply = caller.post("/v1/message:send", json={"message": sent}, headers={"User-Agent": client})
    assert agent.calls[0].old["params"]["message"]["parts"][0]["file"] == {"bytes": "+/8="}
    assert reply.json() == {"message": sent}


@pytest.mark.parametrize("typed", ["{host}", "http://{host}/", "http://{host}" + CARD_PATH])
def test_the_upstream_as_people_type_it(stage, typed):
    agent = ScriptedAgent(path="/rpc/")
    url = typed.format(host=stage.serve(agent).removeprefix("http://"))
    assert stage.caller(stage.sidecar(url), "1.0").say()["result"]["task"]["id"] == "t"


def test_an_upstream_with_a_path_and_no_card(stage):
    agent = ScriptedAgent(path="/a2a/")
    agent.card = None
    agent.gate = lambda request: request.url.path == "/a2a" and RedirectResponse("/a2a/")
    caller = stage.caller(stage.sidecar(stage.serve(agent) + "/a2a"), "1.0")
    assert caller.say()["result"]["task"]["id"] == "t"
    assert caller.get("/x/%2e%2e/%2e%2e/secret").status_code == 400


def test_a_card_that_lies_is_only_a_hint(stage):
    caller, agent = stage.pair("0.3", "1.0")
    stranger = ScriptedAgent()
    agent.card["url"] = stage.serve(stranger) + "/gateway/prefix"
    assert caller.say()["result"]["id"] == "t"
    assert stranger.calls == stranger.others == []


def test_an_agent_that_can_only_send(stage):
    caller, agent = stage.pair("1.0", "0.3")
    error = {"jsonrpc": "2.0", "id": 1, "error": {"code": -32601, "message": "No"}}
    agent.scripts["tasks/get"] = lambda params: JSONResponse(error)
    assert caller.say()["result"]["task"]["id"] == "t"


def test_an_agent_that_starts_later(stage):
    port = free_port()
    caller = stage.caller(stage.sidecar(f"127.0.0.1:{port}"), "1.0")
    assert caller.say()["error"]["message"] == "The agent cannot be reached."
    with serving(ScriptedAgent(), port):
        assert caller.say()["result"]["task"]["id"] == "t"


@pytest.mark.parametrize("version", ["0.3", "1.0"])
@pytest.mark.parametrize("method", ["message/send", "message/stream"])
def test_an_agent_that_is_upgraded_meanwhile_gets_each_message_once(stage, version, method):
    caller, agent = stage.pair(version, "0.3")
    agent.scripts["message/stream"] = lambda params: [task()]
    assert caller.hear(method)[0] == "task completed"
    agent.version = "1.0"
    assert caller.hear(method)[0] == "task completed"
    assert len(agent.calls) == 2


def test_a_pinned_version_is_used(stage):
    caller, agent = stage.pair("0.3", "0.3", agent_version="1.0", agent_binding="jsonrpc")
    assert caller.say()["error"]["code"] == -32601
    assert agent.calls == []


def test_both_card_paths_serve_each_version_its_card(stage):
    caller, agent = stage.pair("0.3", "0.3")
    agent.card |= {
        "iconUrl": f"{agent.url}/i.png",
        "signatures": [{"protected": "", "signature": ""}],
    }
    for path in (CARD_PATH, OLD_CARD_PATH):
        hybrid, pure = caller.get(path), caller.get(path, headers=NEW)
        validate(hybrid.json(), "0.3")
        validate(pure.json(), "1.0")
        assert hybrid.json()["iconUrl"] == f"{caller.base_url}/i.png"
        assert not any(word in hybrid.text for word in ("internal", agent.url, "signatures"))
        assert "A2A-Version" in hybrid.headers["vary"]
        assert hybrid.headers["etag"] != pure.headers["etag"]
        assert (
            caller.get(path, headers={"If-None-Match": hybrid.headers["etag"]}).status_code == 304
        )


@pytest.mark.parametrize(
    ("settings", "url"),
    [
        ({}, "http://asked.example/"),
        ({"trusted_proxy": ["127.0.0.0/8"]}, "https://forwarded.example/"),
        ({"public_url": "https://set.example/a2a/"}, "https://set.example/a2a/"),
    ],
)
def test_the_cards_urls_come_from_the_public_base(stage, settings, url):
    caller, _ = stage.pair("0.3", "1.0", **settings)
    headers = {"Host": "asked.example", "X-Forwarded-Host": "forwarded.example"}
    card = caller.get(CARD_PATH, headers=headers | {"X-Forwarded-Proto": "https"}).json()
    assert {i["url"].rstrip("/") for i in card["supportedInterfaces"]} == {url.rstrip("/")}
    assert card["url"] == url


@pytest.mark.parametrize(
    ("phase", "listed"), [(1, ["0.3", "1.0"]), (2, ["1.0", "0.3"]), (3, ["1.0"])]
)
def test_phases(stage, phase, listed):
    old, agent = stage.pair("0.3", "0.3", phase=phase, sunset="2027-06-30")
    card = old.get(CARD_PATH).json()
    assert [i["protocolVersion"] for i in card["supportedInterfaces"][::2]] == listed
    assert ("url" in card) == (phase < 3)
    reply = old.post("/", json=old.body("message/send", message=message()))
    assert reply.headers["Sunset"] == "Wed, 30 Jun 2027 00:00:00 GMT"
    assert reply.headers["Deprecation"] == "@1773273600"
    assert reply.json().get("error", {}).get("code") == (-32009 if phase == 3 else None)
    assert len(agent.calls) == (phase < 3)
    new = stage.caller(old.base_url, "1.0")
    reply = new.post("/", json=new.body("message/send", message=message()))
    assert "result" in reply.json()
    assert "Sunset" not in reply.headers


@pytest.mark.parametrize("status", [403, 404, 500])
@pytest.mark.parametrize("agent_version", ["0.3", "1.0"])
def test_an_agent_with_its_own_way_to_miss_a_task(stage, status, agent_version):
    caller, agent = stage.pair("1.0", agent_version)
    agent.scripts["tasks/get"] = lambda params: JSONResponse({"detail": "No"}, status)
    assert caller.say()["result"]["task"]["id"] == "t"


@pytest.mark.parametrize("detail", ["Task not found", "Not Found"])
def test_a_hand_written_rest_agents_404_is_a_missing_task(stage, detail):
    caller, agent = stage.pair("1.0", "0.3")
    agent.card["preferredTransport"] = "HTTP+JSON"
    agent.gate = lambda request: (
        request.url.path != CARD_PATH and JSONResponse({"detail": detail}, 404)
    )
    assert caller.call("GetTask", id="t")["error"]["code"] == -32001


def test_a_refusal_that_the_agent_only_relays_is_not_sent_again(stage):
    caller, agent = stage.pair("1.0", "0.3")
    error = {"id": 1, "error": {"code": -32601, "message": "From further on"}}
    agent.scripts["message/send"] = lambda params: JSONResponse(error)
    assert caller.say()["error"]["message"] == "From further on"
    assert len(agent.calls) == 1


def test_a_card_that_has_moved_on_its_origin(stage):
    caller, agent = stage.pair("1.0", "0.3")
    answers = {CARD_PATH: RedirectResponse("/card.json"), "/card.json": JSONResponse(agent.card)}
    agent.gate = lambda request: answers.get(request.url.path)
    assert caller.get(CARD_PATH).json()["name"] == "Scripted"
