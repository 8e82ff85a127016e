"""Dispatch on the shape of data parts that are read with a TypeAdapter."""

from a2a.types import DataPart, Message, Part, Task, TextPart
from pydantic import TypeAdapter, ValidationError

PARTS = TypeAdapter(list[Part])
REPLY = TypeAdapter(Task | Message)


def run(part: Part) -> str:
    match part.root:
        case DataPart(data={"op": "move", "to": {"x": int(x)}}) if x > 0:
            return "step " * x
        case DataPart(data={"op": "tag", "tags": list() as tags, "force": True}):
            tags.append("forced")
            return "tagged"
        case TextPart(text=text, metadata={"lang": lang}):
            return f"{text} in {lang}"
    return "ignored"


def main() -> None:
    commands = [{"op": "move", "to": {"x": 2}}, {"op": "move", "to": 1}, {"op": "tag", "tags": [], "force": True}]
    parts = PARTS.validate_python([{"kind": "data", "data": command} for command in commands])
    parts += PARTS.validate_json('[{"kind": "text", "text": "hej", "metadata": {"lang": "sv"}}, {"text": "hi"}]')
    print([run(part) for part in parts], parts[2].root.data["tags"])
    print(PARTS.dump_json(parts[3:], exclude_none=True).decode())
    for line in ('{"id": "t", "contextId": "c", "status": {"state": "failed"}}', '{"messageId": "m", "role": "user", "parts": []}', "{}"):
        try:
            reply = REPLY.validate_json(line)
        except ValidationError:
            print("unreadable")
        else:
            print(reply.status.state.value if isinstance(reply, Task) else reply.role.value)


if __name__ == "__main__":
    main()
