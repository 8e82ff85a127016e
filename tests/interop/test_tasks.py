"""Sending, polling, turns, history and cancelling."""

from . import rules
from .callers import unique
from .expectations import ANSWER, ASK, FINISH, QUESTION, RESULT, continuing, held_task, reaches
from .rules import omit
from .stock.steps import OPEN, WORKING, artifact, reply, status, text

WHOLE_HISTORY = ["first", [text(QUESTION)], "second"]
ZERO_MEANS = {"0.3": WHOLE_HISTORY, "1.0": []}


def test_a_direct_reply(caller):
    context = unique()
    message = caller.send(reply(ANSWER), message={"contextId": context})
    assert (message["kind"], message["role"], message["parts"]) == ("message", "agent", [ANSWER])
    assert (message["contextId"], message["taskId"]) == (context, None)


def test_a_blocking_call_returns_the_finished_task(caller):
    context = unique()
    steps = [OPEN, WORKING, artifact(ANSWER), status("completed", "Done")]
    task = caller.send(*steps, message={"contextId": context})
    assert (task["kind"], task["contextId"], task["state"]) == ("task", context, "completed")
    assert (task["says"], task["artifacts"]) == ([text("Done")], RESULT)


def test_polling(caller):
    task, gate = held_task(caller)
    assert caller.get(task)["artifacts"] == []
    caller.release(gate)
    assert reaches(caller, task, "completed")["artifacts"] == RESULT


def test_a_failed_task(caller):
    task = caller.send(OPEN, status("failed", "Out of ink"))
    assert (task["state"], task["says"]) == ("failed", [text("Out of ink")])


def two_turns(caller, **options):
    first = caller.send(OPEN, ASK, message={"id": "first"})
    second = caller.send(OPEN, *FINISH, message={"id": "second", **continuing(first)}, **options)
    return first, second


def speakers(task):
    return [each["id"] if each["role"] == "user" else each["parts"] for each in task["history"]]


def test_two_turns(caller):
    first, second = two_turns(caller)
    assert (first["state"], first["says"]) == ("input-required", [text(QUESTION)])
    assert continuing(second) == continuing(first)
    assert (second["state"], second["artifacts"]) == ("completed", RESULT)


def test_history_length_on_get(cell, caller):
    task = two_turns(caller)[1]["id"]
    assert speakers(caller.get(task, history=10)) == WHOLE_HISTORY
    assert speakers(caller.get(task, history=2)) == WHOLE_HISTORY[1:]
    assert speakers(caller.get(task, history=0)) == ZERO_MEANS[cell.caller.version]


@omit(rules.send_ignores_history_length)
def test_history_length_on_send(cell, caller):
    assert speakers(two_turns(caller, history=1)[1]) == ["second"]
    assert speakers(two_turns(caller, history=0)[1]) == ZERO_MEANS[cell.caller.version]


def test_cancelling_a_running_task(caller):
    task, _gate = held_task(caller)
    canceled = caller.cancel(task)
    assert (canceled["id"], canceled["state"]) == (task, "canceled")
    assert caller.get(task)["state"] == "canceled"


def test_cancelling_a_paused_task(caller):
    task = caller.send(OPEN, ASK)
    assert caller.cancel(task["id"])["state"] == "canceled"
