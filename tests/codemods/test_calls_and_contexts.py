"""Context builders, call contexts, `final`, and the less usual hand-written clients."""

import textwrap

import pytest

from a2a_codemods import Outcome, migrate_source

CONTEXT_IMPORTS = """
from a2a.server.apps import A2AStarletteApplication, CallContextBuilder
from a2a.server.apps.jsonrpc import DefaultCallContextBuilder
from a2a.server.context import ServerCallContext
from a2a.server.tasks import InMemoryTaskStore
"""
MESSAGE = '{"message": {"role": "ROLE_USER", "content": [{"text": "x"}]}, "configuration": {}}'


def migrate(*pieces):
    return migrate_source("".join(map(textwrap.dedent, pieces)))


def todos(migrated):
    return [f.message for f in migrated.findings if f.outcome is not Outcome.REWRITTEN]


@pytest.mark.parametrize(
    ("base", "result", "is_wrapped"),
    [
        ("CallContextBuilder", "ServerCallContext()", True),
        ("object", "ServerCallContext()", True),
        ("CallContextBuilder", 'ServerCallContext(state={"headers": {"a": "b"}})', True),
        ("CallContextBuilder", 'ServerCallContext(state={"headers": dict(r.headers)})', False),
        ("DefaultCallContextBuilder", "super().build(r)", False),
        ("DefaultCallContextBuilder", "ServerCallContext(user=super().build(r).user)", True),
    ],
)
def test_a_built_context_holds_the_version(base, result, is_wrapped):
    source = f"""
        class Builder({base}):
            def build(self, r):
                return {result}

        A2AStarletteApplication(card, handler, context_builder=Builder()).build()
    """
    expected = f"with_version_header({result}, r)" if is_wrapped else result
    assert f"return {expected}\n" in migrate(CONTEXT_IMPORTS, source).code


@pytest.mark.parametrize(
    ("code", "is_marked"),
    [
        ('context.state["request_id"] = r.id', True),
        ("context.state.update(request_id=r.id)", True),
        ("context.state.update(identity(r))", True),
        ('context.state["trace"] = r.headers["request_id"]', False),
    ],
)
def test_a_key_that_the_sdk_overwrites_is_marked(code, is_marked):
    source = f"""
        def identity(r):
            return {{"request_id": r.id}}

        class Builder(DefaultCallContextBuilder):
            def build(self, r):
                context = super().build(r)
                {code}
                return context
    """
    assert bool(todos(migrate(CONTEXT_IMPORTS, source))) == is_marked


def test_a_helper_that_loses_its_callers_user_is_marked():
    source = """
        from a2a.server.agent_execution import RequestContext

        async def execute(context: RequestContext, store: InMemoryTaskStore):
            async def again():
                await store.get("again")

            await store.get("t")
            await finish(store)

        async def finish(store):
            await store.delete("t")

        async def sweep(store: InMemoryTaskStore):
            await store.delete("old")
    """
    migrated = migrate(CONTEXT_IMPORTS, source)
    assert len(todos(migrated)) == 1
    assert 'down\n    await store.delete("t", ' in migrated.code
    assert '"again", context=context.call_context' in migrated.code


@pytest.mark.parametrize(
    ("read", "is_marked"),
    [('(await request.json())["method"]', True), ('request.scope["method"]', False)],
)
def test_middleware_that_reads_the_method_is_marked(read, is_marked):
    source = f"""
        async def guard(request, call_next):
            await request.body()
            return None if {read}.endswith("cancel") else await call_next(request)

        app = A2AStarletteApplication(card, handler).build()
    """
    assert bool(todos(migrate(CONTEXT_IMPORTS, source))) == is_marked


def test_middleware_with_nothing_of_a2a_is_marked(project, codemod):
    guard = """
        async def guard(request, call_next):
            call = await request.json()
            return None if call.get('method').endswith("cancel") else await call_next(request)
    """
    root = project(
        {
            "guard.py": guard,
            "agent.py": f"{CONTEXT_IMPORTS}app = A2AStarletteApplication(card, handler).build()",
            "main.py": "from agent import app\nfrom guard import guard",
        }
    )
    codemod(root)
    assert "1.0 calls pass here too" in (root / "guard.py").read_text()


@pytest.mark.parametrize(("later", "is_marked"), [("pass", False), ("card = other", True)])
def test_a_handler_gets_the_card_of_an_app_in_a_nested_function(later, is_marked):
    source = f"""
        from a2a.server.request_handlers import DefaultRequestHandler

        def create(card, app):
            handler = DefaultRequestHandler(executor, store)
            def start():
                A2AStarletteApplication(card, handler).add_routes_to_app(app)
            {later}
    """
    assert bool(todos(migrate(CONTEXT_IMPORTS, source))) == is_marked


def test_a_request_context_builder_keeps_its_parameters():
    source = """
        from a2a.server.agent_execution import SimpleRequestContextBuilder

        class Builder(SimpleRequestContextBuilder):
            async def build(self, params, task_id, context_id, task, context): ...
    """
    assert not todos(migrate(source))


@pytest.mark.parametrize(
    ("code", "is_shared"),
    [
        ("ServerCallContext()", False),
        ("ServerCallContext(user=user)", True),
        ("app.add_middleware(AuthenticationMiddleware)", True),
        ('request.scope["user"] = user', True),
    ],
)
def test_a_store_stays_shared_where_there_are_users(code, is_shared):
    migrated = migrate(CONTEXT_IMPORTS, f"store = InMemoryTaskStore()\n{code}\n")
    assert ("owner_resolver=" in migrated.code) == is_shared
    assert len(todos(migrated)) == is_shared


def rest_client(api, reads='r.json()["task"]["id"]', more="pass"):
    return f"""
        import os, httpx

        def send(base):
            api = {api}
            {more}
            r = httpx.post(f"{{api}}/message:send", json={MESSAGE})
            return {reads}
    """


@pytest.mark.parametrize(
    ("before", "after"),
    [('base + "/v1"', "base"), ('"http://a.test/v1"', '"http://a.test"')],
)
def test_a_version_that_is_written_apart_is_dropped(before, after):
    migrated = migrate(rest_client(before))
    assert f"api = {after}\n" in migrated.code
    assert '"parts"' in migrated.code
    assert not todos(migrated)


@pytest.mark.parametrize(
    "source",
    [
        rest_client("base"),
        rest_client('os.environ.get("API", "http://a.test/v1")'),
        rest_client('base + "/v1"', more='httpx.get(f"{api}/health")'),
        """
        import httpx

        def post(path, body):
            return httpx.post(f"http://a.test/v1/{path}", json=body).json()["task"]["id"]

        def send(body):
            return post("message:send", body), post("other", {})
        """,
    ],
)
def test_a_version_that_cannot_be_dropped_leaves_the_client(source):
    migrated = migrate(source)
    assert "A2A-Version" not in migrated.code
    assert any("still speaks 0.3" in todo for todo in todos(migrated))


def test_a_1_0_client_of_an_agent_mounted_at_v1_is_left_alone():
    source = textwrap.dedent(rest_client('base + "/v1"')).replace("content", "parts")
    assert migrate(source).code == source


@pytest.mark.parametrize(
    ("reads", "is_error"),
    [
        ('None if r.is_success else r.json()["message"]', True),
        ('r.json()["message"] if r.status_code != 200 else None', True),
        ('r.json()["message"] if r.status_code >= 400 else None', True),
        ('r.json()["message"]["messageId"] if r.status_code == 200 else None', False),
        ('r.json()["message"]["messageId"] if not base.ok else None', False),
    ],
)
def test_a_message_is_an_errors_only_where_the_request_failed(reads, is_error):
    migrated = migrate(rest_client('base + "/v1"', reads))
    assert ('.get("error", {})["message"]' in migrated.code) == is_error
    assert not todos(migrated)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("code != -32602", "code not in (-32602, -32004)"),
        ("code in [-32001, -32602]", "code in (-32001, -32602, -32004)"),
        ('{-32602: "late"}[code]', '{-32602: "late"}[code]'),
        ("1 if code == -32602 else code == -32004", "1 if code == -32602 else code == -32004"),
    ],
)
def test_the_code_for_a_finished_task(before, after):
    migrated = migrate(f"""
        import httpx

        def send(url, task_id):
            message = {{"taskId": task_id, "parts": [{{"text": "x"}}]}}
            body = {{"method": "message/send", "params": {{"message": message}}}}
            code = int(httpx.post(url, json=body).text.partition("code")[2][2:8])
            return {before}
    """)
    assert f"return {after}\n" in migrated.code
    assert todos(migrated) == ["a finished task now gives -32004"]


@pytest.mark.parametrize(
    "test", ["e.error.code == -32602", "isinstance(e.error, InvalidParamsError)"]
)
def test_an_sdk_clients_test_for_a_finished_task_reads_the_old_code(test):
    migrated = migrate(f"""
        from a2a.client import Client
        from a2a.client.errors import A2AClientJSONRPCError
        from a2a.types import InvalidParamsError, Message

        async def send(client: Client, task_id):
            message = Message(role="user", message_id="1", task_id=task_id, parts=[])
            try:
                async for _ in client.send_message(message):
                    pass
            except A2AClientJSONRPCError as e:
                return {test}
    """)
    assert "return error_code(e) == -32602" in migrated.code
    assert bool(todos(migrated)) == test.startswith("isinstance")


@pytest.mark.parametrize(
    ("code", "is_marked"),
    [
        ("Event(status=TaskStatus(state=state), final=flag)", True),
        ("Event(status=TaskStatus(state=state), final=True)", True),
        ("Event(status=TaskStatus(state=TaskState.working), final=flag)", True),
        ("Event(status=TaskStatus(state=TaskState.completed), final=False).final", True),
        ("s = TaskStatus(state='failed'); s.state = state; Event(status=s, final=True)", True),
        ("s = TaskStatus(state='failed'); Event(status=s, final=True)", False),
        ("event.final = True", True),
        ("print(event.final or state == TaskState.auth_required)", True),
        ("Event(status=TaskStatus(state=TaskState.completed), final=True).final", False),
        ("Event(status=TaskStatus(state=TaskState.working), final=False).final", False),
    ],
)
def test_final_is_marked_where_it_may_disagree_with_the_state(code, is_marked):
    migrated = migrate(f"""
        from a2a.types import TaskState, TaskStatus, TaskStatusUpdateEvent as Event

        def f(event: Event, state: TaskState, flag):
            {code}
    """)
    assert any("final" in todo for todo in todos(migrated)) == is_marked


@pytest.mark.parametrize(
    "code",
    [
        'context.state["http_kwargs"] = options',
        'context.state.setdefault("http_kwargs", {})["headers"] = options',
        "context.state.update(http_kwargs=options)",
    ],
)
def test_http_options_that_cannot_be_moved_are_marked(code):
    migrated = migrate(f"""
        from a2a.client import ClientCallContext

        def f(context: ClientCallContext, options):
            {code}
    """)
    assert ["service_parameters" in todo for todo in todos(migrated)] == [True]


def test_a_call_with_other_parameters_now_is_marked_once_and_left():
    migrated = migrate("""
        from a2a.server.events import EventQueue
        from a2a.types import TextPart

        async def f(queue: EventQueue, hurry):
            await queue.dequeue_event(no_wait=hurry)
    """)
    assert "await queue.dequeue_event(no_wait=hurry)\n" in migrated.code
    assert len(todos(migrated)) == 1


@pytest.mark.parametrize(
    ("method", "is_own"), [("on_message_send", True), ("on_message_send_stream", False)]
)
def test_a_handler_with_no_app_gets_the_modules_card_unless_that_could_refuse(method, is_own):
    migrated = migrate(f"""
        from a2a.server.request_handlers import DefaultRequestHandler
        from a2a.types import AgentCard

        CARD = AgentCard(name="a")
        DefaultRequestHandler(executor, store).{method}(params)
    """)
    assert ("agent_card=CARD" in migrated.code) == is_own


@pytest.mark.parametrize(("other", "is_marked"), [("tools/call", False), ("message/send", True)])
def test_a_table_of_methods_is_marked_only_if_it_is_an_agents(other, is_marked):
    migrated = migrate(f'HANDLERS = {{"{other}": 1, "tasks/get": 2}}\n')
    assert bool(todos(migrated)) == is_marked
