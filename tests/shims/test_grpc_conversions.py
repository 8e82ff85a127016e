"""Messages, metadata and statuses on their way into gRPC and out of it."""

import json

import pytest
from a2a.compat.v0_3 import a2a_v0_3_pb2 as old
from a2a.types import a2a_pb2 as new
from google.protobuf import any_pb2
from google.rpc import error_details_pb2, status_pb2
from grpc import StatusCode
from grpc.aio import AioRpcError, Metadata

from a2a_shims.agents.replies import NotUnderstood, Unreachable
from a2a_shims.calls import Call
from a2a_shims.grpc import protobuf
from a2a_shims.grpc.codec import Codec
from a2a_shims.grpc.metadata import to_headers, to_metadata
from a2a_shims.grpc.methods import METHODS
from a2a_shims.grpc.status import to_fault, to_status
from a2a_shims.http import Body, Headers, Request
from a2a_translator import TranslationError
from a2a_translator import vocabulary as words
from a2a_translator.faults import ERROR_INFO, Fault


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


def through_protobuf(data, losses):
    payload = protobuf.from_json({"data": data}, new.Part, losses)
    return protobuf.to_json(payload, new.Part, losses)["data"]


def test_every_method_of_both_services_is_known():
    for version, proto in (("1.0", new), ("0.3", old)):
        declared = proto.DESCRIPTOR.services_by_name["A2AService"].methods_by_name
        assert {method.name for method in METHODS[version].values()} == set(declared)


@pytest.mark.parametrize(
    "data", [None, {}, [], "", 0, False, 1.5, 2**53, [[], {}, None], {"n": [1]}, nested(30)]
)
def test_data_survives_with_its_json_type(data):
    text, losses = json.dumps(data), []
    assert json.dumps(through_protobuf(json.loads(text), losses)) == text
    assert losses == []


def test_a_rounded_integer_is_reported_with_its_path():
    losses = []
    assert through_protobuf({"ids": [2**60, 2**53 + 1]}, losses) == {"ids": [2**60, 2**53]}
    assert [(loss.path, "rounded" in loss.reason) for loss in losses] == [("$.data.ids[1]", True)]


def test_an_integer_beyond_any_double_is_refused():
    with pytest.raises(TranslationError, match=r"\$.data.n: the number is too large"):
        through_protobuf({"n": 10**400}, [])


@pytest.mark.parametrize("depth", [34, 45, 60, 190])
def test_data_that_no_peer_could_parse_is_refused(depth):
    with pytest.raises(TranslationError, match="about 32 levels"):
        protobuf.from_json({"data": nested(depth)}, new.Part, [])


def test_a_number_that_json_lacks_is_refused():
    payload = new.Part(data={"number_value": float("nan")}).SerializeToString()
    with pytest.raises(TranslationError, match="JSON cannot hold it"):
        protobuf.to_json(payload, new.Part, [])


def test_an_unknown_field_is_reported_at_any_depth():
    part = new.Part.FromString(new.Part(text="hi").SerializeToString() + b"\xf8\x01\x01")
    losses = []
    read = protobuf.to_json(new.Message(parts=[part]).SerializeToString(), new.Message, losses)
    assert read == {"parts": [{"text": "hi"}]}
    assert [loss.code for loss in losses] == ["unknown-member"]


@pytest.mark.parametrize("final", [True, False])
def test_an_old_agent_decides_which_event_is_final(final):
    status = {"state": "TASK_STATE_INPUT_REQUIRED"}
    frame = old.StreamResponse(status_update={"task_id": "t", "status": status, "final": final})
    event = Codec(METHODS["0.3"][words.STREAM], [], True).read_result(frame.SerializeToString())
    assert event.ends_stream is final


def test_binary_metadata_is_base64_in_a_header():
    metadata = (("key-bin", b"\xff\x00"), ("grpc-trace-bin", b"\x01"), ("a", "1"), ("a", "2"))
    assert to_headers(metadata)["key-bin"] == "/wA="
    assert to_metadata(to_headers(metadata), []) == metadata
    joined = Headers({"Key-Bin": "/wA, AQ"})
    assert to_metadata(joined, []) == (("key-bin", b"\xff\x00"), ("key-bin", b"\x01"))


def test_headers_of_one_hop_do_not_become_metadata():
    names = ["Host", "Content-Type", "TE", "grpc-timeout", "grpc-status-details-bin", "Traceparent"]
    assert to_metadata(Headers(dict.fromkeys(names, "AA")), []) == (("traceparent", "AA"),)


@pytest.mark.parametrize("header", [("x-user", "José"), ("x!", "José"), ("key-bin", "Jos*")])
def test_a_header_that_metadata_cannot_hold_is_reported_without_its_value(header):
    losses = []
    assert to_metadata(Headers([header]), losses) == ()
    [loss] = losses
    assert header[0] in loss.reason
    assert "Jos" not in loss.reason


def status_of(fault, version, client="grpc-python-asyncio/1.70"):
    request = Request("POST", "", "", Headers({"user-agent": client}), Body())
    return to_status(fault, Call(words.SEND, version, words.GRPC, request))


def received(code, text, trailers=(), operation=words.SEND, losses=None):
    error = AioRpcError(code, Metadata(), Metadata(*trailers), text)
    return to_fault(error, operation, [] if losses is None else losses)


@pytest.mark.parametrize("version", ["0.3", "1.0"])
@pytest.mark.parametrize("code", [*(kind.code for kind in words.ERRORS), -31000])
def test_every_error_survives_a_status(version, code):
    fault = received(*status_of(Fault(code, "Why: because."), version))
    assert (fault.code, fault.message, fault.http) == (code, "Why: because.", None)


@pytest.mark.parametrize(
    ("kind", "code", "name"),
    [
        (words.TASK_NOT_FOUND, StatusCode.NOT_FOUND, "TaskNotFoundError"),
        (words.NOT_CANCELABLE, StatusCode.UNIMPLEMENTED, "TaskNotCancelableError"),
        (words.PUSH_NOT_SUPPORTED, StatusCode.UNIMPLEMENTED, "PushNotificationNotSupportedError"),
        (words.METHOD_NOT_FOUND, StatusCode.NOT_FOUND, "MethodNotFoundError"),
        (words.INTERNAL, StatusCode.INTERNAL, "InternalError"),
    ],
)
def test_old_errors_are_named_in_the_text(kind, code, name):
    assert status_of(Fault(kind, "No."), "0.3")[:2] == (code, f"{name}: No.")
    fault = received(code, f"{name}: No.")
    assert (fault.kind, fault.message) == (kind, "No.")


def test_an_old_javascript_caller_gets_the_code_that_it_knows():
    status = status_of(Fault(words.NOT_CANCELABLE, "No."), "0.3", "grpc-node-js/1.14")
    assert status.code is StatusCode.FAILED_PRECONDITION


def test_an_error_with_no_name_goes_by_its_code_and_its_call():
    assert received(StatusCode.NOT_FOUND, "gone").kind is words.TASK_NOT_FOUND
    refusal = received(StatusCode.FAILED_PRECONDITION, "over", operation=words.CANCEL_TASK)
    assert (refusal.kind, refusal.message) == (words.NOT_CANCELABLE, "over")


def test_a_capability_that_the_old_python_sdk_lacks_is_unsupported():
    said = "Streaming is not supported by the agent"
    text = f"Unexpected <class 'a2a.utils.errors.ServerError'>: {said}"
    fault = received(StatusCode.UNKNOWN, text)
    assert (fault.kind, fault.message) == (words.UNSUPPORTED, said)


@pytest.mark.parametrize(
    ("code", "http"),
    [("UNAUTHENTICATED", 401), ("PERMISSION_DENIED", 403), ("RESOURCE_EXHAUSTED", 429)],
)
def test_refusals_of_the_caller_keep_their_meaning(code, http):
    assert received(StatusCode[code], "No.").http == http
    assert status_of(Fault.of_http(http, "No."), "0.3")[:2] == (StatusCode[code], "No.")


@pytest.mark.parametrize(
    ("code", "cls"),
    [
        (StatusCode.UNKNOWN, Fault),
        (StatusCode.INTERNAL, Fault),
        (StatusCode.UNAVAILABLE, Unreachable),
        (StatusCode.UNIMPLEMENTED, NotUnderstood),
    ],
)
def test_text_that_grpc_wrote_is_not_passed_on(code, cls):
    fault = received(code, "Unexpected <class 'KeyError'>: ipv4:192.0.2.7:50051")
    assert type(fault) is cls
    assert "192.0.2.7" not in json.dumps(fault.to_status())


@pytest.mark.parametrize("status", ["OK", "TEAPOT"])
def test_an_error_never_becomes_a_success(status):
    fault = Fault(words.INTERNAL, "No.", http=500, status=status)
    assert status_of(fault, "1.0").code is StatusCode.UNKNOWN


def test_details_survive_a_status():
    info = {"@type": ERROR_INFO, "reason": "INVALID_PARAMS", "metadata": {"limit": 3}}
    violation = {"@type": "type.googleapis.com/google.rpc.BadRequest"}
    violation["fieldViolations"] = [{"field": "id"}]
    custom = {"@type": "type.example.com/Own", "why": "because"}
    sent = Fault(words.INVALID_PARAMS, "No.", [info, violation, custom])
    fault = received(*status_of(sent, "1.0"))
    assert fault.info == {"limit": "3"}
    struct = {"@type": "type.googleapis.com/google.protobuf.Struct", "value": custom}
    assert fault.details == [violation, struct]


def test_a_stack_trace_is_dropped_and_an_unknown_detail_reported():
    rich = status_pb2.Status(details=[any_pb2.Any(type_url="type.example.com/Own", value=b"\x08")])
    rich.details.add().Pack(error_details_pb2.DebugInfo(detail="agent.py, line 7"))
    losses, trailers = [], [("grpc-status-details-bin", rich.SerializeToString())]
    assert received(StatusCode.NOT_FOUND, "gone", trailers, losses=losses).details == []
    assert [loss.path for loss in losses] == ["$.error.details[0]"]
