import asyncio
import json
import threading

import httpx
import pytest

from ..interop.processes import PATIENCE, eventually
from .scripted import Refusal, artifact, chunk, gist, message, status, task

DONE = status("completed", final=True)


@pytest.mark.parametrize(
    ("events", "heard"),
    [
        (
            [chunk("a"), DONE],
            ["task submitted", "artifact-update a", "status-update completed"],
        ),
        ([message(role="agent")], ["message"]),
        ([task("working"), message(role="agent")], ["task working", "status-update working"]),
        ([task("working"), chunk("a")], ["task working", "artifact-update a", "error -32603"]),
        ([task("working"), b"data: <p>\n\n"], ["task working", "error -32006"]),
        ([], ["error -32603"]),
    ],
)
def test_what_a_1_0_caller_hears(stage, events, heard):
    caller, agent = stage.pair("1.0", "0.3")
    agent.scripts["message/stream"] = lambda params: events
    assert caller.hear() == heard


@pytest.mark.parametrize(
    ("events", "heard"),
    [
        ([status("input-required", True)], ["status-update input-required final"]),
        (
            [status("auth-required")],
            ["status-update auth-required", "status-update auth-required final"],
        ),
        ([DONE, task()], ["status-update completed final"]),
        (
            [chunk("a", append=False), task(artifacts=[artifact("a", "b")])],
            ["artifact-update a", "artifact-update b", "status-update completed final"],
        ),
        ([message(role="agent")], ["status-update submitted", "error -32603"]),
        ([status("working")], ["status-update working", "error -32603"]),
    ],
)
def test_what_a_0_3_caller_hears_after_the_task(stage, events, heard):
    caller, agent = stage.pair("0.3", "1.0")
    agent.scripts["message/stream"] = lambda params: [task("submitted"), *events]
    assert caller.hear() == ["task submitted", *heard]


def test_a_lone_finished_task_is_followed_by_final(stage):
    caller, agent = stage.pair("0.3", "1.0")
    agent.scripts["message/stream"] = lambda params: [task()]
    assert caller.hear() == ["task completed", "status-update completed final"]


def test_a_later_turn_opens_with_the_task_so_far(stage):
    caller, agent = stage.pair("1.0", "0.3")
    agent.tasks["t"] = task("input-required", artifacts=[artifact("earlier")])
    agent.scripts["message/stream"] = lambda params: [DONE]
    heard = caller.hear(message=message(taskId="t"))
    assert heard == ["task working earlier", "status-update completed"]


@pytest.mark.parametrize("agent_version", ["0.3", "1.0"])
def test_a_broken_connection_ends_in_an_error(stage, agent_version):
    caller, agent = stage.pair("0.3", agent_version)
    heard_first = threading.Event()

    async def events(params):
        yield task("working")
        await asyncio.to_thread(heard_first.wait, PATIENCE)
        raise ConnectionAbortedError

    agent.scripts["message/stream"] = events
    with caller.listening() as frames:
        assert gist(next(frames)) == "task working"
        heard_first.set()
        assert list(map(gist, frames)) == ["error -32603"]


@pytest.mark.parametrize("agent_version", ["0.3", "1.0"])
def test_events_come_at_once_and_a_caller_that_leaves_ends_the_call(stage, agent_version):
    caller, agent = stage.pair("1.0", agent_version)
    closed = threading.Event()

    async def events(params):
        try:
            yield task("working")
            await asyncio.sleep(2 * PATIENCE)
        finally:
            closed.set()

    agent.scripts["message/stream"] = events
    with caller.listening() as frames:
        assert gist(next(frames)) == "task working"
    assert closed.wait(PATIENCE)


def test_a_slow_reader_holds_the_agent_back(stage):
    caller, agent = stage.pair("1.0", "0.3")
    sent = []

    async def events(params):
        for number in range(1000):
            sent.append(number)
            yield chunk("x" * 200_000)

    agent.scripts["message/stream"] = events
    with caller.listening() as frames:
        next(frames)
        count = -1
        while count != (count := len(sent)):
            threading.Event().wait(0.3)
        assert count < 500


def test_keep_alives_and_headers(stage):
    caller, agent = stage.pair("1.0", "0.3")
    agent.scripts["message/stream"] = lambda params: [b": ping\r\n\r\n"]
    reply = caller.post("/", json=caller.body("message/stream", message=message()))
    assert reply.text.startswith(": ping\n\n")
    assert reply.headers["X-Accel-Buffering"] == "no"
    assert "no-transform" in reply.headers["Cache-Control"]


def test_an_early_error_is_a_frame_only_for_0_3_json_rpc(stage):
    old, agent = stage.pair("0.3", "1.0")

    def refuse(params):
        raise Refusal(-32005)

    agent.scripts["message/stream"] = refuse
    reply = old.post("/", json=old.body("message/stream", message=message()))
    assert json.loads(reply.text.removeprefix("data: "))["error"]["code"] == -32005
    body = {"message": {"messageId": "m", "role": "ROLE_USER", "content": [{"text": "a"}]}}
    assert httpx.post(f"{old.base_url}/v1/message:stream", json=body).status_code == 415


def test_an_emoji_split_between_chunks_is_rejoined(stage):
    caller, agent = stage.pair("1.0", "0.3")
    pieces = ["a\ud83d", "\ude00b", "\ude00c"]
    agent.scripts["message/stream"] = lambda params: [*map(chunk, pieces), DONE]
    texts = [each.removeprefix("artifact-update ") for each in caller.hear()[1:-1]]
    assert texts == ["a", "😀b", "\ufffdc"]


@pytest.mark.parametrize("repeated", [[], ["c"], ["b", "c"]])
def test_a_subscription_neither_loses_nor_repeats_chunks_sent_as_it_opens(stage, repeated):
    caller, agent = stage.pair("1.0", "0.3")
    agent.tasks["t"] = task("working", artifacts=[artifact("a")])

    def subscribe(params):
        agent.tasks["t"] = task("working", artifacts=[artifact("a", "b", "c")])
        return [*map(chunk, [*repeated, "d"]), DONE]

    agent.scripts["tasks/resubscribe"] = subscribe
    *heard, last = caller.hear("tasks/resubscribe", id="t")
    assert [word for each in heard for word in each.split() if len(word) == 1] == list("abcd")
    assert last == "status-update completed"


def test_a_stream_that_told_all_is_believed_over_the_store(stage):
    caller, agent = stage.pair("1.0", "0.3")
    agent.tasks["t"] = task("working", artifacts=[artifact("a")])

    def subscribe(params):
        agent.tasks["t"] = task("input-required", artifacts=[artifact("a", *["ha"] * 4)])
        return [chunk("ha"), chunk("ha"), status("input-required", final=True)]

    agent.scripts["tasks/resubscribe"] = subscribe
    with caller.listening("tasks/resubscribe", id="t") as frames:
        heard = [gist(next(frames)) for _ in range(4)]
        eventually(lambda: len(agent.called("tasks/get")) > 3)
        agent.tasks["t"]["status"] = {"state": "canceled"}
        assert heard[1:3] == ["artifact-update ha"] * 2
        assert list(map(gist, frames)) == ["status-update canceled"]


def test_a_task_that_ends_as_its_subscription_opens_is_not_waited_for(stage):
    caller, agent = stage.pair("1.0", "0.3")
    agent.tasks["t"] = task("working")

    async def silence():
        await asyncio.sleep(2 * PATIENCE)
        yield DONE

    agent.scripts["tasks/resubscribe"] = lambda params: agent.tasks.update(t=task()) or silence()
    assert caller.hear("tasks/resubscribe", id="t") == ["task working", "status-update completed"]


@pytest.mark.parametrize("state", ["input-required", "working"])
def test_a_task_with_no_stream_is_followed_by_polling(stage, state):
    caller, agent = stage.pair("1.0", "0.3")
    agent.tasks["t"] = task(state)
    agent.scripts["tasks/resubscribe"] = lambda params: agent.get_task({"id": "no queue"})
    with caller.listening("tasks/resubscribe", id="t") as frames:
        assert gist(next(frames)) == f"task {state}"
        agent.tasks["t"] = task(artifacts=[artifact("a")])
        assert list(map(gist, frames)) == ["artifact-update a", "status-update completed"]


def test_a_subscription_that_is_cut_ends_in_an_error(stage):
    caller, agent = stage.pair("1.0", "0.3")
    agent.tasks["t"] = task("working")
    agent.scripts["tasks/resubscribe"] = lambda params: [chunk("a")]
    heard = caller.hear("tasks/resubscribe", id="t")
    assert heard == ["task working", "artifact-update a", "error -32603"]
