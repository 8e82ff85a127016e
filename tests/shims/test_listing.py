import pytest
from starlette.responses import Response

from .scripted import ScriptedAgent, artifact, serving, task


def remembering(agent):
    """Each message starts a task, named by the message's id, one second after the last."""

    def send(params):
        name = params["message"].get("taskId") or params["message"]["messageId"]
        made = task("working", name, artifacts=[artifact("private")], history=[params["message"]])
        made["status"]["timestamp"] = f"2027-01-01T00:00:{len(agent.tasks):02}Z"
        made["contextId"] = params["message"].get("contextId", "c")
        return agent.tasks.setdefault(name, made)

    agent.scripts["message/send"] = send
    return agent


def listed(caller, **params):
    return [each["id"] for each in caller.call("ListTasks", **params)["result"]["tasks"]]


@pytest.fixture
def alice(stage):
    caller, agent = stage.pair("1.0", "0.3")
    caller.headers["Authorization"] = "Bearer alice-secret"
    caller.agent = remembering(agent)
    for name in "abcde":
        caller.say(messageId=name, contextId="odd" if name in "ace" else "even")
    return caller


def test_pages_come_newest_first(alice):
    pages, token = [], ""
    while token or not pages:
        page = alice.call("ListTasks", pageSize=2, pageToken=token)["result"]
        assert (page["pageSize"], page["totalSize"]) == (2, 5)
        pages.append([each["id"] for each in page["tasks"]])
        token = page["nextPageToken"]
    assert pages == [["e", "d"], ["c", "b"], ["a"]]


def test_filters_go_by_what_the_agent_says_now(alice):
    alice.agent.tasks["a"]["status"] = {"state": "completed", "timestamp": "2027-01-01T00:01:00Z"}
    del alice.agent.tasks["e"]
    assert listed(alice, status="TASK_STATE_COMPLETED") == ["a"]
    assert listed(alice, contextId="odd") == ["a", "c"]
    assert listed(alice, statusTimestampAfter="2027-01-01T00:00:03Z") == ["a", "d"]
    assert alice.call("ListTasks")["result"]["totalSize"] == 4


def test_artifacts_and_history_come_as_asked(alice):
    plain = alice.get("/tasks?pageSize=1&historyLength=0").json()["tasks"][0]
    full = alice.get("/tasks?page_size=1&includeArtifacts=true").json()["tasks"][0]
    assert {"artifacts", "history"} & plain.keys() == set()
    assert {"artifacts", "history"} <= full.keys()


@pytest.mark.parametrize(
    "params", [{"pageSize": 0}, {"pageSize": 101}, {"pageToken": "x"}, {"status": "napping"}]
)
def test_bad_parameters(alice, params):
    assert alice.call("ListTasks", **params)["error"]["code"] == -32602


@pytest.mark.parametrize("version", ["0.3", "1.0"])
def test_each_caller_sees_only_what_it_made(stage, alice, version):
    as_bob = {"Authorization": "Bearer bob"}
    bob = stage.caller(alice.base_url, version, headers=as_bob)
    bob.say(messageId="bobs")
    bob.say(taskId="a")
    bob.call("tasks/get", id="b")
    alice.agent.calls.clear()
    assert listed(stage.caller(alice.base_url, "1.0", headers=as_bob)) == ["bobs"]
    assert {call.headers["Authorization"] for call in alice.agent.calls} == {"Bearer bob"}
    assert "bobs" not in listed(alice)


def test_an_anonymous_caller_lists_only_within_a_context(stage, alice):
    anyone = stage.caller(alice.base_url, "1.0", cookies={"lang": "en"})
    anyone.say(messageId="open", contextId="odd")
    assert listed(anyone) == []
    assert listed(anyone, contextId="odd") == ["open"]


def test_a_key_that_the_card_declares_is_a_credential(stage):
    caller, agent = stage.pair("1.0", "0.3")
    remembering(agent).card["securitySchemes"] = {
        "k": {"type": "apiKey", "in": "query", "name": "k"}
    }
    for key in "ab":
        caller.params = {"k": key}
        caller.say(messageId=key)
        assert listed(caller) == [key]


def test_a_caller_header_outlasts_a_token(stage):
    caller, agent = stage.pair("1.0", "0.3", caller_header="X-User")
    remembering(agent)
    caller.headers.update({"X-User": "alice", "Authorization": "Bearer 1"})
    caller.say()
    caller.headers["Authorization"] = "Bearer 2"
    assert listed(caller) == ["m"]
    caller.headers["X-User"] = "bob"
    assert listed(caller) == []


def test_the_index_outlives_the_sidecar_holds_no_secret_and_ages(stage):
    upstream = stage.serve(remembering(ScriptedAgent()))

    def with_new_sidecar(act, **settings):
        with serving(stage.sidecar_app(upstream, **settings), lifespan="on") as url:
            return act(stage.caller(url, "1.0", headers={"Authorization": "Bearer alice-secret"}))

    with_new_sidecar(lambda caller: caller.say(messageId="findable"))
    stored = b"".join(file.read_bytes() for file in stage.state_dir.iterdir())
    assert b"findable" in stored
    assert not any(word in stored for word in (b"alice-secret", b"private"))
    assert with_new_sidecar(listed) == ["findable"]
    assert with_new_sidecar(listed, index_days=1e-9) == []


def test_no_page_passes_over_a_task_that_has_changed_unseen(alice, monkeypatch):
    monkeypatch.setattr("a2a_shims.listing.tasks._REFRESHED", 1)
    for each in alice.agent.tasks.values():
        each["status"] = {"state": "completed", "timestamp": "2027-01-01T00:01:00Z"}
    page, found = {"nextPageToken": ""}, []
    while page["nextPageToken"] or not found:
        params = {"status": "TASK_STATE_COMPLETED", "pageToken": page["nextPageToken"]}
        page = alice.call("ListTasks", pageSize=2, **params)["result"]
        found += (each["id"] for each in page["tasks"])
    assert sorted(found) == list("abcde")


def test_a_cookie_key_on_a_card_that_strangers_cannot_read(stage):
    caller, agent = stage.pair("1.0", "0.3")
    remembering(agent).card["securitySchemes"] = {
        "k": {"type": "apiKey", "in": "cookie", "name": "k"}
    }
    agent.gate = lambda request: "k" not in request.cookies and Response(None, 401)
    assert "error" in caller.say()
    caller.headers["Cookie"] = "user@x=John Doe; k=1"
    caller.say()
    assert listed(caller) == ["m"]
