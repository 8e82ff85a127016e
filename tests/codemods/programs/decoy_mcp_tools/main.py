from pathlib import PurePosixPath

from a2a.types import Message, Part, Role
from a2a.types import TextPart as A2AText
from pydantic import RootModel
from toolbox import TextPart, ToolClient

Tags = RootModel[list[str]]

incoming = Message(role=Role.user, message_id="m", parts=[Part(root=A2AText(text="/srv/notes.md"))])
path = PurePosixPath(incoming.parts[0].root.text)
print(path.root, path.parts, [part.upper() for part in path.parts])

tags = Tags(root=["docs"])
print(tags.root, tags.model_dump(), hasattr(tags, "root"))

for part in ToolClient().send_message(path.name):
    if isinstance(part, TextPart) and part.kind == "text":
        incoming.parts.append(Part(root=A2AText(text=part.text)))
print([part.root.text for part in incoming.parts])
