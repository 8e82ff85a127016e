"""ListTasks. Over a 0.3 agent the bridge answers, from an index that may lag a moment."""

import dataclasses

from . import rules
from .callers import unique
from .expectations import ASK, FINISH, RESULT, continuing
from .processes import eventually
from .rules import omit
from .stock.steps import OPEN

pytestmark = omit(rules.old_caller)


def ids(tasks):
    return [task["id"] for task in tasks]


def listing(caller, expected, **filters):
    """The page, once it holds just these tasks, the latest change first."""
    return eventually(
        lambda: caller.list_tasks(**filters), lambda page: ids(page["tasks"]) == ids(expected)
    )


def test_filters(caller):
    context = unique()
    done = caller.send(OPEN, *FINISH, message={"contextId": context})
    paused = caller.send(OPEN, ASK, message={"contextId": context})
    elsewhere = caller.send(OPEN, *FINISH)
    assert listing(caller, [elsewhere, paused, done])["total"] == 3
    assert listing(caller, [paused, done], context=context)["total"] == 2
    assert listing(caller, [elsewhere, done], state="completed")["total"] == 2
    assert listing(caller, [paused], context=context, state="input-required")["total"] == 1


def test_paging(caller):
    tasks = [caller.send(OPEN, *FINISH) for _ in range(3)][::-1]
    first = listing(caller, tasks[:2], size=2)
    second = caller.list_tasks(size=2, page=first["next"])
    assert (ids(second["tasks"]), second["next"], second["total"]) == (ids(tasks[2:]), "", 3)


def test_tasks_are_listed_as_they_are_now(caller):
    task = caller.send(OPEN, ASK)
    list(caller.stream(OPEN, *FINISH, message={"id": "second", **continuing(task)}))
    [brief] = listing(caller, [task], state="completed", history=0)["tasks"]
    assert (brief["state"], brief["artifacts"], brief["history"]) == ("completed", [], [])
    [full] = caller.list_tasks(artifacts=True, history=1)["tasks"]
    assert (full["artifacts"], ids(full["history"])) == (RESULT, ["second"])


def test_a_caller_sees_only_its_own_tasks(caller):
    context = unique()
    stranger = dataclasses.replace(caller, token=unique())
    anonymous = dataclasses.replace(caller, token=None)
    tasks = [
        (each, each.send(OPEN, *FINISH, message={"contextId": context}))
        for each in (caller, stranger, anonymous)
    ]
    for each, own in tasks:
        assert listing(each, [own], context=context)["total"] == 1
    assert ids(caller.list_tasks()["tasks"]) == [tasks[0][1]["id"]]
