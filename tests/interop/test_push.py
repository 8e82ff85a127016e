"""Push configs, and the webhook calls that they cause. Bodies are read as raw JSON."""

import itertools

import pytest

from . import rules
from .callers import unique
from .expectations import ANSWER, ASK, FINISH, NOT_FOUND, held_task, refused
from .processes import eventually
from .rules import omit
from .stock.steps import OPEN, WORKING, hold

TOKEN = "opaque-token"
CREDENTIALS = {"scheme": "Bearer", "credentials": "webhook-secret"}


@pytest.fixture
def task(caller):
    return caller.send(OPEN, ASK)["id"]


def create(caller, task, webhook, name):
    """Creates a config, and returns it as the caller must see it from then on."""
    push = {"id": name, "url": webhook.url, "token": f"{name}-token", **CREDENTIALS}
    stored = {"taskId": task, **push}
    assert caller.create_push(task, push) == stored
    return stored


@omit(rules.push_bodies_clash)
def test_creating_and_getting_a_config(caller, task, webhook):
    stored = create(caller, task, webhook, "one")
    assert caller.get_push(task, "one") == stored


@omit(rules.push_bodies_clash, rules.only_the_first_push_config_is_readable)
def test_get_goes_by_the_config_id(caller, task, webhook):
    create(caller, task, webhook, "one")
    second = create(caller, task, webhook, "two")
    assert caller.get_push(task, "two") == second


@omit(rules.old_caller)  # 0.3 names no error for this.
def test_getting_an_unknown_config(cell, caller, task, webhook):
    with refused(cell, NOT_FOUND):
        caller.get_push(task, "missing")
    create(caller, task, webhook, "one")
    with refused(cell, NOT_FOUND):
        caller.get_push(task, "missing")


@omit(
    rules.push_bodies_clash,
    rules.agent_cannot_list_or_delete_push,
    rules.caller_cannot_list_or_delete_push,
)
def test_listing_and_deleting_configs(caller, task, webhook):
    assert caller.list_push(task) == []
    one, two = create(caller, task, webhook, "one"), create(caller, task, webhook, "two")
    assert caller.list_push(task) == [one, two]
    caller.delete_push(task, "one")
    assert caller.list_push(task) == [two]


def read_0_3(body):
    assert body["kind"] == "task"
    return body["id"], body["status"]["state"], body.get("artifacts") or []


def read_1_0(body):
    [(wrapper, event)] = body.items()
    assert not {"kind", "final"} & set(event)
    if wrapper == "artifactUpdate":
        return event["taskId"], None, [event["artifact"]]
    task = event[{"task": "id", "statusUpdate": "taskId"}[wrapper]]
    return task, event["status"]["state"], event.get("artifacts", [])


class Notifications:
    """A webhook's deliveries, which must all be in the version of the caller that asked."""

    def __init__(self, cell, webhook):
        self.webhook = webhook
        self.is_old = cell.caller.version == "0.3"
        self.read = read_0_3 if self.is_old else read_1_0

    def spelled(self, state):
        return state if self.is_old else f"TASK_STATE_{state.upper()}"

    def until(self, state):
        return eventually(
            lambda: [self.read(delivery.body) for delivery in list(self.webhook.deliveries)],
            lambda events: self.spelled(state) in [event[1] for event in events],
        )

    def assert_finished(self, task):
        tasks, states, artifacts = zip(*self.until("completed"), strict=True)
        assert set(tasks) == {task}
        order = [self.spelled(state) for state in ("submitted", "working", "completed")]
        changes = [state for state, _ in itertools.groupby(filter(None, states))]
        assert changes == order[-len(changes) :]
        # A 0.3 receiver has only the last body to go by, and a 1.0 receiver all of them.
        [result] = artifacts[-1] if self.is_old else next(filter(None, artifacts), [])
        assert result["parts"] == [{"kind": "text", **ANSWER} if self.is_old else ANSWER]

    def header(self, name):
        return {delivery.headers[name] for delivery in self.webhook.deliveries}


@pytest.fixture
def notifications(cell, webhook):
    return Notifications(cell, webhook)


def test_a_webhook_given_with_the_message(caller, webhook, notifications):
    gate = unique()
    push = {"url": webhook.url, "token": TOKEN}
    events = caller.stream(OPEN, WORKING, hold(gate), *FINISH, push=push)
    notifications.until("working")
    caller.release(gate)
    task, *_ = events
    notifications.assert_finished(task["id"])
    assert notifications.header("x-a2a-notification-token") == {TOKEN}
    assert notifications.header("authorization") == {None}


@omit(rules.push_bodies_clash)
def test_a_webhook_registered_later(caller, webhook, notifications):
    task, gate = held_task(caller)
    caller.create_push(task, {"id": "later", "url": webhook.url, "token": TOKEN})
    caller.release(gate)
    notifications.assert_finished(task)
    assert notifications.header("x-a2a-notification-token") == {TOKEN}


@omit(rules.agent_omits_a_webhook_header)
def test_a_webhook_gets_its_credentials(caller, webhook, notifications):
    push = {"url": webhook.url, "token": TOKEN, **CREDENTIALS}
    task = caller.send(OPEN, WORKING, *FINISH, push=push)
    notifications.assert_finished(task["id"])
    assert notifications.header("authorization") == {"Bearer webhook-secret"}
    assert notifications.header("x-a2a-notification-token") == {TOKEN}
