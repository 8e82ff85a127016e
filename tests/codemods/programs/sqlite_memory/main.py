"""Keep a conversation in SQLite, where SQL also reads the JSON."""

import json
import sqlite3

from a2a.types import DataPart, Message, Part, Role, TextPart

OLD_ROW = """{"kind": "message", "messageId": "0", "role": "agent",
              "parts": [{"kind": "text", "text": "Welcome"}]}"""


class Memory:
    def __init__(self):
        self.db = sqlite3.connect(":memory:")
        self.db.execute("create table turns (body text)")
        self.db.execute("insert into turns values (?)", [OLD_ROW])

    def add(self, message: Message) -> None:
        self.db.execute(
            "insert into turns values (?)", [message.model_dump_json(exclude_none=True)]
        )

    def said_by(self, role: Role) -> list[Message]:
        rows = self.db.execute(
            "select body from turns where json_extract(body, '$.role') = ?", [role.value]
        )
        return [Message.model_validate(json.loads(body)) for (body,) in rows]


memory = Memory()
memory.add(Message(message_id="1", role=Role.user, parts=[Part(root=TextPart(text="table for 4"))]))
memory.add(
    Message(
        message_id="2",
        role=Role.agent,
        reference_task_ids=["booking"],
        parts=[Part(root=DataPart(data={"seats": 4}))],
    )
)

for role in (Role.user, Role.agent):
    for message in memory.said_by(role):
        first = message.parts[0].root
        print(
            role.name,
            first.text if isinstance(first, TextPart) else first.data,
            message.reference_task_ids,
        )
