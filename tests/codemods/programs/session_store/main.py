"""Keep conversations in a pydantic model that is saved as JSON."""

from a2a.types import Message, Part, Role, TaskState, TextPart
from a2a.utils import get_message_text
from pydantic import BaseModel, TypeAdapter


class Session(BaseModel):
    user: str
    state: TaskState = TaskState.submitted
    messages: list[Message] = []


def main() -> None:
    session = Session(user="ida")
    first = Message(role=Role.user, message_id="1", parts=[Part(root=TextPart(text="hello"))])
    session.messages.append(first)
    session.messages.append(first.model_copy(update={"message_id": "2", "role": Role.agent}))
    session.state = TaskState.input_required
    saved = session.model_dump_json(exclude_none=True)
    print(saved)
    loaded = Session.model_validate_json(saved)
    print(loaded.state.value, [(m.role.value, get_message_text(m)) for m in loaded.messages])
    parts = TypeAdapter(list[Part]).validate_python([{"kind": "text", "text": "again"}])
    print(parts[0].root.text)


if __name__ == "__main__":
    main()
