from a2a.client import Client, create_text_message_object
from a2a.types import Message, TaskState
from a2a.utils import get_text_parts


async def summarise(client: Client, text: str) -> str:
    last = None
    async for event in client.send_message(create_text_message_object(content=text)):
        if isinstance(event, Message):
            return " ".join(get_text_parts(event.parts))
        last, _ = event
    if last is None or last.status.state != TaskState.completed:
        raise RuntimeError("no summary")
    return " ".join(text for artifact in last.artifacts for text in get_text_parts(artifact.parts))


def first_line(parts) -> str:
    from a2a.types import TextPart

    return next((p.root.text for p in parts if isinstance(p.root, TextPart)), "(none)")
