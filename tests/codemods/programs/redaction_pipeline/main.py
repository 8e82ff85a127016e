import base64

from a2a.types import FilePart, FileWithBytes, Message, Part, Role, TextPart
from filters import PIPELINE

uploads = {"tiny.txt": b"12345678", "huge.txt": b"x" * 40}
message = Message(
    message_id="in",
    role=Role.user,
    parts=[Part(root=TextPart(text="call 555 0100"))]
    + [
        Part(root=FilePart(file=FileWithBytes(name=name, bytes=base64.b64encode(raw).decode())))
        for name, raw in uploads.items()
    ],
)
original = message.model_copy(deep=True)
for step in PIPELINE:
    step(message)

print(original.parts[0].root.text, "->", message.parts[0].root.text)
print([part.root.kind for part in message.parts], message.parts[-1].root.file.name)
print(message.metadata, original.metadata)
