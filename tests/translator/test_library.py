import contextlib
import json
import subprocess
import sys

import pytest

from a2a_translator import (
    LossWarning,
    TranslationError,
    assert_equivalent,
    detect_version,
    downgrade,
    translate_headers,
    translate_route,
    upgrade,
    validate,
)
from a2a_translator.jsontext import MAX_DEPTH

OLD_MESSAGE = {
    "kind": "message",
    "messageId": "m",
    "role": "user",
    "parts": [{"kind": "text", "text": "hi"}],
}
NEW_MESSAGE = {"messageId": "m", "role": "ROLE_USER", "parts": [{"text": "hi"}]}
OLD_TASK = {"kind": "task", "id": "t", "contextId": "c", "status": {"state": "working"}}
NEW_TASK = {"id": "t", "contextId": "c", "status": {"state": "TASK_STATE_WORKING"}}


def call(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def losses_of(translate, document, **options):
    losses = []
    translate(document, on_loss=losses.append, **options)
    return [(loss.code, loss.path) for loss in losses]


def nested(depth):
    return b'{"data":%b1%b}' % (b"[" * depth, b"]" * depth)


def test_numbers_keep_their_text():
    numbers = b"[3, 3.0, 1E2, -0, 0.10000000000000000001, 1e400, %b]" % (b"9" * 5000)
    document = b'{"data":{"n":%b},"metadata":{"n":%b}}' % (numbers, numbers)
    assert upgrade(downgrade(document)) == document


def test_the_result_shares_nothing_with_the_input():
    document = {"kind": "data", "data": {"rows": [1]}}
    upgrade(document)["data"]["rows"].append(2)
    assert document["data"] == {"rows": [1]}


def test_text_gives_text_of_the_same_type():
    assert upgrade('{"kind": "text", "text": "é"}') == '{"text":"é"}'
    assert upgrade(b'\xef\xbb\xbf {"kind": "text", "text": "a"}\r\n') == b'{"text":"a"}'


def test_metadata_is_added_only_when_needed():
    assert "metadata" not in downgrade({"text": "a", "mediaType": ""})
    kept = downgrade({"text": "a", "mediaType": "text/markdown"})["metadata"]
    assert kept == {"a2a-migrate": {"mediaType": "text/markdown"}}


@pytest.mark.parametrize("value", ["mine", {"colour": "red"}, {"tenant": "t"}, {}])
def test_a_users_value_under_our_key_stays_theirs(value):
    part = {"text": "a", "metadata": {"a2a-migrate": value}}
    for document in (part, part | {"mediaType": "text/html"}):
        assert upgrade(downgrade(document)) == document


def test_an_unspecified_role_survives():
    message = NEW_MESSAGE | {"role": "ROLE_UNSPECIFIED"}
    assert downgrade(message)["role"] == "agent"
    assert upgrade(downgrade(message)) == message


def test_no_limit_on_history_does_not_become_no_history():
    assert upgrade(call("tasks/get", id="t", historyLength=0))["params"] == {"id": "t"}


@pytest.mark.parametrize(
    ("translate", "document", "loss"),
    [
        (upgrade, OLD_TASK | {"colour": 1}, ("unknown-member", "$.colour")),
        (
            upgrade,
            OLD_TASK | {"history": [OLD_MESSAGE | {"a\nb": 1}]},
            ("unknown-member", '$.history[0]["a\\nb"]'),
        ),
        (
            upgrade,
            OLD_TASK | {"status": {"state": "working", "timestamp": "2026-02-30T00:00:00"}},
            ("unreadable-timestamp", "$.status.timestamp"),
        ),
        (upgrade, {"kind": "text", "text": "a\ud83d"}, ("lone-surrogate", "$.text")),
        (
            upgrade,
            call("tasks/get", id="t", metadata={"a": 1}),
            ("request-metadata", "$.params.metadata"),
        ),
        (
            upgrade,
            {
                "taskId": "t",
                "pushNotificationConfig": {"url": "u", "authentication": {"schemes": ["a", "b"]}},
            },
            ("push-schemes", "$.pushNotificationConfig.authentication.schemes"),
        ),
        (
            downgrade,
            call("GetTask", id="t", historyLength=0),
            ("no-history", "$.params.historyLength"),
        ),
        (
            downgrade,
            call("GetExtendedAgentCard", tenant="t"),
            ("request-option", "$.params.tenant"),
        ),
        (downgrade, {"configs": [], "nextPageToken": "2"}, ("page-token", "$.nextPageToken")),
    ],
)
def test_a_loss_is_collected_or_warned_of_or_raised(translate, document, loss):
    assert losses_of(translate, document) == [loss]
    with pytest.warns(LossWarning, match=loss[0]):
        translate(document)
    with pytest.raises(TranslationError, match=loss[0]) as raised:
        translate(document, strict=True)
    assert raised.value.path == loss[1]


@pytest.mark.parametrize(
    ("document", "path", "cause"),
    [
        (b"", "$", "not valid JSON"),
        (b'{"text": "\xff"}', "$", "UTF-8"),
        (b'{"data": "\xff"}', "$", "utf-8"),
        (7, "$", "not int"),
        ({}, "$", "not an A2A document"),
        ({"data": float("nan")}, "$", "not JSON"),
        ({"data": [None, {"low": -float("inf")}]}, "$", "not JSON"),
        ({"data": [None, 2**70, float("inf")]}, "$", "not JSON"),
        ([call("tasks/get", id="t")], "$", "batches"),
        (nested(MAX_DEPTH + 1), "$", "nested more than"),
        (nested(100_000), "$", "nested more than"),
        (call("tasks/explode"), "$.method", "not an A2A"),
        (call("tasks/get"), "$.params", "`id` is missing"),
        (call("tasks/get", id="t", historyLength=-1), "$.params.historyLength", ">= 0"),
        (call("DeleteTaskPushNotificationConfig", id="c"), "$.params", "both"),
        (call("message/send", message={"role": "user"}), "$.params", "messageId"),
        (OLD_MESSAGE | {"parts": [{"kind": "text"}]}, "$.parts[0]", "exactly one"),
        (OLD_MESSAGE | {"parts": [{"kind": "data", "file": {}}]}, "$.parts[0]", "exactly one"),
        (OLD_MESSAGE | {"parts": [{"text": "a", "url": "b"}]}, "$.parts[0]", "exactly one"),
        (OLD_MESSAGE | {"parts": [{"text": 3}]}, "$.parts[0].text", "str"),
        (OLD_MESSAGE | {"parts": [{"raw": "a$b"}]}, "$.parts[0]", "base64"),
        (OLD_MESSAGE | {"role": "robot"}, "$", "not a role"),
        (OLD_TASK | {"status": {"state": "napping"}}, "$.status", "not a task state"),
        ({"jsonrpc": "2.0", "id": 1, "result": OLD_TASK}, "$.result", "method="),
        ({"message": "Task not found"}, "$", "http_status"),
    ],
)
def test_bad_input_is_named(document, path, cause):
    with pytest.raises(TranslationError, match=cause) as raised:
        upgrade(document)
    assert raised.value.path == path


def test_nesting_up_to_the_limit_is_fine():
    assert upgrade(nested(MAX_DEPTH)) == nested(MAX_DEPTH)
    brackets_in_text = json.dumps({"data": ['\\"' + "[" * 1000]}).encode()
    assert json.loads(upgrade(brackets_in_text)) == json.loads(brackets_in_text)


def test_a_circular_dict_is_refused():
    document = {"data": []}
    document["data"].append(document)
    with pytest.raises(TranslationError, match="circular"):
        upgrade(document)


def test_list_tasks_has_no_0_3_form():
    with pytest.raises(TranslationError, match="cannot list"):
        downgrade(call("ListTasks"))


def test_webhook_bodies():
    assert upgrade(OLD_TASK, method="webhook") == {"task": NEW_TASK}
    assert downgrade({"task": NEW_TASK}, method="webhook") == OLD_TASK


def test_a_rest_send_keeps_its_dialects_default_for_waiting():
    old = {"message": {"messageId": "m", "role": "ROLE_USER", "content": [{"text": "hi"}]}}
    assert upgrade(old) == {"message": NEW_MESSAGE, "configuration": {"returnImmediately": True}}
    new = {"message": NEW_MESSAGE}
    assert downgrade(new, protojson=True) == old | {"configuration": {"blocking": True}}


def test_data_under_the_key_data_is_unwrapped_only_in_protojson():
    artifact = {"artifactId": "a", "parts": [{"data": {"data": {"n": 1}}}]}
    assert upgrade(artifact) == artifact
    assert upgrade(artifact, protojson=True)["parts"] == [{"data": {"n": 1}}]


def test_base64_in_protojson():
    once, twice = ({"file": {"fileWithBytes": text}} for text in ("+/8=", "Ky84PQ=="))
    assert downgrade({"raw": "+/8="}, protojson=True) == once
    assert downgrade({"raw": "+/8="}, protojson=True, double_base64=True) == twice
    assert upgrade(twice) == {"raw": "Ky84PQ=="}
    assert upgrade(twice, double_base64=True) == {"raw": "+/8="}
    assert upgrade(once, double_base64=True) == {"raw": "+/8="}


@pytest.mark.parametrize(
    ("written", "utc"),
    [
        ("2026-03-31 23:30:00.123456789-01:00", "2026-04-01T00:30:00.123456789Z"),
        ("2026-03-31T10:00:00+0530", "2026-03-31T04:30:00Z"),
        ("20260331T1000Z", "2026-03-31T10:00:00Z"),
        ("2026-03-31", "2026-03-31T00:00:00Z"),
    ],
)
def test_timestamps(written, utc):
    assert upgrade({"state": "working", "timestamp": written})["timestamp"] == utc


def test_routes():
    assert translate_route("GET", "/a/v1/tasks/x%2Fy?n=1", "1.0") == ("GET", "/a/tasks/x%2Fy?n=1")
    assert translate_route("POST", "/tasks/t:subscribe", "0.3") == ("GET", "/v1/tasks/t:subscribe")
    assert translate_route("GET", "/extendedAgentCard", "0.3") == ("GET", "/v1/card")
    with pytest.raises(TranslationError, match="no route"):
        translate_route("GET", "/tasks", "0.3")


def test_headers():
    old = {"Authorization": "x", "X-A2A-Extensions": "a,b"}
    new = {"Authorization": "x", "A2A-Extensions": "a,b", "A2A-Version": "1.0"}
    assert translate_headers(old, "1.0") == new
    assert translate_headers(new, "0.3") == old


@pytest.mark.parametrize(
    ("document", "version"),
    [
        (OLD_TASK, "0.3"),
        ({"jsonrpc": "2.0", "id": 1, "result": {"task": NEW_TASK}}, "1.0"),
        ({"messageId": "m", "role": "ROLE_USER", "content": []}, "0.3"),
        ({"data": {"kind": "task"}}, "1.0"),
        ({"jsonrpc": "2.0", "id": 1, "error": {"code": -32001, "message": "x"}}, None),
    ],
)
def test_detection(document, version):
    assert detect_version(document) == version


@pytest.mark.parametrize(
    ("document", "version", "path"),
    [
        (OLD_MESSAGE, "1.0", "$.role"),
        (NEW_MESSAGE | {"parts": [{"kind": "text", "text": "a"}]}, "1.0", "$.parts[0].kind"),
        (NEW_TASK, "0.3", "$.kind"),
        (OLD_MESSAGE | {"parts": [{"kind": "text", "text": 1}]}, "0.3", "$.parts[0].text"),
        (call("SendMessage", message=OLD_MESSAGE), "0.3", "$.method"),
    ],
)
def test_validation_names_the_place(document, version, path):
    with pytest.raises(TranslationError) as raised:
        validate(document, version)
    assert raised.value.path == path


def test_equivalence():
    assert_equivalent(OLD_TASK | {"history": []}, NEW_TASK)
    assert_equivalent(OLD_MESSAGE, NEW_MESSAGE | {"messageId": "other"}, ignore=["messageId"])
    with pytest.raises(AssertionError, match=r'- +"n": 3\.0\n\+ +"n": 3\n'):
        assert_equivalent({"kind": "data", "data": {"n": 3}}, {"data": {"n": 3.0}})
    with pytest.raises(AssertionError):
        assert_equivalent({"data": {"id": ""}}, {"data": {}}, ignore=["id"])


def test_importing_loads_nothing_heavy():
    program = "import sys, a2a_translator; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"pydantic", "libcst", "httpx", "aiohttp", "uvicorn", "asyncio", "a2a"} & set(loaded)


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ({"task": NEW_TASK}, OLD_TASK, True),
        (
            {"state": "working", "timestamp": "2026-01-01T00:00:10.250000+00:00"},
            {"state": "TASK_STATE_WORKING", "timestamp": "2026-01-01T00:00:10.250Z"},
            True,
        ),
        (call("tasks/get", id="t", metadata={"a": 1}), call("GetTask", id="t"), True),
        (call("tasks/get", id="t", metadata={"a": 1}), call("tasks/get", id="t"), False),
        (NEW_MESSAGE | {"contextID": "c"}, NEW_MESSAGE, False),
        (
            {"state": "failed", "message": OLD_MESSAGE},
            {"state": "TASK_STATE_COMPLETED", "message": NEW_MESSAGE},
            False,
        ),
    ],
)
def test_what_counts_as_equivalent(one, other, alike):
    with contextlib.nullcontext() if alike else pytest.raises(AssertionError):
        assert_equivalent(one, other)


def test_a_bare_status_with_a_message_stays_a_status():
    status = {"state": "input-required", "message": OLD_MESSAGE}
    assert upgrade(status) == {"state": "TASK_STATE_INPUT_REQUIRED", "message": NEW_MESSAGE}


def test_a_frame_in_the_users_role_is_not_taken_for_a_request():
    assert downgrade({"message": NEW_MESSAGE}, method="webhook") == OLD_MESSAGE


@pytest.mark.parametrize("document", [{"type": "text", "text": "a"}, OLD_TASK, NEW_TASK])
@pytest.mark.parametrize("name", ["title", "detail", "error", "result", "taskId", "method"])
def test_a_stray_member_does_not_change_what_a_document_is(document, name):
    assert upgrade(document | {name: "x"}, on_loss=str) == upgrade(document)


def test_bare_parameters_are_not_taken_for_a_task():
    assert upgrade({"id": "t", "historyLength": 0}, method="tasks/get") == {"id": "t"}
    assert downgrade({"taskId": "t"}, method="ListTaskPushNotificationConfigs") == {"id": "t"}


def test_a_users_text_is_no_sign_of_a_dialect():
    parts = [{"text": "TASK_STATE_CANCELLED"}, {"data": {"data": {"a": 1}}}]
    assert upgrade({"message_id": "m", "role": 1, "parts": parts})["parts"] == parts
    task = {"id": "t", "status": {"state": "TASK_STATE_CANCELLED"}, "artifacts": [{"parts": parts}]}
    assert upgrade(task)["artifacts"][0]["parts"][1] == {"data": {"a": 1}}


def test_a_half_nested_push_config_keeps_all_of_itself():
    outer = {"taskId": "t", "id": "c", "token": "k"}
    assert upgrade(outer | {"pushNotificationConfig": {"url": "u"}}) == outer | {"url": "u"}


def test_a_query_keeps_its_meaning():
    assert translate_route("GET", "/v1/tasks/t?historyLength=0&k=1", "1.0")[1] == "/tasks/t?k=1"
    with pytest.warns(LossWarning, match="no-history"):
        route = translate_route(
            "GET", "/tasks/a%3Asubscribe?historyLength=0&A2A-Version=1.0", "0.3"
        )
    assert route == ("GET", "/v1/tasks/a%3Asubscribe")
