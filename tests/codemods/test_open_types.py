"""Flow shows some of what reaches a value. No rewrite may take that for all of it.

The cases are model-written. `globals()["show"]` stands for any caller that cannot be followed.
"""

from pathlib import Path

import pytest

from a2a_codemods import migrate_source
from a2a_codemods.findings import TODO

PRELUDE = """
import asyncio, collections, concurrent.futures, contextlib, dataclasses, functools, heapq
import itertools, json, operator, queue, sched, threading, types, typing, unittest.mock, weakref
from a2a.types import *

def message():
    return Message(role=Role.user, message_id="m", parts=[text()], metadata={"n": 3})
def task():
    return Task(id="t", context_id="c", status=TaskStatus(state=TaskState.completed))
def update():
    return TaskStatusUpdateEvent(
        task_id="t", context_id="c", final=True, status=TaskStatus(state=TaskState.completed)
    )
def chunk():
    artifact = Artifact(artifact_id="a", parts=[data()])
    return TaskArtifactUpdateEvent(task_id="t", context_id="c", artifact=artifact)
def text():
    return TextPart(text="x")
def data():
    return DataPart(data={"n": 3})
def linked():
    return FilePart(file=FileWithUri(uri="u", name="n"))
def inline():
    return FilePart(file=FileWithBytes(bytes="aGk="))
def restated(said):
    changed = task()
    changed.status.message = said
    return changed.status.message is None
"""
OWN = "type('Own', (), {'kind': 'own', 'text': 'own'})()"

# A use of `x`, a value that is seen to reach it, and one that is not.
PARTLY_SEEN = [
    ("x.kind", "task()", "update()"),
    ("x.kind == 'task'", "task()", "update()"),
    ("x.kind != 'status-update'", "task()", "update()"),
    ("x.kind in ('task','status-update')", "task()", "update()"),
    ("x.final if x.kind == 'status-update' else 0", "task()", "update()"),
    ("getattr(x,'final',None)", "task()", "update()"),
    ("hasattr(x,'final')", "task()", "update()"),
    ("hasattr(x,'final')", "update()", "task()"),
    ("getattr(x,'final',7)", "update()", "task()"),
    ("getattr(x,'kind',None)", "task()", "message()"),
    ("getattr(x,'kind',None)", "task()", "'s'"),
    ("hasattr(x,'kind')", "task()", "None"),
    ("x.kind", "task()", OWN),
    ("x.kind", "text()", "data()"),
    ("type(x).__name__", "text()", "data()"),
    ("type(x).__name__", "text()", "task()"),
    ("hasattr(x,'text')", "text()", "data()"),
    ("hasattr(x,'text')", "data()", "text()"),
    ("getattr(x,'text','-')", "data()", "text()"),
    ("getattr(x,'text','-')", "text()", "data()"),
    ("getattr(x,'text','-')", "text()", OWN),
    ("getattr(x,'data',None)", "text()", "data()"),
    ("isinstance(x,TextPart)", "text()", "'s'"),
    ("isinstance(x,TextPart)", "text()", "None"),
    ("x.data if x.kind == 'data' else 0", "text()", "data()"),
    ("x.data if hasattr(x,'data') else 0", "text()", "data()"),
    ("hasattr(x,'model_dump')", "task()", "{}"),
    (
        "x.model_dump(mode='json',exclude_none=True) if hasattr(x,'model_dump') else x",
        "task()",
        "{}",
    ),
    ("x.root.text if hasattr(x,'root') else x", "Part(text())", "'s'"),
    ("getattr(x,'root',x).kind", "text()", "Part(data())"),
    ("getattr(x,'root',x).kind", "Part(data())", "text()"),
    ("x.value if hasattr(x,'value') else x", "TaskState.working", "'s'"),
    ("x == 'completed'", "TaskState.working", "'completed'"),
    ("x in ('completed','failed')", "TaskState.working", "'completed'"),
    ("x.context_id is None", "task()", "message()"),
    ("hasattr(x,'bytes')", "inline().file", "linked().file"),
    ("getattr(x,'uri',None)", "inline().file", "linked().file"),
    ("x.file.name if x.kind == 'file' else 0", "text()", "linked()"),
    ("hasattr(x,'artifact') and x.artifact.name", "task()", "chunk()"),
    ("getattr(x,'status',None) and x.status.state.value", "message()", "task()"),
    ("TaskStatus(state=x).state.value", "TaskState.working", "'completed'"),
    ("restated(x)", "message()", "None"),
    (
        "x.parts[0].root.text if isinstance(x,Message) else x.status.state.value",
        "message()",
        "task()",
    ),
]
# A use of `x`, and the value that reaches it unseen.
LOST = [
    ("bool(x.status.message)", "task()"),
    ("x.status.state == 'completed'", "task()"),
    ("x.status.state", "task()"),
    ("x.status.timestamp", "task()"),
    ("x.status.message", "task()"),
    ("x.kind", "task()"),
    ("x.kind == 'task'", "task()"),
    ("x.kind == 'text'", "text()"),
    ("x.final", "update()"),
    ("x.root", "Part(text())"),
    ("x.metadata['n']", "message()"),
    ("x.metadata", "task()"),
    ("x.metadata is None", "task()"),
    ("(x.metadata or {}).get('n')", "message()"),
    ("x.data['n']", "data()"),
    ("x.artifacts", "task()"),
    ("x.task_id", "message()"),
    ("x.role", "message()"),
    ("f'{x.role}: {x.message_id}'", "message()"),
    ("x.model_dump(exclude_none=True)['kind']", "message()"),
    ("x.model_copy().id", "task()"),
    ("x.file.uri", "linked()"),
    ("x.file.name", "linked()"),
    ("x.last_chunk", "chunk()"),
    ("x.artifact.name", "chunk()"),
    ("getattr(x,'kind',None)", "task()"),
    ("getattr(x,'final',False)", "update()"),
    ("hasattr(x,'text')", "data()"),
    ("x == 'input-required'", "TaskState.input_required"),
    ("x.value", "TaskState.working"),
    ("x.status.state in {'completed'}", "task()"),
    ("{'completed':1}.get(x.status.state)", "task()"),
    ("x.history[-1:] if x.history else x.history", "task()"),
    ("x.status.state.name", "task()"),
]
ROUTES = dict(
    case.split("\n", 1)
    for case in (Path(__file__).with_name("programs") / "routes.txt").read_text().split("#### ")[1:]
)


@pytest.fixture
def check(tmp_path, on_old_sdk, on_new_sdk):
    def same_output(body):
        (tmp_path / "main.py").write_text(PRELUDE + body)
        expected = on_old_sdk(tmp_path)
        assert expected and "Traceback" not in expected, expected
        migrated = migrate_source(PRELUDE + body)
        (tmp_path / "main.py").write_text(migrated.code)
        (tmp_path / "_a2a_support.py").write_text(migrated.support_code)
        assert TODO not in migrated.code
        assert on_new_sdk(tmp_path) == expected, migrated.code
        assert migrate_source(migrated.code).code == migrated.code

    return same_output


@pytest.mark.parametrize(("use", "seen", "unseen"), PARTLY_SEEN)
def test_a_rewrite_holds_for_values_that_were_not_seen(check, use, seen, unseen):
    check(f"def show(x): print({use})\nshow({seen})\nglobals()['show']({unseen})\n")


@pytest.mark.parametrize(("use", "value"), LOST)
def test_a_use_of_a_lost_value_is_marked(use, value):
    source = f"{PRELUDE}def show(x): print({use})\nglobals()['show']({value})\n"
    assert f"{TODO} unknown" in migrate_source(source).code


@pytest.mark.parametrize("route", ROUTES)
def test_a_value_is_followed_or_else_marked(check, route):
    body = f"def show(x): print(x.kind, x.history, x.status.state == 'completed')\n{ROUTES[route]}"
    if route.endswith("(marked)"):
        assert TODO in migrate_source(PRELUDE + body).code
    else:
        check(body)


@pytest.mark.parametrize(
    "source",
    [
        "def kind(x: Task):\n    return x.kind",
        "def kind(x):\n    if isinstance(x, Task):\n        return x.kind",
        "def _kind(x):\n    return x.kind\n_kind(task())",
        "def kinds(xs: list[Task]):\n    return [x.kind for x in xs]",
    ],
)
def test_a_proven_type_is_folded(source):
    assert "event_kind" not in migrate_source(f"{PRELUDE}{source}\n").code


@pytest.mark.parametrize(
    "source",
    [
        "def kind(x):\n    return x.kind\nfirst = kind(task())",
        "def _kind(x):\n    return x.kind\n_kind(task())\nregister(_kind)",
        "@route\ndef _kind(x):\n    return x.kind\n_kind(task())",
        "class A(Base):\n    def _on(self, x):\n        return x.kind\nA()._on(task())",
        "seen = [task()]\ncollect(seen)\nkinds = [x.kind for x in seen]",
        "class A:\n    def __init__(self):\n        self.last = task()\nkind = A().last.kind",
    ],
)
def test_a_type_from_flow_is_not(source):
    imports = "from library import Base, collect, register, route\n"
    assert "event_kind(" in migrate_source(f"{imports}{PRELUDE}{source}\n").code


def test_a_module_that_gets_its_values_through_a_library_is_marked(project, codemod):
    folder = project(
        {
            "main.py": f"import bus, view\n{PRELUDE}bus.on(view.show)\nbus.emit(task())\n",
            "view.py": "def show(job):\n    print(job.status.state == 'completed')\n",
        }
    )
    codemod(folder)
    assert TODO in (folder / "view.py").read_text()


def test_containers_that_hold_one_another_are_searched_in_bounded_time():
    tables = [f"t{n}" for n in range(14)]
    lines = [f"{name} = {{'task': task()}}" for name in tables]
    lines += [f"{one}['{other}'] = {other}" for one in tables for other in tables]
    assert migrate_source(PRELUDE + "\n".join([*lines, "print(t0)\n"])).findings


def test_a_method_of_a_list_is_no_field_of_an_event():
    source = f"{PRELUDE}globals()['keep'](chunk())\ndef add(events):\n    events.append(1)\n"
    assert TODO not in migrate_source(source).code
