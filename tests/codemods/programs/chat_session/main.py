"""Keep track of the ids that a chat must send back."""

from dataclasses import dataclass, field

from a2a.types import Message, Role, Task, TaskState, TaskStatus, TextPart


@dataclass
class Chat:
    sent: list[Message] = field(default_factory=list)
    active: Task | None = None

    def compose(self, text: str) -> Message:
        draft = Message(role="user", parts=[TextPart(text=text)], message_id=f"m{len(self.sent)}")
        draft.task_id = self.active.id if self.waiting else None
        if self.active is not None:
            draft.context_id = self.active.context_id
        self.sent.append(draft)
        return draft

    @property
    def waiting(self) -> bool:
        return bool(self.active) and self.active.status.state == "input-required"

    @property
    def prompt(self) -> str:
        if self.active and (question := self.active.status.message):
            return question.parts[0].root.text
        return "(nothing asked)"


chat = Chat()
chat.compose("order a taxi")
where = Message(role=Role.agent, parts=[TextPart(text="Where to?")], message_id="q")
chat.active = Task(
    id="ride", context_id="c9", status=TaskStatus(state=TaskState.input_required, message=where)
)
print(chat.prompt)
chat.compose("the station")
chat.active.status.state = TaskState.completed
chat.active.status.message = None
print(chat.prompt)
chat.compose("thanks")
for item in chat.sent:
    print(item.message_id, item.task_id or "-", item.context_id or "-", item.task_id is None)
