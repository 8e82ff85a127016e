"""Streamed sends and subscriptions. `status_event` holds a 0.3 caller to the exact `final`."""

import itertools

from . import rules
from .callers import unique
from .expectations import (
    ANSWER,
    ASK,
    FINISH,
    INVALID_PARAMS,
    QUESTION,
    RESULT,
    UNSUPPORTED,
    artifact_event,
    continuing,
    finish_events,
    refused,
    status_event,
)
from .rules import omit
from .stock.steps import COMPLETED, OPEN, WORKING, artifact, hold, reply, text


def test_events_arrive_while_the_agent_works(cell, caller):
    gate = unique()
    events = caller.stream(OPEN, WORKING, hold(gate), *FINISH)
    task = next(events)
    assert (task["kind"], task["state"]) == ("task", "submitted")
    assert next(events) == status_event(cell, task["id"], "working")
    caller.release(gate)
    assert list(events) == finish_events(cell, task["id"])


@omit(rules.caller_drops_append)
def test_an_artifact_in_chunks(cell, caller):
    one, two, three = text("one "), text("two "), text("three")
    chunks = [artifact(one), artifact(two, append=True), artifact(three, append=True, last=True)]
    opening, *updates = caller.stream(OPEN, *chunks, COMPLETED)
    task = opening["id"]
    assert updates == [
        artifact_event(task, one),
        artifact_event(task, two, append=True),
        artifact_event(task, three, append=True, last=True),
        status_event(cell, task, "completed", final=True),
    ]
    assert caller.get(task)["artifacts"] == [{"id": "result", "parts": [one, two, three]}]


def test_a_direct_reply_is_the_whole_stream(caller):
    [message] = caller.stream(reply(ANSWER))
    assert (message["kind"], message["role"], message["parts"]) == ("message", "agent", [ANSWER])


def test_a_stream_ends_at_input_required(cell, caller):
    task, *updates = caller.stream(OPEN, WORKING, ASK)
    assert updates == [
        status_event(cell, task["id"], "working"),
        status_event(cell, task["id"], "input-required", QUESTION, final=True),
    ]


@omit(rules.old_caller, rules.agent_needs_a_task_first)
def test_a_task_comes_first_even_if_the_agent_sends_none(cell, caller):
    task, *updates = caller.stream(WORKING, *FINISH)
    assert task["kind"] == "task"
    assert updates == [status_event(cell, task["id"], "working"), *finish_events(cell, task["id"])]


def after_the_task(cell, events, task):
    """The updates that follow the opening Task, which 1.0 requires and 0.3 allows."""
    if cell.caller.version == "0.3" and events[0]["kind"] != "task":
        return events
    assert (events[0]["kind"], events[0].get("id")) == ("task", task)
    return events[1:]


@omit(rules.later_turns_lack_a_task)
def test_streaming_a_second_turn(cell, caller):
    first = caller.send(OPEN, ASK)
    task = first["id"]
    events = list(caller.stream(OPEN, WORKING, *FINISH, message=continuing(first)))
    expected = [status_event(cell, task, "working"), *finish_events(cell, task)]
    assert after_the_task(cell, events, task) == expected


def test_subscribing_to_a_running_task(cell, caller):
    # A Python 0.3 agent gives no sign that it has attached a subscriber, hence the pulse. It also
    # discards what a subscriber has yet to read when the task ends, hence the second gate.
    produce, finish = unique(), unique()
    steps = [OPEN, hold(produce, pulse=True), artifact(ANSWER), hold(finish), COMPLETED]
    task = caller.send(*steps, blocking=False)["id"]
    pulse = status_event(cell, task, "working")
    events = caller.subscribe(task)
    assert pulse in events
    caller.release(produce)
    assert artifact_event(task, ANSWER) in events
    caller.release(finish)
    assert list(events) == [status_event(cell, task, "completed", final=True)]
    updates = after_the_task(cell, events.seen, task)
    assert list(itertools.dropwhile(pulse.__eq__, updates)) == finish_events(cell, task)


@omit(rules.old_caller)
def test_a_1_0_subscription_to_a_paused_task_waits_for_its_end(caller):
    paused = caller.send(OPEN, ASK)
    events = caller.subscribe(paused["id"])
    opening = next(events)
    assert (opening["kind"], opening["state"]) == ("task", "input-required")

    caller.send(OPEN, *FINISH, message=continuing(paused))
    *earlier, last = events
    assert last["state"] == "completed"
    # A bridge that has to poll its agent may report the artifact in a closing Task.
    streamed = [event["artifact"] for event in earlier if event["kind"] == "artifact"]
    assert (streamed or last.get("artifacts")) == RESULT


@omit(rules.new_caller, rules.untouched)
def test_a_0_3_subscription_to_a_paused_task_ends_at_once(cell, caller):
    task = caller.send(OPEN, ASK)["id"]
    opening, *updates = caller.subscribe(task)
    assert (opening["kind"], opening["says"]) == ("task", [text(QUESTION)])
    assert updates == [status_event(cell, task, "input-required", final=True)]


@omit(rules.caller_garbles_subscribe_errors, rules.agent_replays_a_finished_task)
def test_a_subscription_to_a_finished_task_is_refused(cell, caller):
    task = caller.send(OPEN, *FINISH)["id"]
    with refused(cell, {"0.3": INVALID_PARAMS, "1.0": UNSUPPORTED}[cell.caller.version]):
        next(caller.subscribe(task))
