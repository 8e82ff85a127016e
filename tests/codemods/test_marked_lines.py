"""What cannot be rewritten is marked at the line where the difference shows."""

import textwrap

import pytest

from a2a_codemods import migrate_source
from a2a_codemods.findings import TODO

PRELUDE = """
from a2a.server.tasks import TaskUpdater
from a2a.types import TaskState, TaskStatus, TaskStatusUpdateEvent
"""
SOURCES = {
    "a state comes back from a library": """
        import library

        def tell(label):
            print("now", label)  # here

        tell("starting")
        library.keep(TaskState.working)
        tell(library.take())
    """,
    "a library may or may not unpack a state": """
        import library

        def tell(label):
            print("now", label)  # here

        tell("starting")
        library.later(tell, (TaskState.working,))
    """,
    "a time is read by a computed name": """
        status = TaskStatus(state="working", timestamp="2025-03-01T10:00:00Z")  # here

        def has(name):
            return getattr(status, name) is not None
    """,
    "a wrapped part's probe is printed": """
        from a2a.types import Part

        def show(part: Part):
            print(hasattr(part, "text"))  # here
            print(part.root.text)
    """,
    "a client is made from a URL alone": """
        from a2a.client import minimal_agent_card

        def card_for(url):
            return minimal_agent_card(url, ["JSONRPC"])  # here
    """,
    "a card's version is not 0.3": """
        from a2a.types import AgentCard

        usual = AgentCard(name="u", protocol_version="0.3.0")
        other = AgentCard(name="u", protocol_version=settings.version)  # here
    """,
    "a webhook's id may be None": """
        from a2a.types import GetTaskPushNotificationConfigParams as Params

        def query(task: str, known: str, hook: str | None = None):
            yield Params(id=task, push_notification_config_id=known)
            yield Params(id=task, push_notification_config_id=hook)  # here
    """,
    "HTTP options are stored through another name for a context's state": """
        from a2a.client import ClientCallContext

        def sign(context: ClientCallContext, headers):
            bag = context.state
            bag.setdefault("http_kwargs", {})["headers"] = headers  # here
    """,
    "a client's method is chosen by name": """
        from a2a.client import Client

        def call(client: Client, name: str, request):
            return getattr(client, name)(request)  # here
    """,
    "a fake client reads an option that is now in the request": """
        from a2a.client import Client

        class Fake:
            async def send_message(self, message, request_metadata=None):  # here
                yield request_metadata

        def use(client: Client): ...

        use(Fake())
    """,
    "an update that asks for authentication is dumped": """
        def dump(event: TaskStatusUpdateEvent):
            return event.model_dump_json()  # here

        async def ask(updater: TaskUpdater):
            await updater.requires_auth(final=True)
    """,
    "a flag is spread from a dict": """
        fields = {"status": TaskStatus(state=TaskState.working), "final": True}
        event = TaskStatusUpdateEvent(**fields)  # here
    """,
    "a flag is spread from keywords": """
        def update(**fields):
            return TaskStatusUpdateEvent(task_id="t", **fields)  # here

        update(final=True)
    """,
    "a fallback is a class": """
        try:
            from a2a.types import TextPart
        except ImportError:
            class TextPart:  # here
                pass
    """,
    "an updater's method goes on to a library": """
        import library

        def run(updater: TaskUpdater):
            push = updater.update_status  # here
            library.call(push, final=True)
    """,
}


@pytest.mark.parametrize("name", SOURCES)
def test_marked_at_the_line(name):
    code = migrate_source(PRELUDE + textwrap.dedent(SOURCES[name])).code
    assert TODO in code.partition("# here")[0].splitlines()[-2], code


def test_a_fallback_that_other_modules_now_bypass(project, codemod):
    compat = "try:\n    from a2a.utils import new_task\nexcept ImportError:\n    new_task = None\n"
    root = project({"compat.py": compat, "use.py": "from compat import new_task\nnew_task(m)\n"})
    codemod(".")
    assert "with no fallback" in (root / "compat.py").read_text()
