"""A chainable builder for outgoing requests."""

from typing import Any, NamedTuple

from a2a.types import (
    DataPart,
    FilePart,
    FileWithUri,
    Message,
    MessageSendConfiguration,
    MessageSendParams,
    Part,
    Role,
    TextPart,
)


class Envelope(NamedTuple):
    agent: str
    params: MessageSendParams


class Compose:
    def __init__(self) -> None:
        self._items: list[TextPart | DataPart | FilePart] = []

    def text(self, text: str) -> "Compose":
        self._items.append(TextPart(kind="text", text=text))
        return self

    def data(self, **fields: Any) -> "Compose":
        self._items.append(DataPart(data=fields, metadata={"schema": "v2"}))
        return self

    def link(self, uri: str) -> "Compose":
        self._items.append(FilePart(file=FileWithUri(uri=uri, name=uri.rsplit("/")[-1])))
        return self

    def to(self, agent: str, *, wait: bool) -> Envelope:
        message = Message(
            role=Role.user, message_id=agent, parts=[Part(root=i) for i in self._items]
        )
        options = MessageSendConfiguration(blocking=wait, accepted_output_modes=["text/plain"])
        return Envelope(agent, MessageSendParams(message=message, configuration=options))


outbox = [
    Compose()
    .text("resize")
    .data(width=640)
    .link("https://img.test/cat.png")
    .to("images", wait=True),
    Compose().text("reindex").to("search", wait=False),
]
for envelope in outbox:
    options = envelope.params.configuration
    print(
        envelope.agent,
        "waits" if options.blocking else "returns at once",
        options.accepted_output_modes,
    )
    for part in envelope.params.message.parts:
        print(" ", part.root.kind, part.root.metadata)
