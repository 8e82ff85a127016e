"""A copy is marked if a later change may have relied on sharing, and not otherwise."""

import pytest

from a2a_codemods import Outcome, migrate_source

PRELUDE = """
from a2a.types import Message, Task, TaskStatus

class Holder:
    def __init__(self, status: TaskStatus, messages: dict[str, Message]):
        self.task = Task(status=status)
        self.messages = messages

    def find(self):
        return self.messages["a"]

class Draft:
    def __init__(self, message):
        self.message = message

    def clear(self):
        self.message.parts.clear()

def f(a: Task, b: Task, m: Message, ms: list[Message], s: TaskStatus, h: Holder, send):
    """


def is_marked(code):
    findings = migrate_source(PRELUDE + code.replace("; ", "\n    ") + "\n").findings
    return any(f.rule in ("aliases", "copies") and f.outcome is Outcome.DIFFERS for f in findings)


@pytest.mark.parametrize(
    "code",
    [
        "b.status = a.status; a.status.message = m",
        "b.history = a.history; a.history.append(m)",
        "a.history.append(a.status.message); a.status.message.task_id = 't'",
        "parts = m.parts; a.history.append(m); parts.clear()",
        "for each in ms:;     a.history.append(each); ms[0].task_id = 't'",
        "t = Task(history=[each for each in ms]); ms[0].task_id = 't'",
        "t = Task(history=ms[-1:]); ms[0].task_id = 't'",
        "a.history.append(h.find()); h.find().task_id = 't'",
        "d = Draft(m); a.history.append(m); d.clear()",
        "return Task(history=[m]), Draft(m)",
        "kept = Holder(s, {}); s.message = m",
        "a.status.message = m if ms else None; m.task_id = 't'",
        "t = a.model_copy(update={'status': s}); s.message = m",
        "send(a.model_copy()); a.history.append(m)",
    ],
)
def test_a_change_that_misses_a_copy_is_marked(code):
    assert is_marked(code)


@pytest.mark.parametrize(
    "code",
    [
        "b.status = a.status",
        "a.status.message = m; b.status = a.status",
        "send(Task(status=a.status)); a.status.message = m",
        "b.status = a.status; a.status = s",
        "a.history.append(m); m.task_id = 't'",
        "a.history.append(m); return Draft(m)",
        "a.history = a.history[-2:]; a.history[0].task_id = 't'",
        "t = a.model_copy(update={'history': []}); t.history.append(m)",
        "t = a.model_copy(deep=True); a.history.append(m)",
    ],
)
def test_other_copies_are_not(code):
    assert not is_marked(code)
