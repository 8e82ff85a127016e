import base64
import socket
import threading
import time

import uvicorn
from a2a.server.agent_execution import AgentExecutor
from a2a.server.apps import A2AStarletteApplication
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.tasks import InMemoryPushNotificationConfigStore, InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentSkill, DataPart, FilePart, FileWithBytes, FileWithUri, Part, TextPart
from a2a.utils import new_agent_text_message, new_task


class Clerk(AgentExecutor):
    async def execute(self, context, event_queue):
        text = context.get_user_input()
        if text.startswith("hello"):
            await event_queue.enqueue_event(new_agent_text_message("hello to you"))
            return
        if not context.current_task:
            await event_queue.enqueue_event(new_task(context.message))
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        await updater.start_work(new_agent_text_message("on it"))
        if text.startswith("book"):
            await updater.requires_input(new_agent_text_message("which day?"), final=True)
        elif text.startswith("break"):
            await updater.failed(new_agent_text_message("out of paper"))
        else:
            parts = [Part(root=TextPart(text=text.upper()))]
            if "report" in text:
                parts.append(Part(root=DataPart(data={"parts": len(context.message.parts)})))
                content = base64.b64encode(b"a,b\n1,2").decode()
                parts.append(Part(root=FilePart(file=FileWithBytes(bytes=content, name="r.csv", mime_type="text/csv"))))
                parts.append(Part(root=FilePart(file=FileWithUri(uri="http://files.test/r.pdf", name="r.pdf"))))
            await updater.add_artifact(parts, name="answer", artifact_id="a1", last_chunk=True)
            await updater.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


def create_app(url="http://clerk.test/"):
    card = AgentCard(
        name="Clerk", description="Does paperwork", url=url, version="2.1",
        skills=[AgentSkill(id="file", name="Filing", description="Files things", tags=["office"])],
        default_input_modes=["text"], default_output_modes=["text"],
        capabilities=AgentCapabilities(streaming=True, push_notifications=True),
    )
    handler = DefaultRequestHandler(
        agent_executor=Clerk(), task_store=InMemoryTaskStore(), push_config_store=InMemoryPushNotificationConfigStore()
    )
    return A2AStarletteApplication(agent_card=card, http_handler=handler).build()


def serve():
    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    server = uvicorn.Server(uvicorn.Config(create_app(url + "/"), log_level="critical"))
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()
    while not server.started:
        time.sleep(0.01)
    return url
