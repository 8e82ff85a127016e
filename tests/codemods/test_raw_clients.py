"""Clients with no SDK come to speak 1.0, and print what they printed on 0.3.

The programs are model-written, and share one agent.
"""

import shutil
import sys
from pathlib import Path

import pytest

from a2a_codemods import migrate_source
from a2a_codemods.findings import Outcome
from a2a_codemods.runtime import wire_cards, wire_replies, wire_requests
from a2a_translator import vocabulary

FOLDER = Path(__file__).with_name("programs") / "by_hand"
PROGRAMS = sorted(path.parent for path in FOLDER.glob("*/main.py"))
SEND = '{"jsonrpc": "2.0", "method": "message/send", "params": {"message": {"parts": [PART]}}}'
REST_SEND = '{"message": {"content": [{"text": "x"}]}, "configuration": {}}'
STREAM = SEND.replace("send", "stream")


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.name)
def test_prints_the_same_from_a_1_0_only_agent(program, tmp_path, codemod, on_old_sdk, on_new_sdk):
    shutil.copy(program / "main.py", tmp_path)
    server = (FOLDER / "server.py").read_text()
    if program.name.startswith("rest_"):
        server = server.replace("A2AStarletteApplication", "A2ARESTFastAPIApplication")
    (tmp_path / "server.py").write_text(server)
    expected = on_old_sdk(tmp_path)
    # Python 3.10 formats an enum in an f-string as its value.
    assert expected == (program / "expected.txt").read_text() or sys.version_info < (3, 11)
    assert "Traceback" not in expected

    result = codemod("--only-1.0", tmp_path)
    assert "0 manual" in result.output, result.output
    assert codemod("--only-1.0", "--diff", tmp_path).stdout == ""
    assert on_new_sdk(tmp_path) == expected


def migrate(*lines):
    head = ["import json, httpx", 'PART = {"kind": "text", "text": "x"}', "def ask(url, other):"]
    migrated = migrate_source("\n".join([*head, *(f"    {line}" for line in lines), ""]))
    assert migrate_source(migrated.code).code == migrated.code
    return migrated


def test_a_client_that_is_left_keeps_its_card_reads():
    code = migrate(
        'card = httpx.get(url + "/.well-known/agent.json").json()',
        f'httpx.post(card["url"], json={SEND})',
        'return other["method"] == "message/send"',
    ).code
    assert 'card["url"]' in code and "/agent.json" in code


@pytest.mark.parametrize(
    "other",
    [
        'httpx.get("http://chores/api/v1/tasks/7")',
        'httpx.get(f"{url}/v1/tasks/7").json()["assignee"]',
        'httpx.post(f"{url}/v1/tasks/7:{other}")',
        'other.add_api_route("/v1/tasks/{id}", print)',
    ],
)
def test_a_rest_client_with_a_route_in_doubt_is_left(other):
    code = migrate(f'httpx.post(f"{{url}}/v1/message:send", json={REST_SEND})', other).code
    assert other in code and "/v1/message:send" in code and "still speaks 0.3" in code


def test_a_helper_that_is_also_given_a_computed_route_is_left():
    code = migrate(
        "def call(path, body=None): return httpx.post(url + path, json=body)",
        f'call("/v1/message:send", {REST_SEND})',
        'call("/v1/%s/%s" % other)',
    ).code
    assert "/v1/message:send" in code and "still speaks 0.3" in code


def test_clients_of_a_hand_written_server_are_marked_once():
    send = f'httpx.post("/v1/message:send", json={REST_SEND})'
    code = migrate('@other.post("/v1/message:send")', "def serve(): ...", send, send).code
    assert code.count(send) == 2
    assert code.count("still speaks 0.3") == code.count("serves only 0.3") == 1


def test_a_reply_that_is_parsed_into_objects_leaves_the_client():
    code = migrate(f"json.loads(httpx.post(url, json={SEND}).text, object_hook=other)").code
    assert SEND in code and "still speaks 0.3" in code


def test_a_method_that_is_sent_through_an_alias_is_followed():
    code = migrate("post = other.post", f"post(url, json={SEND})").code
    assert '"SendMessage"' in code and "TODO" not in code


def test_an_event_hook_that_parses_a_body_is_marked():
    code = migrate(
        'other.event_hooks["response"] = [lambda reply: reply.json()["error"]]',
        f"other.post(url, json={SEND})",
    ).code
    assert "http-hooks" in code


def test_another_service_with_tasks_is_left_alone():
    assert not migrate(
        'for method in ("tasks/get", "tasks/rename"):',
        '    httpx.post(url, json={"jsonrpc": "2.0", "method": method, "params": {"id": "7"}})',
    ).findings


@pytest.mark.parametrize(
    "use",
    [
        'other.keep(reply["result"])',
        'print(reply["result"])',
        'other.info("got %s", reply["result"])',
        'reply["result"][other]',
        'reply["result"]["status"] == {"state": "working"}',
        'print({**reply["result"]})',
        'return reply["result"]',
    ],
)
def test_a_reply_that_is_passed_on_is_converted_where_it_is_parsed(use):
    migrated = migrate(f"reply = httpx.post(url, json={SEND}).json()", use)
    assert migrated.support_names == {"v03_reply"}
    assert "reply = v03_reply(" in migrated.code
    assert use in migrated.code
    assert '"SendMessage"' in migrated.code


@pytest.mark.parametrize(
    ("use", "after"),
    [
        ('raise OSError(reply["error"])', 'raise OSError(v03_error(reply["error"]))'),
        ("print(reply)", "print(v03_reply(reply))"),
        ('other.debug("got %s", reply)', 'other.debug("got %s", reply)'),
    ],
)
def test_a_reply_that_is_only_shown_leaves_the_other_reads_to_be_rewritten(use, after):
    check = 'other = reply["result"]["status"]["state"] == "failed"'
    code = migrate(f"reply = httpx.post(url, json={SEND}).json()", use, check).code
    assert after in code
    assert "TASK_STATE_FAILED" in code


@pytest.mark.parametrize(
    "use", ["print(body)", "other.write(json.dumps(body))", 'body["params"]["message"] |= other']
)
def test_a_payload_with_other_uses_is_converted_where_it_is_sent(use):
    code = migrate(f"body = {SEND}", use, "httpx.post(url, json=body)").code
    assert SEND in code
    assert 'json=v10_request(body), headers={"A2A-Version": "1.0"}' in code


def test_a_client_that_tries_both_card_paths_is_migrated():
    migrated = migrate(
        'for path in ("/.well-known/agent-card.json", "/.well-known/agent.json"):',
        '    print(httpx.get(url + path).json()["url"])',
    )
    assert '["supportedInterfaces"][0]["url"]' in migrated.code
    assert "TODO" not in migrated.code


@pytest.mark.parametrize("new", ['"/.well-known/agent-card.json"', "AGENT_CARD_WELL_KNOWN_PATH"])
def test_a_fallback_to_the_old_card_path_is_kept(new):
    migrated = migrate(
        "from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH" if "_" in new else "",
        f"if httpx.get(url + {new}).status_code == 404:",
        '    print(httpx.get(url + "/.well-known/agent.json").json()["name"])',
    )
    assert "/agent.json" in migrated.code


def test_a_cards_security_is_converted():
    card = {
        "supportedInterfaces": [{"url": "u", "protocolBinding": "GRPC"}],
        "securitySchemes": {"key": {"apiKeySecurityScheme": {"location": "header", "name": "K"}}},
        "securityRequirements": [{"schemes": {"key": {}}}],
    }
    old = wire_cards.v03_card(card)
    assert old["securitySchemes"] == {"key": {"type": "apiKey", "in": "header", "name": "K"}}
    assert old["security"] == [{"key": []}]


def test_a_stream_that_is_lost_sight_of_leaves_the_client():
    migrated = migrate(
        f"other.feed(httpx.post(url, json={STREAM}))", "print(json.loads(other.next()))"
    )
    assert [finding.outcome for finding in migrated.findings] == [Outcome.MANUAL]


@pytest.mark.parametrize(
    "value",
    [
        None,
        [1],
        {"jsonrpc": "2.0", "method": "tools/call", "params": {"message": {"role": "user"}}},
        {"id": 1, "result": {"content": [{"type": "text", "text": "x"}]}},
        {"id": 1, "result": {"task": {"taskId": "t", "status": "working"}}},
        {"id": 1, "result": {"kind": "task", "id": "t", "status": {"state": "working"}}},
        {"id": "chat", "choices": [{"message": {"role": "assistant", "content": "x"}}]},
    ],
)
def test_the_converters_leave_other_json_alone(value):
    for convert in (
        wire_requests.v10_request,
        wire_requests.v10_rest_request,
        wire_replies.v03_reply,
        wire_replies.v03_push_reply,
        wire_replies.v03_rest_reply,
        wire_cards.v03_card,
    ):
        assert convert(value) == value


def test_the_converters_have_the_translators_tables():
    methods = {op.old_name: op.name for op in vocabulary.OPERATIONS if op.old_name}
    assert methods == wire_requests._V10_METHODS
    assert wire_requests._V10_FILE_KEYS == vocabulary.FILE_MEMBERS
    assert {old: new for new, old in wire_replies._V03_FILE_KEYS.items()} == vocabulary.FILE_MEMBERS
    schemes = {old: new for new, old in wire_cards._V03_SCHEME_TYPES.items()}
    assert schemes == vocabulary.SCHEME_TYPES


@pytest.mark.parametrize(("flag", "is_marked"), [("False", True), ("True", False)])
def test_a_printed_event_is_marked_if_it_may_have_had_a_false_flag(flag, is_marked):
    code = migrate(
        "from a2a.types import TaskArtifactUpdateEvent",
        f"TaskArtifactUpdateEvent(artifact=other, last_chunk={flag})",
        f"for line in httpx.post(url, json={STREAM}).iter_lines():",
        "    event = json.loads(line[5:])",
        "    print(event)",
    ).code
    assert ("`lastChunk` that is false" in code) == is_marked


def test_a_rest_status_has_no_timestamp_as_in_0_3():
    status = {"state": "TASK_STATE_WORKING", "timestamp": "2025-01-01T00:00:00Z"}
    reply = wire_replies.v03_rest_reply({"task": {"id": "t", "status": status}})
    assert reply["task"]["status"] == {"state": "TASK_STATE_WORKING"}
