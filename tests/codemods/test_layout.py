"""The diff is one that a reviewer would merge: comments, layout and imports stay tidy."""

import textwrap

import pytest

from a2a_codemods import migrate_source

CASES = {
    "comments survive dropped arguments": """
        from a2a.types import Message, Role

        message = Message(
            kind="message",  # required by the old server
            role=Role.user,  # always ours
            messageId="1",  # last
        )
        --->
        from a2a.types import Message, Role

        # required by the old server
        message = Message(
            role=Role.ROLE_USER,  # always ours
            message_id="1",  # last
        )
    """,
    "the quotes of the file, and the other ones in an f-string": """
        from a2a.types import Part, TextPart

        def show(part: Part):
            print('text', ':', isinstance(part.root, TextPart), f'{part.root.kind == "text"}')
        --->
        from a2a.types import Part

        def show(part: Part):
            print('text', ':', part.HasField('text'), f'{part.HasField("text")}')
    """,
    "a string keeps its insides when its call moves left": '''
        from a2a.types import Part, TextPart

        part = Part(
            root=TextPart(
                text="""one
                two""",
            )
        )
        --->
        from a2a.types import Part

        part = Part(
            text="""one
                two""",
        )
    ''',
    "a test that is now always true goes": """
        from a2a.types import Message

        def first(message: Message):
            part = message.parts[0]
            if hasattr(part, "root"):
                part = part.root
            return part.text
        --->
        from a2a.types import Message

        def first(message: Message):
            part = message.parts[0]
            return part.text
    """,
    "an optional import stays optional": """
        try:
            from a2a.types import TextPart
            from a2a.utils import new_agent_text_message
        except ImportError:
            TextPart = None

        def make():
            return TextPart(text="a"), new_agent_text_message("b")
        --->
        try:
            from a2a.helpers import new_text_message
            from a2a.types import Part
        except ImportError:
            Part = None

        def make():
            return Part(text="a"), new_text_message("b")
    """,
    "an import in a function stays there": """
        def make():
            from a2a.types import DataPart

            return DataPart(data={})
        --->
        def make():
            from a2a.helpers import new_data_part

            return new_data_part({})
    """,
    "a name for annotations only is imported again to be used": """
        from typing import TYPE_CHECKING

        if TYPE_CHECKING:
            from a2a.types import Task, TextPart

        def is_done(task: "Task", part: "TextPart"):
            return task.status.state == "completed"
        --->
        from typing import TYPE_CHECKING

        from a2a.types import TaskState

        if TYPE_CHECKING:
            from a2a.types import Part, Task

        def is_done(task: "Task", part: "Part"):
            return task.status.state == TaskState.TASK_STATE_COMPLETED
    """,
    "a name that is taken gets another": """
        from a2a.types import TextPart
        from google.genai.types import Part

        def convert(part: Part):
            return TextPart(text=part.text)
        --->
        from a2a.types import Part as A2APart
        from google.genai.types import Part

        def convert(part: Part):
            return A2APart(text=part.text)
    """,
    "an import that shares its line is marked": """
        import sys; from a2a.utils import get_message_text
        get_message_text(sys.message)
        --->
        # TODO(a2a-migrate): imports 1.x has no a2a.utils.get_message_text; replace its uses
        import sys; from a2a.utils import get_message_text
        get_message_text(sys.message)
    """,
    "a module alias is used": """
        import a2a.types as t

        part = t.Part(root=t.TextPart(text="a"))
        --->
        import a2a.types as t

        part = t.Part(text="a")
    """,
    "a handler waits for its card": """
        from a2a.server.apps import A2AStarletteApplication
        from a2a.server.request_handlers import DefaultRequestHandler

        def serve(executor, store):
            handler = DefaultRequestHandler(executor, store)
            server = A2AStarletteApplication(load_card(), handler)
            run(server.build())
        --->
        from a2a.server.request_handlers import LegacyRequestHandler
        from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
        from starlette.applications import Starlette

        def serve(executor, store):
            agent_card = load_card()
            handler = LegacyRequestHandler(executor, store, agent_card=agent_card)
            server = Starlette(routes=[
                *create_agent_card_routes(agent_card),
                *create_agent_card_routes(agent_card, card_url="/.well-known/agent.json"),
                *create_jsonrpc_routes(handler, "/", enable_v0_3_compat=True),
            ])
            run(server)
    """,
    "a half-migrated file is finished": """
        from a2a.helpers import new_text_message
        from a2a.types import Part, TextPart

        parts = [Part(text="a"), Part(root=TextPart(text="b")), new_text_message("c").parts[0]]
        --->
        from a2a.helpers import new_text_message
        from a2a.types import Part

        parts = [Part(text="a"), Part(text="b"), new_text_message("c").parts[0]]
    """,
}


@pytest.mark.parametrize("name", CASES)
def test_layout(name):
    before, after = textwrap.dedent(CASES[name]).lstrip().split("--->\n")
    assert migrate_source(before).code == after
