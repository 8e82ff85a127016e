"""Convert between A2A messages and a model provider's chat format."""

import json
from types import SimpleNamespace
from typing import cast

from a2a.types import DataPart, Message, Part, Role, TextPart

SPEAKERS = {Role.user: "user", Role.agent: "assistant"}
CONVERTERS = {
    "text": lambda part: {"type": "text", "text": part.root.text},
    "data": lambda part: {"type": "tool_use", "input": json.dumps(part.root.data, sort_keys=True)},
}


def to_chat(message: Message) -> dict:
    return {
        "role": SPEAKERS[message.role],
        "content": [CONVERTERS[p.root.kind](p) for p in message.parts],
    }


def from_model(candidate) -> Message:
    parts = []
    for part in candidate.parts:
        if part.text is not None:
            content = TextPart(text=part.text)
        else:
            content = DataPart(data={"tool": part.call.name, "args": part.call.args})
        if part.thought:
            content.metadata = {"thought": True}
        parts.append(Part(root=content))
    return Message(role=Role.agent, message_id="out", parts=parts)


candidate = SimpleNamespace(
    parts=[
        SimpleNamespace(text="need the dice", call=None, thought=True),
        SimpleNamespace(
            text=None,
            call=SimpleNamespace(name="roll", args={"sides": 20, "bias": 0.25}),
            thought=False,
        ),
    ]
)
reply = from_model(candidate)
print(to_chat(reply))
print(
    "thoughts:",
    [p.root.text for p in reply.parts if p.root.metadata and "thought" in p.root.metadata],
)
call = cast(DataPart, reply.parts[-1].root).data
print(call["tool"], list(range(1, call["args"]["sides"], 7)))
