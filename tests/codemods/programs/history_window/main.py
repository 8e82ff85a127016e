"""Trim, merge and tag conversation histories."""

import copy
from operator import attrgetter

from a2a.types import Message, Part, Role, Task, TaskState, TaskStatus, TextPart


def turn(number: int, text: str) -> Message:
    return Message(
        message_id=f"{number:02}",
        role=Role.user if number % 2 else Role.agent,
        parts=[Part(root=TextPart(text=text))],
    )


def show(label: str, task: Task) -> None:
    print(label, [m.parts[0].root.text for m in task.history or ()])


blank = Task(id="a", context_id="c", status=TaskStatus(state=TaskState.working))
phone, web = copy.deepcopy(blank), copy.deepcopy(blank)
phone.history = [turn(1, "hi"), turn(4, "shipped")]
web.history = [turn(2, "hello"), turn(3, "my order?")]

merged = blank.model_copy(update={"id": "merged"})
merged.history = sorted(phone.history + web.history, key=attrgetter("message_id"))
show("merged", merged)
show("blank", blank)

merged.history.insert(0, turn(0, "be polite"))
merged.history[1] = turn(1, "good morning")
dropped = merged.history.pop()
merged.history += [turn(6, "it left today")]
show("edited", merged)
print("dropped", dropped.message_id, isinstance(merged.history, list))

if merged.metadata is None:
    merged.metadata = {}
merged.metadata["turns"] = len(merged.history)
merged.metadata.update(source="merge")
print(sorted(merged.metadata.items()))
merged.history = None
show("cleared", merged)
