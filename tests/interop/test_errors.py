"""Each error reaches the caller as the class or code that its own SDK's server would cause."""

from . import rules
from .expectations import (
    BAD_CONTENT_TYPE,
    FINISH,
    NOT_CANCELABLE,
    NOT_FOUND,
    UNSUPPORTED,
    continuing,
    refused,
)
from .rules import omit
from .stock.steps import OPEN, REFUSE


def test_an_unknown_task(cell, caller):
    with refused(cell, NOT_FOUND):
        caller.get("missing")
    with refused(cell, NOT_FOUND):
        caller.cancel("missing")
    with refused(cell, NOT_FOUND):
        caller.send(OPEN, *FINISH, message={"taskId": "missing"})


@omit(rules.agent_garbles_stream_errors)
def test_streaming_to_an_unknown_task(cell, caller):
    with refused(cell, NOT_FOUND):
        next(caller.stream(OPEN, *FINISH, message={"taskId": "missing"}))


@omit(rules.caller_garbles_subscribe_errors, rules.garbled_stream_errors_pass_through)
def test_subscribing_to_an_unknown_task(cell, caller):
    with refused(cell, NOT_FOUND):
        next(caller.subscribe("missing"))


def test_cancelling_a_finished_task(cell, caller):
    task = caller.send(OPEN, *FINISH)
    with refused(cell, NOT_CANCELABLE):
        caller.cancel(task["id"])


@omit(rules.old_caller)  # 0.3 names no error for this, and its SDKs disagree.
def test_sending_to_a_finished_task(cell, caller):
    task = caller.send(OPEN, *FINISH)
    with refused(cell, UNSUPPORTED):
        caller.send(OPEN, *FINISH, message=continuing(task))


@omit(rules.agent_cannot_raise)
def test_an_error_that_the_agent_raises(cell, caller):
    with refused(cell, BAD_CONTENT_TYPE):
        caller.send(REFUSE)
