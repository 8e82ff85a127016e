"""What cannot be rewritten faithfully is marked, at the statement concerned."""

import pytest

from a2a_codemods import Outcome, migrate_source

DIFFERS, MANUAL = Outcome.DIFFERS, Outcome.MANUAL
PRELUDE = """\
import json, pickle, httpx, a2a.types
from a2a.client import *
from a2a.client.errors import *
from a2a.server.tasks import *
from a2a.types import *
from a2a.utils.errors import ServerError

async def f(task: Task, client: Client, updater: TaskUpdater, card: AgentCard, other):
    print(TaskState.working)
"""
SEND = '{"jsonrpc": "2.0", "method": "message/send", "params": {"message": {"parts": %s}}}'


@pytest.mark.parametrize(
    ("code", "rule", "outcome"),
    [
        ("for key in task.metadata: print(key)", "losses", DIFFERS),
        ("json.dumps(task.metadata)", "losses", DIFFERS),
        ('DataPart(data={"id": 9007199254740993})', "structs", DIFFERS),
        ('DataPart(data={"ratio": 2.0})', "structs", DIFFERS),
        ('DataPart(data={"task": task})', "structs", MANUAL),
        ('FileWithBytes(bytes="not base64")', "files", MANUAL),
        ('FileWithBytes(bytes=b"not base64")', "files", MANUAL),
        ('DataPart(data={"tags": {"a"}})', "structs", MANUAL),
        ('print(DataPart(data={"b": 1, "a": 2}))', "losses", DIFFERS),
        ('print(DataPart(data={"b": 1, "a": 2}).model_dump_json())', "losses", DIFFERS),
        ('print(DataPart(data={"a": {"z": 1, "y": 2}}).data["a"])', "losses", DIFFERS),
        ('print(DataPart(data={"mean": len(other) / 2}).data["mean"])', "losses", DIFFERS),
        ('print(Artifact(name="", parts=[]).model_dump())', "losses", DIFFERS),
        ('Artifact(name="", parts=[]).name is None', "presence", DIFFERS),
        ('out = DataPart(data={"b": 1, "a": 2}).model_dump_json(); print(out)', "losses", DIFFERS),
        ("task.history == []", "presence", DIFFERS),
        ("print(MessageSendParams(message=other))", "output", DIFFERS),
        ("pickle.dumps(task)", "serialization", DIFFERS),
        ('other.add_argument("--state", type=TaskState)', "enums", MANUAL),
        ("other.column(TaskState)", "enums", MANUAL),
        ("kinds = [TaskState, Role]", "enums", MANUAL),
        ("other.decode(Task, other.row)", "names", MANUAL),
        ("rows = {}; other.fill(rows); rows[1].model_dump()", "unknown", MANUAL),
        ('card.additional_interfaces[0].url = "u"', "card-fields", DIFFERS),
        ("dict(task)", "serialization", DIFFERS),
        ("InMemoryTaskStore().tasks", "helpers", MANUAL),
        ("task.model_extra", "serialization", MANUAL),
        ("task.model_dump(exclude_unset=True)", "serialization", DIFFERS),
        ("print(list([task.status.state, 1]))", "output", DIFFERS),
        ("other.save(task.status.state)", "enum-text", DIFFERS),
        ("other.assertEqual(task.status.state, other.wanted)", "enum-text", DIFFERS),
        ("TaskState._missing_", "enums", MANUAL),
        ("getattr(task, other)", "computed-fields", DIFFERS),
        ("getattr(task, other).append(1)", "computed-fields", MANUAL),
        ("getattr(task, other).state = 1", "computed-fields", MANUAL),
        ("getattr(a2a.types, other)", "computed-fields", MANUAL),
        ("card.protocol_version", "card-fields", DIFFERS),
        ("task.status, task = other", "assignments", MANUAL),
        ("task.history[0], task = other", "lists", MANUAL),
        ("await updater.update_status(TaskState.working, final=True)", "executors", DIFFERS),
        ("other.retry(client.get_card, other)", "signatures", MANUAL),
        ("await updater.update_status(TaskState.working, **other)", "spreads", MANUAL),
        ("ClientFactory(**other)", "spreads", MANUAL),
        ("await client.get_task(other, **other.options)", "spreads", MANUAL),
        ("await updater.update_status(*other)", "spreads", MANUAL),
        ("await InMemoryTaskStore().get(**other)", "signatures", MANUAL),
        ("""other.post(other, content='{"method": "message/send"}')""", "raw-client", MANUAL),
        ("A2AGrpcClient()", "names", MANUAL),
        ("BasePushNotificationSender(other, other)", "helpers", DIFFERS),
        ("OAuthFlows(implicit=other, password=other)", "schemes", MANUAL),
        ("class Mine(Part): pass", "subclasses", MANUAL),
        ("type(other) is SendStreamingMessageRequest", "requests", MANUAL),
        ("other.status.state", "unknown", MANUAL),
        ('other["method"] == "message/send"', "raw-client", MANUAL),
        (f"return httpx.post(other, json={SEND % '[]'})", "raw-client", MANUAL),
    ],
)
def test_marked(code, rule, outcome):
    source = f"{PRELUDE}    {code}\n"
    migrated = migrate_source(source)
    last_line = migrated.code.count("\n")
    here = {(f.rule, f.outcome) for f in migrated.findings if f.line == last_line - 1}
    assert (rule, outcome) in here, migrated.code
    assert migrate_source(migrated.code).code == migrated.code


@pytest.mark.parametrize(
    "use",
    [
        "return reply",
        """other.answer({"jsonrpc": "2.0", "result": {"kind": "task"}})""",
    ],
)
def test_a_hand_written_client_changes_all_at_once_or_not_at_all(use):
    parts = '[{"kind": "text", "text": "hi"}]'
    source = (
        f"import httpx\ndef ask(other):\n"
        f"    reply = httpx.post(other, json={SEND % parts})\n    {use}\n"
    )
    migrated = migrate_source(source)
    (finding,) = migrated.findings
    assert finding.outcome is MANUAL
    assert migrated.code.replace(f"    {finding.comment}\n", "") == source


def test_only_private_methods_that_come_from_the_sdk_are_marked():
    migrated = migrate_source("""\
from a2a.server.request_handlers import DefaultRequestHandler

class Handler(DefaultRequestHandler):
    def __init__(self, log):
        self._log = log

    def _own(self):
        self._log()

    async def notify(self, task_id, aggregator):
        self._own()
        await self._send_push_notification_if_needed(task_id, aggregator)
""")
    (finding,) = (f for f in migrated.findings if f.outcome is not Outcome.REWRITTEN)
    assert "`_send_push_notification_if_needed` is private" in finding.comment


def test_metadata_is_still_followed_into_a_helper_that_takes_many_other_things():
    others = "".join(f"class C{n}: ...\nshow(C{n}())\n" for n in range(40))
    migrated = migrate_source(
        "from a2a.types import Task, TaskState\n"
        "def show(value):\n    for key in value: print(key)\n"
        f"{others}def f(task: Task):\n    show(task.metadata)\n    return TaskState.working\n"
    )
    assert ("losses", DIFFERS) in {(f.rule, f.outcome) for f in migrated.findings}


def test_a_change_to_what_a_builder_has_copied_reaches_the_copy():
    source = """\
from a2a.types import Task, TaskState, TaskStatus

def build(status):
    return Task(id="t", context_id="c", status=status)

status = TaskStatus(state=TaskState.working)
task = build(status)
status.state = TaskState.completed
"""
    assert "task = build(status)\nstatus = task.status\n" in migrate_source(source).code


def test_an_alias_given_to_a_type_adapter_is_marked():
    source = """\
from a2a.types import Message, Task
from pydantic import TypeAdapter

Reply = Task | Message
REPLY = TypeAdapter(Reply)
"""
    found = {(finding.rule, finding.outcome) for finding in migrate_source(source).findings}
    assert ("pydantic-fields", MANUAL) in found


def test_text_that_is_not_base64_is_marked_where_a_helper_takes_it():
    source = """\
from a2a.types import FilePart, FileWithBytes

def attach(content):
    return FilePart(file=FileWithBytes(bytes=content))

attach({!r})
"""
    assert "not valid base64" in migrate_source(source.format("data==")).code
    assert "TODO" not in migrate_source(source.format("ZGF0YQ==")).code


@pytest.mark.parametrize(("keys", "is_marked"), [("ab", False), ("ba", True)])
def test_key_order_is_marked_only_if_it_can_differ(keys, is_marked):
    data = dict.fromkeys(keys, 1)
    source = f"from a2a.types import DataPart\nprint(DataPart(data={data}).data)\n"
    assert ("TODO" in migrate_source(source).code) == is_marked


def test_metadata_that_two_messages_shared_is_marked_if_it_is_changed():
    source = """\
from a2a.types import Message, Task, TextPart

def adopt(task: Task, message: Message):
    task.metadata = message.metadata
"""
    assert "TODO" not in migrate_source(source).code
    assert "this is copied now" in migrate_source(source + '    task.metadata["a"] = 1\n').code


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("print(MessageSendConfiguration().blocking)", "an unset `blocking`"),
        ("day = datetime.date.today()\nDataPart(data={'on': day})", "only JSON values"),
        ("def f(ref: uuid.UUID):\n    return DataPart(data={'refs': [ref]})", "only JSON values"),
        ("DataPart(data={'raw': b'x'})", "only JSON values"),
        ("DataPart(data={'by': {1: 'a'}})", "must now be strings"),
        ("DataPart(data={'at': (1, 2)})", "read back as a list"),
    ],
)
def test_what_a_message_cannot_keep_is_marked(line, words):
    imports = "import datetime, uuid\nfrom a2a.types import DataPart, MessageSendConfiguration\n"
    assert words in migrate_source(f"{imports}DataPart(data={{}})\n{line}\n").code


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return list(type(task.status.state))", "is now `int`"),
        ("return retrying(store.get)", "now needs `context`"),
        (
            "if hasattr(part, 'root'):\n        return [f(task, store, part.root)]",
            "comes to an end",
        ),
    ],
)
def test_indirect_uses_that_cannot_be_kept_are_marked(body, words):
    source = f"""\
from a2a.server.tasks import TaskStore
from a2a.types import Part, Task, TextPart

def f(task: Task, store: TaskStore, part: Part | TextPart):
    {body}
"""
    assert words in migrate_source(source).code


@pytest.mark.parametrize(
    "body",
    [
        "if not hasattr(x, 'root'):\n        return x.text\n    return flat(x.root)",
        "if x and isinstance(x, Part):\n        return flat(x.root)\n    return x.text",
        "return flat(x.root) if hasattr(x, 'root') else x.text",
        "while x and hasattr(x, 'root'):\n        x = x.root\n    return x.text",
    ],
)
def test_unwrapping_that_may_no_longer_end_is_marked(body):
    source = f"from a2a.types import Part, TextPart\ndef flat(x):\n    {body}\n"
    migrated = migrate_source(source + "flat(Part(root=TextPart(text='a')))\n")
    assert "see that this still comes to an end" in migrated.code
