"""Empty fields, the order of states, parts as values and guards behave as they did on 0.3."""

import textwrap

import pytest

from a2a_codemods import migrate_source
from a2a_codemods.findings import TODO

PRELUDE = """\
import heapq, os
from dataclasses import dataclass
from operator import attrgetter, itemgetter
from typing import NamedTuple

from a2a.types import *
from a2a.utils import get_message_text

def job(state=TaskState.working, items=None):
    status = TaskStatus(state=state)
    return Task(id=state.value, context_id="c", status=status, history=items, artifacts=items)

tasks = [job(), job(TaskState.completed), job(TaskState.submitted), job(TaskState.failed)]
empty = job(items=[])
"""
SAME = {
    "an empty list is counted": """
        def turns(task: Task | None):
            history = task.history if task else []
            return len(history)
        def count(items):
            return len(items)
        held = empty.history
        print(turns(empty), count(empty.history), count(held))
    """,
    "an empty list is returned or kept": """
        def history_of(task: Task):
            return task.history
        @dataclass
        class View:
            artifacts: list
        class Log:
            def __init__(self, task: Task):
                self.lines = task.history
        print(len(history_of(empty)), len(View(empty.artifacts).artifacts), [*Log(empty).lines])
    """,
    "empty text is used": """
        name = Artifact(artifact_id="a", parts=[], name=str()).name
        print(name.upper(), [name])
    """,
    "an unset field is still None": """
        def describe(items):
            return "none" if items is None else len(items)
        def shout(name, loud):
            if loud:
                return name.upper()
            return name
        artifact = Artifact(artifact_id="a", parts=[])
        print(describe(job().history), shout(artifact.name, False), job().status.message or "-")
        title = artifact.name
        print(title)
        title = title or "untitled"
        print(title.upper())
    """,
    "sort keys": """
        def state_of(task):
            return task.status.state
        print([t.id for t in sorted(tasks, key=lambda t: t.status.state)])
        print([t.id for t in sorted(tasks, key=lambda t: (len(t.context_id), t.status.state))])
        print([t.id for t in sorted(tasks, key=state_of, reverse=True)])
        print([t.id for t in sorted(tasks, key=attrgetter("status.state"))])
        print([t.id for t in sorted(tasks, key=attrgetter("context_id", "status.state"))])
        print(min(tasks, key=lambda t: t.status.state).id)
        tasks.sort(key=lambda t: t.status.state)
        print([t.id for t in tasks])
    """,
    "sorted states and rows": """
        states = [t.status.state for t in tasks]
        rows = [(t.context_id, t.status.state, t.id) for t in tasks]
        print([s.value for s in sorted(states, reverse=True)])
        print([s.value for s in heapq.nsmallest(2, states)])
        print([row[2] for row in sorted(rows)], [row[2] for row in sorted(rows, key=itemgetter(1))])
        print(max(t.status.state for t in tasks).value, min(states[0], states[1]).value)
        print(states[0] < states[1])
        states.sort()
        print([s.value for s in states])
    """,
    "a state meets the environment": """
        state = tasks[1].status.state
        print(state == os.environ.get("WANTED_STATE", "completed"))
        print(state == os.getenv("WANTED_STATE", "completed"))
        os.environ["WANTED_STATE"] = "completed"
        print(state == os.environ["WANTED_STATE"])
    """,
    "classes are mapped": """
        inner = [TextPart(text="a"), DataPart(data={"n": 1})]
        print([part.root.kind for part in list(map(Part, inner))], next(map(Part, inner)).root.text)
        for part in map(Part, inner):
            print(part.root.kind)
    """,
    "captured data is changed": """
        part = Part(DataPart(data={"n": 1}))
        match part.root:
            case DataPart(data=data) if data:
                data["n"] += 1
        print(part.root.data["n"])
    """,
    "guards read what was captured": """
        file = FilePart(file=FileWithBytes(bytes="aGk="))
        for part in [Part(DataPart(data={"data": 2})), Part(DataPart(data={})), Part(file)]:
            match part.root:
                case DataPart(data=data) if data.get("data") == 1 or "other" in data:
                    print("one")
                case DataPart(data=data, metadata=extra) if data and extra is None:
                    print(list(range(data["data"])))
                case FilePart(file=FileWithBytes(bytes=text, name=name)) if text == "aGk=":
                    print(text, name)
                case _:
                    print("blank")
    """,
}


@pytest.mark.parametrize("name", SAME)
def test_same_output(name, tmp_path, codemod, on_old_sdk, on_new_sdk):
    main = tmp_path / "main.py"
    main.write_text(PRELUDE + textwrap.dedent(SAME[name]))
    expected = on_old_sdk(tmp_path)
    assert expected and "Traceback" not in expected, expected

    codemod(tmp_path)
    assert on_new_sdk(tmp_path) == expected, main.read_text()
    assert TODO not in main.read_text()
    assert codemod("--diff", tmp_path).stdout == ""


@pytest.mark.parametrize(
    ("code", "rule"),
    [
        ('print(Artifact(artifact_id="a", parts=[], name="").name)', "presence"),
        (
            "class Row(NamedTuple):\n    state: TaskState\n"
            "sorted(Row(t.status.state) for t in tasks)",
            "enum-order",
        ),
        ("def wrap(pool, parts): return pool.map(Part, parts)", "parts"),
    ],
)
def test_what_has_no_rewrite_is_marked(code, rule):
    assert f"{TODO} {rule}" in migrate_source(f"{PRELUDE}{code}\n").code


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("get_message_text(empty.status.message)", "get_message_text(empty.status.message)"),
        (
            'x = empty.status.message or "-"',
            'x = empty.status.message if empty.status.HasField("message") else "-"',
        ),
        (
            "def f(a: Artifact):\n    for inner in (p.root for p in a.parts): pass",
            "for inner in a.parts: pass",
        ),
        (
            "def f(c: PushNotificationConfig): return c.authentication.schemes[0]",
            "return c.authentication.scheme",
        ),
        (
            "from base64 import b64encode\ndef f(file: FileWithBytes): return file.bytes",
            "return b64encode(file.raw).decode()",
        ),
        (
            "def f(e: Task | TaskStatusUpdateEvent): return getattr(e, 'final', False)",
            "return isinstance(e, TaskStatusUpdateEvent) and e.status.state in FINAL_STATES",
        ),
        ("def f[T: TextPart](part: T): pass", "def f[T: Part](part: T): pass"),
    ],
)
def test_the_output_is_tidy(before, after):
    assert migrate_source(f"{PRELUDE}{before}\n").code.endswith(f"{after}\n")


def test_added_lines_leave_no_trailing_space():
    source = """\
        from a2a.server.tasks import TaskStore
        try:
            from a2a.types import DataPart
        except ImportError:
            pass

        class Store(TaskStore):
            async def get(self, task_id, context=None):
                print(DataPart(data={}).data)
    """
    code = migrate_source(textwrap.dedent(source).rstrip() + "\n").code
    assert "import plain" in code and "def list" in code
    assert " \n" not in code
