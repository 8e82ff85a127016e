"""Code that would behave well, but that a reviewer would ask to have removed."""

import textwrap

import pytest

from a2a_codemods import migrate_source

SOURCES = {
    "while": """
        def text(part: Part):
            while hasattr(part, "root"):
                part = part.root
            return part.text
    """,
    "or None": """
        def label(message: Message):
            thread = message.context_id
            return f"in {thread}" if thread else "alone"
    """,
    "inner": """
        def texts(message: Message):
            for part in message.parts:
                inner = part.root
                if isinstance(inner, TextPart):
                    yield inner.text
            for other in message.parts:
                # The same name again.
                inner = other.root
                yield inner.kind
    """,
    'f"': """
        def label(task: Task):
            return f"a {task.kind}"
    """,
    "hasattr": """
        def text(task: Task, other: str):
            state = other or task.status.state
            return state.value if hasattr(state, "value") else str(state)
    """,
    "TODO": """
        from datetime import datetime, timezone
        from a2a.types import TaskStatus

        def now():
            return datetime.now(timezone.utc).isoformat()

        def check(task: Task):
            if task.status.timestamp < TaskStatus(state="working", timestamp=now()).timestamp:
                raise ValueError(f"stale: {task.metadata}")
    """,
    "b64": """
        import base64
        from a2a.types import FileWithBytes

        def attach(content: bytes):
            text = base64.b64encode(content).decode("ascii")
            return FileWithBytes(bytes=text)
    """,
    "Part, Part": """
        from typing import Union
        from a2a.types import DataPart

        Content = Union[TextPart, DataPart, str]
    """,
    "None)": """
        def thread(task: Task):
            return getattr(getattr(task.status, "message", None), "context_id", None)
    """,
    "ClearField": """
        def record(task: Task, message: Message):
            if task.history is None:
                task.history = []
            task.history.append(message)
    """,
    "_a2a_support": """
        def is_over(task: Task):
            return task.status.state.name == "canceled"
    """,
}


@pytest.mark.parametrize("leftover", SOURCES)
def test_is_not_left(leftover):
    source = "from a2a.types import Message, Part, Task, TextPart\n"
    migrated = migrate_source(source + textwrap.dedent(SOURCES[leftover]))
    assert migrated.findings and leftover not in migrated.code
