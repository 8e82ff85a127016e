"""Faults as gRPC statuses: an ErrorInfo in 1.0, and the error's name before the text in 0.3."""

import contextlib
import re
from typing import Final, NamedTuple

from google.protobuf import any_pb2, json_format
from google.protobuf.message import DecodeError
from google.rpc import error_details_pb2, status_pb2  # type: ignore[import-untyped]
from grpc import StatusCode
from grpc.aio import AioRpcError

from a2a_shims.agents.replies import NotUnderstood, Unreachable
from a2a_shims.calls import Call
from a2a_shims.grpc.metadata import Metadata
from a2a_shims.http import WireError
from a2a_translator import vocabulary as words
from a2a_translator.faults import ERROR_INFO, HTTP_OF_STATUS, STRUCT, Fault, Json
from a2a_translator.jsontext import encode
from a2a_translator.report import Loss
from a2a_translator.vocabulary import ErrorKind, Operation

_DETAILS_KEY: Final = "grpc-status-details-bin"
# A client replaces the whole status with an error of its own once the trailers pass 8 kB.
# The text is in them twice, and once at up to three times its size.
_MAX_TEXT: Final = 900
_MAX_STATUS: Final = 3600

_NAMES: Final = {
    kind: kind.reason.removesuffix("_ERROR").title().replace("_", "") + "Error"
    for kind in words.ERRORS
} | {words.PARSE_ERROR: "JSONParseError"}
_KINDS: Final = {name: kind for kind, name in _NAMES.items()}
# 0.3 servers answer UNIMPLEMENTED to these. Python's does to two more, and its clients know
# an error by nothing but the code, as do JavaScript's.
_OLD_UNIMPLEMENTED: Final = {words.PUSH_NOT_SUPPORTED, words.UNSUPPORTED}
_PYTHON_UNIMPLEMENTED: Final = _OLD_UNIMPLEMENTED | {words.NOT_CANCELABLE, words.BAD_CONTENT_TYPE}
# Python's 0.3 SDK lets its own refusal of an undeclared capability escape as an exception.
_ESCAPED_REFUSAL: Final = re.compile(r"ServerError'>: (.+ not supported by the agent)$")
_TOO_LARGE: Final = re.compile(r"message larger than max|message too large", re.IGNORECASE)
# gRPC never gives these codes itself, so their text is the agent's, and meant for its caller.
_PLAIN_REFUSALS: Final = {
    StatusCode.NOT_FOUND: words.TASK_NOT_FOUND,
    StatusCode.INVALID_ARGUMENT: words.INVALID_PARAMS,
    StatusCode.OUT_OF_RANGE: words.INVALID_PARAMS,
    StatusCode.FAILED_PRECONDITION: words.INVALID_REQUEST,
    StatusCode.ALREADY_EXISTS: words.INVALID_REQUEST,
    StatusCode.ABORTED: words.INVALID_REQUEST,
}
_PRECONDITIONS: Final = {
    words.CANCEL_TASK: words.NOT_CANCELABLE,
    words.GET_CARD: words.NO_EXTENDED_CARD,
}
# A caller acts on these itself, so they reach it in any binding.
_KEPT_CODES: Final = (
    StatusCode.UNAUTHENTICATED,
    StatusCode.PERMISSION_DENIED,
    StatusCode.RESOURCE_EXHAUSTED,
)


class Status(NamedTuple):
    code: StatusCode
    text: str
    trailers: Metadata


def to_status(fault: Fault, call: Call) -> Status:
    error = fault.to_status()["error"]
    code = StatusCode.__members__.get(error["status"], StatusCode.UNKNOWN)
    code = StatusCode.UNKNOWN if code is StatusCode.OK else code
    text = fault.message
    if call.version == "0.3" and not fault.http:
        text = f"{_NAMES[fault.kind]}: {text}"
        is_python = "grpc-python" in call.request.headers.get("user-agent", "")
        if fault.kind in (_PYTHON_UNIMPLEMENTED if is_python else _OLD_UNIMPLEMENTED):
            code = StatusCode.UNIMPLEMENTED
    text = text.encode(errors="replace")[:_MAX_TEXT].decode(errors="ignore")
    rich = _rich_status(code, text, error.get("details", []), call.losses)
    return Status(code, text, ((_DETAILS_KEY, rich),))


def _rich_status(code: StatusCode, text: str, details: list[Json], losses: list[Loss]) -> bytes:
    rich = status_pb2.Status(code=code.value[0], message=text)
    for index, detail in enumerate(details):
        packed = _packed(detail, room=_MAX_STATUS - rich.ByteSize())
        if packed is None:
            losses.append(_lost_detail(index, "it does not fit in a gRPC status"))
            if detail["@type"] == ERROR_INFO:  # The reason is what gives the error its type.
                packed = _packed(detail | {"metadata": {}}, room=_MAX_STATUS - rich.ByteSize())
        if packed is not None:
            rich.details.append(packed)
    return bytes(rich.SerializeToString())


def _packed(detail: Json, room: int) -> any_pb2.Any | None:
    """A detail of a type that protobuf does not know here travels as a Struct."""
    if detail["@type"] == ERROR_INFO and isinstance(metadata := detail.get("metadata"), dict):
        texts = {k: v if isinstance(v, str) else encode(v).decode() for k, v in metadata.items()}
        detail = detail | {"metadata": texts}
    for form in (detail, {"@type": STRUCT, "value": detail}):
        # ParseDict lets many kinds of exception through when an Any is malformed.
        with contextlib.suppress(Exception):
            packed = json_format.ParseDict(form, any_pb2.Any())
            return packed if packed.ByteSize() <= room else None
    return None


def to_fault(error: AioRpcError, operation: Operation, losses: list[Loss]) -> Fault:
    """Text that gRPC or a crash wrote is not passed on: it names addresses and exceptions."""
    code, text, details = error.code(), error.details() or "", _details(error, losses)
    name, _, after_name = text.partition(": ")
    message = after_name if name in _KINDS else text
    http = HTTP_OF_STATUS.get(code.name, 500)
    fault = Fault.from_http({"error": {"code": http, "message": message, "details": details}})
    if code in _KEPT_CODES:
        if _TOO_LARGE.search(text):
            return _too_large(text)
        fault.http = http
    elif fault.http:  # No ErrorInfo of A2A's has named it.
        kind = _KINDS.get(name) or _plain_kind(code, operation)
        return Fault(kind, message, details) if kind else _failure(code, text)
    return fault


def _plain_kind(code: StatusCode, operation: Operation) -> ErrorKind | None:
    if code is StatusCode.FAILED_PRECONDITION and operation in _PRECONDITIONS:
        return _PRECONDITIONS[operation]
    return _PLAIN_REFUSALS.get(code)


def _failure(code: StatusCode, text: str) -> Fault:
    if code is StatusCode.UNIMPLEMENTED:
        return NotUnderstood(words.UNSUPPORTED, "The agent does not serve this operation.")
    if code in (StatusCode.UNAVAILABLE, StatusCode.CANCELLED):
        return Unreachable(WireError("The agent cannot be reached, or the connection broke."))
    if code is StatusCode.DEADLINE_EXCEEDED:
        return Fault.of_http(504, "The agent did not answer in time.")
    if refusal := _ESCAPED_REFUSAL.search(text):
        return Fault(words.UNSUPPORTED, refusal[1])
    return Fault(words.INTERNAL, f"The agent answered with gRPC status {code.name}.")


def _too_large(text: str) -> Fault:
    if "CLIENT: " in text:  # Our own end of the channel.
        return Fault(words.BAD_AGENT_RESPONSE, "The agent's reply is larger than the limit.")
    return Fault.of_http(413, "The message is larger than the agent allows.")


def _details(error: AioRpcError, losses: list[Loss]) -> list[Json]:
    trailers = dict(iter(error.trailing_metadata() or ()))
    try:
        rich = status_pb2.Status.FromString(trailers.get(_DETAILS_KEY, b""))
    except DecodeError:
        return []
    details = []
    for index, packed in enumerate(rich.details):
        try:
            if not packed.Is(error_details_pb2.DebugInfo.DESCRIPTOR):  # A stack trace.
                details.append({"@type": packed.type_url} | json_format.MessageToDict(packed))
        except (TypeError, ValueError, DecodeError, json_format.Error):
            losses.append(_lost_detail(index, "its protobuf type is unknown here"))
    return details


def _lost_detail(index: int, reason: str) -> Loss:
    return Loss("unknown-member", f"$.error.details[{index}]", reason)
