"""Fields and objects that are reached through a getter, a builder or a reply's keys."""

import pytest

from a2a_codemods import migrate_source

TODO = "TODO(a2a-migrate)"
GETTER = """\
from operator import attrgetter
from a2a.types import Task, TaskState

def f(tasks: list[Task]):
    print(TaskState.working)
    return list(map(attrgetter("%s"), tasks))
"""
BUILDER = """\
from a2a.types import DataPart, Message, Role

def build(*parts, **extra):
    return Message(role=Role.user, message_id="m", parts=list(parts)%s)

part = DataPart(data={"n": 1})
message = build(part)
part.data["n"] = 2
"""
CLIENT = """\
import json, httpx

def follow(url, message):
    body = {"id": 1, "method": "tasks/resubscribe", "params": {"id": "t"}}
    with httpx.stream("POST", url, json=body) as response:
        for line in response.iter_lines():
            event = json.loads(line[5:])["result"]
            if event["final"]:
                return event["status"]["state"] == "%s"
"""


def test_a_getter_of_an_enums_text_becomes_a_lambda() -> None:
    code = migrate_source(GETTER % "status.state.value").code
    assert "map(lambda item: state_text(item.status.state), tasks)" in code


@pytest.mark.parametrize(
    ("path", "getter"),
    [
        ("id", 'attrgetter("id")'),
        ("history", "lambda item: item.history or None"),
        ("kind", "lambda item: event_kind(item)"),
    ],
)
def test_a_getter_changes_only_if_its_field_did(path: str, getter: str) -> None:
    assert f"map({getter}, tasks)" in migrate_source(GETTER % path).code


@pytest.mark.parametrize("extra", ["", ", **extra"])
def test_a_change_after_a_variadic_builder_reaches_the_message(extra: str) -> None:
    assert "build(part)\npart = message.parts[0]\n" in migrate_source(BUILDER % extra).code


@pytest.mark.parametrize(("state", "is_marked"), [("auth-required", True), ("completed", False)])
def test_a_raw_final_is_marked_where_auth_is_asked_for(state: str, is_marked: bool) -> None:
    code = migrate_source(CLIENT % state).code
    assert "is_final(event)" in code
    assert ("never counts as final" in code) == is_marked
