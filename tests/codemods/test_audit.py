import json

import pytest

PRELUDE = """\
import base64, google.protobuf.json_format as pb
from a2a.client import A2AClientError, Client, ClientCallContext
from a2a.helpers import get_data_parts, new_text_message
from a2a.types import AgentCard, AgentInterface, GetTaskRequest, Message, Part, Task, TaskState

async def f(task: Task, part: Part, client: Client, request, context_id):
"""
CALL = "try: await client.get_task(request)\n    except {}: pass"
LOOP = "async for event in client.send_message(request): {}"


@pytest.mark.parametrize(
    ("rule", "wrong", "right"),
    [
        ("presence", "if task.status.message: pass", "if task.status.HasField('message'): pass"),
        ("presence", "task.metadata is None", "not task.metadata"),
        (
            "enum-text",
            "task.status.state == 'completed'",
            "task.status.state == TaskState.TASK_STATE_FAILED",
        ),
        ("enum-text", "f'{task.status.state}'", "f'{TaskState.Name(task.status.state)}'"),
        ("structs", "task.metadata.get('a')", "'a' in task.metadata"),
        ("probes", "hasattr(part, 'text')", "part.HasField('text')"),
        ("probes", "hasattr(task, 'model_dump')", "hasattr(task, 'status')"),
        ("files", "base64.b64decode(part.raw)", "base64.b64encode(part.raw)"),
        ("signatures", "new_text_message('a', context_id)", "new_text_message('a', 'text/html')"),
        (
            "client-setup",
            "c = ClientCallContext(state={'http_kwargs': {}})",
            "c = ClientCallContext(timeout=1)",
        ),
        (
            "client-calls",
            LOOP.format("isinstance(event, Message)"),
            LOOP.format("event.HasField('task')"),
        ),
        ("errors", CALL.format("A2AClientError"), CALL.format("Exception")),
        (
            "errors",
            CALL.format("A2AClientError"),
            CALL.format("A2AClientError: pass\n    except AGENT_ERRORS"),
        ),
        ("lists", "isinstance(task.history, list)", "isinstance(list(task.history), list)"),
        ("timestamps", "str(task.status.timestamp)", "task.status.timestamp.ToJsonString()"),
        (
            "serialization",
            "pb.ParseDict(request, Task(), ignore_unknown_fields=True)",
            "pb.ParseDict(request, Task())",
        ),
        (
            "serialization",
            "d = pb.MessageToDict(task); d['status']['state'] == 'completed'",
            "d = pb.MessageToDict(task); d['status']['state'] == 'TASK_STATE_COMPLETED'",
        ),
        ("structs", "get_data_parts([part])[0]['k'] = 1", "part.data.struct_value['k'] = 1"),
        ("structs", "if part.data: pass", "if part.HasField('data'): pass"),
        ("structs", "range(task.metadata['n'])", "range(int(task.metadata['n']))"),
        (
            "copies",
            "task.history[0].parts.append(part); part.text = 'later'",
            "part.text = 'first'; task.history[0].parts.append(part)",
        ),
        ("cards", "AgentInterface(url='u')", "AgentInterface(url='u', protocol_version='1.0')"),
        ("requests", "GetTaskRequest(id='t', history_length=0)", "GetTaskRequest(id='t')"),
        (
            "cards",
            "AgentCard(supported_interfaces=[AgentInterface(url='u')])",
            "AgentCard(supported_interfaces=[AgentInterface(url='u', protocol_version='1.0')])",
        ),
    ],
)
def test_a_hazard_is_found_and_its_remedy_is_not(rule, wrong, right, project, codemod):
    root = project({"right.py": f"{PRELUDE}    {right}\n", "wrong.py": f"{PRELUDE}    {wrong}\n"})
    result = codemod("--audit", "--format", "json", ".")
    found = [(f["path"], f["line"], f["rule"]) for f in json.loads(result.stdout)["findings"]]
    assert (result.exit_code, found) == (1, [("wrong.py", 7, rule)])
    assert (root / "wrong.py").read_text() == f"{PRELUDE}    {wrong}\n"
