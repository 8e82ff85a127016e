"""A value whose type is lost is marked where its use gives it away, and only there."""

import pytest

from a2a_codemods import migrate_source

SDK = "from a2a.types import TaskState\nprint(TaskState.working)\n"
TODO = "TODO(a2a-migrate)"


def migrated(body: str, prelude: str = SDK) -> str:
    return migrate_source(f"{prelude}\ndef f(x, state, status):\n    {body}\n").code


@pytest.mark.parametrize(
    "body",
    [
        "return x.history is None",
        "return x.task_id is not None",
        "return 1 if x.status.message else 0",
        "return status.message or 0",
        'return x.role == "user"',
        'return x.state in ("completed", "input-required")',
        "return x.role.value",
        "return x.status.state.value",
        "return state.value",
        'return x.metadata.get("n")',
    ],
)
def test_a_hazardous_use_is_marked_once(body: str) -> None:
    code = migrated(body)
    assert code.count(f"{TODO}: unknown") == 1
    assert migrate_source(code).code == code


@pytest.mark.parametrize(
    "body",
    [
        "return x.name is None",
        "return 1 if x.history else 0",
        "return x.task_id",
        "return x.value",
        'return x.role == "assistant"',
        'return x.role == "user" or x.role == "model"',
        'return x.role == "user" and x.content',
        'return x.metadata.get("source"), x.page_content',
    ],
)
def test_a_harmless_or_foreign_use_is_not(body: str) -> None:
    assert TODO not in migrated(body)


@pytest.mark.parametrize(
    ("own", "body"),
    [
        ("class Chat:\n    history: list | None", "return x.history is None"),
        ("class Turn:\n    def __init__(self, r):\n        self.role = r", "return x.role.value"),
        ("import enum\nclass DoorState(enum.Enum):\n    OPEN = 1", "return state.value"),
        ("from google.genai import types", 'return types.Content().role == "user"'),
    ],
)
def test_what_another_class_explains_is_not(own: str, body: str) -> None:
    assert TODO not in migrated(body, f"{SDK}{own}\n")


def test_nothing_is_marked_without_the_sdk() -> None:
    assert TODO not in migrated("return x.history is None", prelude="")
