import asyncio
import json
import stat

import httpx
import pytest
from starlette.requests import Request
from starlette.responses import Response

from a2a_shims.keys import KEY_FILE, Keys, StateError
from a2a_shims.settings import Settings
from a2a_shims.webhooks.guard import Guard, Refused
from a2a_shims.webhooks.tickets import Seal, Ticket
from a2a_translator import upgrade, validate

from ..interop.processes import eventually, free_port
from .scripted import ScriptedAgent, artifact, chunk, message, serving, status, task

OPEN = {"webhook_allow": ["127.0.0.1"]}
DONE = status("completed", final=True)


class Receiver:
    def __init__(self):
        self.posts = []
        self.reply = Response()

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        self.target = scope["raw_path"] + b"?" + scope["query_string"]
        self.posts.append((await request.json(), request.headers))
        await self.reply(scope, receive, send)


@pytest.fixture
def receiver(stage):
    receiver = Receiver()
    receiver.url = stage.serve(receiver) + "/hook"
    return receiver


def register(caller, agent, url, **config):
    """Registers with a first message, and returns the URL that the agent was given."""
    configuration = {"pushNotificationConfig": {"url": url, **config}}
    caller.call("message/send", message=message(), configuration=configuration)["result"]
    return agent.calls[-1].old["params"]["configuration"]["pushNotificationConfig"]["url"]


def post(relay_url, event):
    return httpx.post(relay_url, json=upgrade(event, method="webhook"), trust_env=False).status_code


def test_a_0_3_webhook_gets_the_whole_task_fetched_as_its_caller(stage, receiver):
    caller, agent = stage.pair("0.3", "1.0", **OPEN)
    caller.headers["Authorization"] = "Bearer alice"
    agent.tasks["t"] = task(artifacts=[artifact("a", "b")])
    auth = {"schemes": ["Basic"], "credentials": "hook"}
    relay_url = register(caller, agent, receiver.url, token="tok", authentication=auth)
    assert [post(relay_url, event) for event in (chunk("b"), DONE)] == [200, 200]
    (first, headers), (second, _) = receiver.posts
    assert (first["status"]["state"], second) == ("working", agent.tasks["t"])
    assert (headers["X-A2A-Notification-Token"], headers["Authorization"]) == ("tok", "Basic hook")
    assert agent.called("tasks/get")[0].headers["Authorization"] == "Bearer alice"


def test_refused_credentials_give_a_partial_task(stage, receiver):
    caller, agent = stage.pair("0.3", "1.0", **OPEN)
    relay_url = register(caller, agent, receiver.url)
    agent.gate = lambda request: Response(None, 401)
    assert post(relay_url, DONE) == 200
    [(delivered, _)] = receiver.posts
    validate(delivered, "0.3")
    assert delivered == task(metadata={"a2a-migrate": {"partial": True}})


def test_a_relay_url_outlives_its_sidecar_and_serves_one_task(stage, receiver):
    agent, port = ScriptedAgent("1.0"), free_port()
    agent.tasks = {"t": task(), "other": task(id="other")}
    upstream = stage.serve(agent)
    with serving(stage.sidecar_app(upstream, **OPEN), port, "on") as url:
        relay_url = register(stage.caller(url, "0.3"), agent, receiver.url)
    with serving(stage.sidecar_app(upstream, **OPEN), port, "on"):
        assert post(relay_url, status("completed", True, id="other")) == 403
        assert post(relay_url[:-5] + "AAAAA", DONE) == 404
        assert agent.called("tasks/get") == []
        assert post(relay_url, DONE) == 200
    assert [body for body, _ in receiver.posts] == [task()]
    assert stat.S_IMODE((stage.state_dir / KEY_FILE).stat().st_mode) == 0o600


@pytest.mark.parametrize(("answer", "told"), [(503, 503), (410, 410), (307, 502)])
def test_the_agent_learns_of_a_failed_delivery(stage, receiver, answer, told):
    caller, agent = stage.pair("1.0", "0.3", **OPEN)
    receiver.reply = Response(None, answer, {"Location": f"{receiver.url}/moved"})
    assert httpx.post(register(caller, agent, receiver.url), json=task()).status_code == told
    assert [body for body, _ in receiver.posts] == [{"task": upgrade(task())}]


def test_an_unreachable_webhook_is_a_failed_delivery(stage):
    caller, agent = stage.pair("1.0", "0.3", **OPEN)
    assert post(register(caller, agent, f"http://127.0.0.1:{free_port()}"), task()) == 502


def test_the_host_header_cannot_choose_where_the_agent_posts(stage, receiver):
    caller, agent = stage.pair("1.0", "0.3", **OPEN)
    caller.headers["Host"] = "elsewhere.example"
    assert register(caller, agent, receiver.url).startswith(str(caller.base_url))


@pytest.mark.parametrize("reader", ["0.3", "1.0"])
def test_callers_see_only_their_own_url(stage, receiver, reader):
    caller, agent = stage.pair("1.0", "0.3", **OPEN)
    stored = []
    agent.scripts["tasks/pushNotificationConfig/set"] = lambda config: (
        stored.append(config) or config
    )
    agent.scripts["tasks/pushNotificationConfig/list"] = lambda params: stored
    created = caller.call("CreateTaskPushNotificationConfig", taskId="t", url=receiver.url)
    assert created["result"] == {"taskId": "t", "id": "t", "url": receiver.url}
    assert receiver.url not in json.dumps(stored)
    listed = stage.caller(caller.base_url, reader).call("tasks/pushNotificationConfig/list", id="t")
    assert upgrade(listed)["result"]["configs"] == [created["result"]]


def test_the_right_config_is_found_where_the_agent_gives_the_first(stage):
    caller, agent = stage.pair("1.0", "0.3")
    stored = [{"taskId": "t", "pushNotificationConfig": {"id": id, "url": id}} for id in "abc"]
    agent.scripts["tasks/pushNotificationConfig/get"] = lambda params: stored[0]
    agent.scripts["tasks/pushNotificationConfig/list"] = lambda params: stored
    assert caller.call("GetTaskPushNotificationConfig", taskId="t", id="b")["result"]["url"] == "b"
    assert (
        caller.call("GetTaskPushNotificationConfig", taskId="t", id="x")["error"]["code"] == -32001
    )
    page = caller.call("ListTaskPushNotificationConfigs", taskId="t", pageSize=2)["result"]
    rest = caller.call(
        "ListTaskPushNotificationConfigs", taskId="t", pageToken=page["nextPageToken"]
    )
    assert [config["id"] for config in page["configs"] + rest["result"]["configs"]] == list("abc")


def test_a_private_webhook_is_refused_by_default(stage, receiver):
    caller, agent = stage.pair("1.0", "0.3")
    error = caller.call("CreateTaskPushNotificationConfig", taskId="t", url=receiver.url)["error"]
    assert error["code"] == -32602
    assert "--webhook-allow" in error["message"]
    assert agent.calls == []


@pytest.mark.parametrize(
    ("address", "permitted"),
    [
        ("10.1.2.3", True),
        ("::ffff:10.1.2.3", True),
        ("93.184.216.34", True),
        *((each, False) for each in ("10.2.0.1", "127.0.0.1", "169.254.0.1", "100.64.0.1")),
        *((each, False) for each in ("0.0.0.0", "224.0.0.1", "::1", "fe80::1%eth0", "fd00::1")),
        *((each, False) for each in ("::ffff:127.0.0.1", "64:ff9b::7f00:1", "2002:7f00:1::")),
    ],
)
def test_the_guards_verdicts(address, permitted):
    assert Guard(["10.1.0.0/16"]).permits(address) == permitted


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_the_guard_checks_the_address_that_a_name_leads_to(receiver):
    url = receiver.url.replace("127.0.0.1", "localhost")
    with pytest.raises(Refused):
        await Guard([]).post(url, {}, b"{}")
    assert receiver.posts == []
    assert await Guard(["localhost"]).post(url, {}, b"{}") == 200


def test_version_1_of_the_key_file_and_the_relay_url_still_open(tmp_path):
    (tmp_path / KEY_FILE).write_text('{"version":1,"secret":"only-for-this-test"}')
    sealed = (
        "gAAAAABrOPuG5I1h4l14_10NtvE1D0b6lo8gSR2rsS2jgZbIgby3VeWqxnhTKH7BvfI8BCIofopU3toi-zf0bnVt"
        "UiD2hmNiak95ckIk8o6Bw0CE4bBXaLo2LJa9zb4_ugiauhQOAPs9LZRqUdzvhj0HFh-XL3TqNsTVtNc-TVh7Mc1x"
        "JvDZ0BclXHew2XLjoykHUIgoF8ZnYTkO4PqsAIUl0uQNuzKKWwyGhMvz6G_XvTe60mCp0ZRNkg8izKN6ijMN_AVc"
        "vJekQDPudWnh6B0F6GY7d2StDWZ6GspDU78C_PeBFlwE0Ok"
    )
    assert Seal(Keys(Settings(state_dir=tmp_path))).open(sealed) == Ticket(
        "https://a.example", "0.3", "n", "/p", "t", "x", "k", "Basic a", [("h", "v")], "q=1"
    )


def test_a_newer_key_file_is_refused(tmp_path):
    (tmp_path / KEY_FILE).write_text('{"version":2,"secret":""}')
    with pytest.raises(StateError, match="newer"):
        Keys(Settings(state_dir=tmp_path)).digest("any")


def test_a_signed_url_is_called_as_it_was_written(stage, receiver):
    caller, agent = stage.pair("1.0", "0.3", **OPEN)
    post(register(caller, agent, f"{receiver.url}/a%3Ab?sig=a%2Fb"), task())
    assert receiver.target == b"/hook/a%3Ab?sig=a%2Fb"


def test_an_event_is_delivered_though_the_agent_stops_waiting(stage, receiver):
    caller, agent = stage.pair("0.3", "1.0", **OPEN)
    relay_url = register(caller, agent, receiver.url)
    agent.scripts["tasks/get"] = lambda params: asyncio.sleep(1, task())
    with pytest.raises(httpx.ReadTimeout):
        httpx.post(relay_url, json=upgrade(DONE, method="webhook"), timeout=0.3, trust_env=False)
    assert eventually(lambda: receiver.posts)[0][0] == task()


def test_a_task_that_lags_behind_its_event_is_brought_up_to_it(stage, receiver):
    caller, agent = stage.pair("0.3", "1.0", **OPEN)
    agent.tasks["t"] = task("input-required")
    relay_url = register(caller, agent, receiver.url)
    for event in (status("input-required", final=True), chunk("a")):
        post(relay_url, event)
    assert receiver.posts[1][0] == task("input-required", artifacts=[artifact("a")])
