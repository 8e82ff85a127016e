"""Code that only looks like 0.3, or is already on 1.x, comes back byte for byte."""

import textwrap

import pytest

from a2a_codemods import migrate_source

SOURCES = {
    "google.genai parts": """
        from a2a.types import Task
        from google.genai import types

        def describe(task: Task, part: types.Part):
            if hasattr(part, "text") and part.inline_data.mime_type is not None:
                return types.Part(text=part.text).model_dump(), task.id
    """,
    "a project's own classes of the same names": """
        from a2a.types import Task
        from pydantic import BaseModel

        class AgentCard(BaseModel):
            url: str
            kind: str
            final: bool

        def show(task: Task):
            card = AgentCard(url="u", kind="text", final=True)
            return card.url, card.kind == "text", card.final, card.model_dump(), task.id
    """,
    "an own root model, unannotated": """
        from a2a.types import Task
        from pydantic import RootModel

        class Note(RootModel): ...

        def show(task: Task):
            return [note.root.text for note in (Note(task.id),)]
    """,
    "OpenAI-style dicts": """
        import httpx
        from a2a.types import Task

        def ask(task: Task):
            body = {"messages": [{"role": "user", "parts": [{"kind": "text", "text": task.id}]}]}
            reply = httpx.post("https://llm.test/v1/tasks/chat", json=body).json()["result"]
            return reply["status"]["state"] == "completed"
    """,
    "MCP's tasks/get": """
        import httpx

        def poll(url, task):
            body = {"jsonrpc": "2.0", "id": 1, "method": "tasks/get", "params": {"taskId": task}}
            return httpx.post(url, json=body).json()["result"]["status"]
    """,
    "a name that shadows the import": """
        from a2a.types import Task

        def show(Task, rows):
            return Task(contextId="c").model_dump()
    """,
    "a package whose name begins with a2a": """
        from a2a_other.types import TextPart

        part = TextPart(text="a2a.types")
    """,
    "code on 1.x": """
        from a2a.types import Task, TaskState

        def show(task: Task):
            if task.status.state == TaskState.TASK_STATE_WORKING:
                print(task.status.message.task_id, task.metadata["a"], task.status.state)
    """,
    "a client on 1.x": """
        from a2a.client import Client
        from a2a.types import Message, SendMessageRequest

        async def ask(client: Client, message: Message):
            async for response in client.send_message(SendMessageRequest(message=message)):
                print(response)
    """,
    "a hand-written client on 1.0": """
        import httpx

        headers = {"A2A-Version": "1.0"}
        print(httpx.get("http://x/.well-known/agent-card.json", headers=headers).json()["skills"])
    """,
    "code that supports both versions": """
        try:
            from a2a.helpers import new_text_message
        except ImportError:
            from a2a.utils import new_agent_text_message as new_text_message

        message = new_text_message("hi")
    """,
}


@pytest.mark.parametrize("name", SOURCES)
def test_left_alone(name):
    source = textwrap.dedent(SOURCES[name])
    migrated = migrate_source(source)
    assert (migrated.code, migrated.findings) == (source, ())
