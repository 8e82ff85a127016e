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
