"""Upload a file and get it back compressed, over the REST transport."""

import asyncio
import base64 as b64
import hashlib
import zlib

import httpx
from a2a.client import ClientConfig, ClientFactory
from a2a.server.agent_execution import AgentExecutor, RequestContext
from a2a.server.apps import A2ARESTFastAPIApplication
from a2a.server.events import EventQueue
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import (
    AgentCapabilities,
    AgentCard,
    FilePart,
    FileWithBytes,
    Message,
    Part,
    Role,
    TextPart,
    TransportProtocol,
)


class Packer(AgentExecutor):
    async def execute(self, context: RequestContext, event_queue: EventQueue) -> None:
        upload = next(p.root.file for p in context.message.parts if p.root.kind == "file")
        content = b64.b64decode(upload.bytes)
        packed = FileWithBytes(
            bytes=b64.b64encode(zlib.compress(content)).decode(),
            name=f"{upload.name}.z",
            mime_type="application/zlib",
        )
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        await updater.start_work()
        await updater.add_artifact(
            [
                Part(root=TextPart(text=hashlib.sha256(content).hexdigest()[:12])),
                Part(root=FilePart(file=packed)),
            ]
        )
        await updater.complete()

    async def cancel(self, context: RequestContext, event_queue: EventQueue) -> None:
        raise NotImplementedError


async def main() -> None:
    card = AgentCard(
        name="packer",
        description="Packs",
        version="1",
        url="http://pack.test",
        preferred_transport=TransportProtocol.http_json,
        skills=[],
        capabilities=AgentCapabilities(),
        default_input_modes=["*/*"],
        default_output_modes=["*/*"],
    )
    app = A2ARESTFastAPIApplication(
        card, DefaultRequestHandler(Packer(), InMemoryTaskStore())
    ).build()
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as http:
        config = ClientConfig(
            streaming=False, httpx_client=http, supported_transports=["HTTP+JSON"]
        )
        client = ClientFactory(config).create(card)
        file = FileWithBytes(
            name="song.txt", mime_type="text/plain", bytes=b64.b64encode(b"lalalala").decode()
        )
        async for task, update in client.send_message(
            Message(role=Role.user, message_id="u", parts=[FilePart(file=file)])
        ):
            digest, archive = (part.root for part in task.artifacts[0].parts)
            print(update, digest.text)
            print(
                archive.file.name,
                archive.file.mime_type,
                zlib.decompress(b64.b64decode(archive.file.bytes)),
            )


asyncio.run(main())
