"""Errors in their three forms: a JSON-RPC error, google.rpc.Status and problem+json."""

import re
from http import HTTPStatus
from typing import Any, Final

from a2a_translator import vocabulary as words
from a2a_translator.jsontext import encode, present
from a2a_translator.report import TranslationError
from a2a_translator.vocabulary import ERROR_DOMAIN, ERRORS, ErrorKind, Operation, Version

Json = dict[str, Any]

ERROR_INFO: Final = "type.googleapis.com/google.rpc.ErrorInfo"
_VALUE: Final = "type.googleapis.com/google.protobuf.Value"
STRUCT: Final = "type.googleapis.com/google.protobuf.Struct"
# ErrorInfo metadata that carries an application's own JSON-RPC code through the HTTP form.
_OWN_CODE: Final = "jsonRpcCode"
# A problem's member for a google.rpc.Code that its HTTP status does not imply.
_STATUS: Final = "rpcStatus"
_TEXT_MEMBERS: Final = ("type", "title", "instance")
_PROBLEM_MEMBERS: Final = {
    "status",
    "detail",
    "code",
    "message",
    "data",
    "details",
    "error",
    _STATUS,
}

# A caller acts on these statuses themselves, so they reach it in any binding.
KEPT_STATUSES: Final = (401, 403, 413, 429)

# google.rpc.Code names. Where several share an HTTP status, the first stands for it.
HTTP_OF_STATUS: Final = {
    "INVALID_ARGUMENT": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "ABORTED": 409,
    "RESOURCE_EXHAUSTED": 429,
    "CANCELLED": 499,
    "INTERNAL": 500,
    "UNIMPLEMENTED": 501,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}
_STATUS_OF_HTTP: Final = {http: name for name, http in HTTP_OF_STATUS.items()} | {
    413: "RESOURCE_EXHAUSTED",
    502: "UNAVAILABLE",
}
_PHRASES: Final = {status.value: status.phrase for status in HTTPStatus}


def _problem_type(kind: ErrorKind) -> str:
    return f"https://{ERROR_DOMAIN}/errors/{kind.reason.lower().replace('_', '-')}"


_BY_CODE: Final = {kind.code: kind for kind in ERRORS}
_BY_REASON: Final[dict[object, ErrorKind]] = {kind.reason: kind for kind in ERRORS}
_BY_PROBLEM_TYPE: Final = {_problem_type(kind): kind for kind in ERRORS}
_BY_OLD_HTTP: Final = {kind.old_http: kind for kind in reversed(ERRORS)} | {
    400: words.INVALID_REQUEST,
    405: words.UNSUPPORTED,
    501: words.UNSUPPORTED,
}


class Fault(Exception):
    """An error that an A2A call ends in.

    `details` are 1.0's typed objects, less the ErrorInfo that the code implies, whose metadata
    is `info`. `http` is a status, such as 401, that is kept whatever the code would imply. A fault
    that is made with one names no A2A cause.
    """

    def __init__(
        self,
        kind: ErrorKind | int,
        message: str,
        details: list[Json] | None = None,
        *,
        http: int | None = None,
        status: str | None = None,
    ) -> None:
        super().__init__(message)
        self.code = kind if isinstance(kind, int) else kind.code
        self.kind = _BY_CODE.get(self.code, words.INTERNAL)
        self.message = message
        self.details = list(details or ())
        self.info: Json = {}
        self.http = http
        self.named = http is None
        self.status = status
        if own := next(filter(_is_own_info, self.details), None):
            self.details.remove(own)
            self.info = dict(own["metadata"]) if isinstance(own.get("metadata"), dict) else {}
            self.kind = _BY_CODE.get(self.code) or _BY_REASON[own["reason"]]

    @classmethod
    def from_rpc(cls, error: object, path: str) -> "Fault":
        if not isinstance(error, dict) or type(error.get("code")) is not int:
            raise TranslationError(path, "a JSON-RPC error needs an integer `code`")
        return cls(error["code"], _text(error.get("message")), _details(error.get("data")))

    @classmethod
    def from_http(
        cls, body: Json, http: int | None = None, operation: Operation | None = None
    ) -> "Fault":
        """Reads any error body that a REST server of either version sends."""
        if isinstance(body.get("error"), dict):
            inner = body["error"]
            if type(inner.get("code")) is int and inner["code"] < 0:
                return cls.from_rpc(inner, "$.error")
            return cls._from_status(inner, http)
        if is_problem(body):
            return cls._from_problem(body, http)
        if type(body.get("code")) is int and body["code"] < 0:
            return cls.from_rpc(body, "$")
        if http is None:
            raise TranslationError("$", "this error has no code; pass its `http_status`")
        if isinstance(body.get("message"), str) and http in _BY_OLD_HTTP:
            return cls(_python_03_kind(http, operation), body["message"])
        message = body.get("message") or body.get("detail") or body.get("error")
        if http == 404 and isinstance(message, str) and names_a_task(message):
            return cls(words.TASK_NOT_FOUND, message)
        fault = cls.of_http(http, message if isinstance(message, str) else "")
        if rest := {name: value for name, value in body.items() if value != fault.message}:
            fault.details.append({"@type": STRUCT, "value": rest})
        return fault

    @classmethod
    def of_http(cls, http: int, message: str = "") -> "Fault":
        """An error that names no A2A cause."""
        kind = _BY_OLD_HTTP[http] if http in (404, 415, 422) else None
        default = words.INVALID_REQUEST if http < 500 else words.INTERNAL
        return cls(kind or default, message or _PHRASES.get(http, "Error"), http=http)

    @classmethod
    def _from_status(cls, error: Json, http: int | None) -> "Fault":
        details = _details(error.get("details"))
        message = _text(error.get("message"))
        if own := next(filter(_is_own_info, details), None):
            fault = cls(_BY_REASON[own["reason"]], message, details)
            if re.fullmatch("-?[0-9]{1,18}", str(fault.info.get(_OWN_CODE))):
                fault.code = int(fault.info.pop(_OWN_CODE))
            fault._keep_telling_status(error.get("code"))
        else:
            fault = cls.of_http(_http_status(error.get("code"), http), message)
            fault.details = details
        fault.status = error["status"] if isinstance(error.get("status"), str) else None
        return fault

    @classmethod
    def _from_problem(cls, problem: Json, http: int | None) -> "Fault":
        message = _text(problem.get("detail") or problem.get("message") or problem.get("title"))
        extras = {name: value for name, value in problem.items() if name not in _PROBLEM_MEMBERS}
        code = problem["code"] if type(problem.get("code")) is int else 0
        status = _http_status(problem.get("status"), http)
        implied = {"type": "about:blank", "title": _PHRASES.get(status)}
        if kind := _BY_PROBLEM_TYPE.get(str(problem.get("type"))):
            fault = cls(kind, message)
            fault.code = code if code < 0 and code not in _BY_CODE else kind.code
            implied = {name: problem.get(name) for name in implied}
        elif code < 0 and code not in (words.INVALID_REQUEST.code, words.INTERNAL.code):
            fault = cls(code, message)
        else:
            fault = cls.of_http(status, message)
        fault._keep_telling_status(status)
        fault.status = problem[_STATUS] if isinstance(problem.get(_STATUS), str) else None
        extras = {k: v for k, v in extras.items() if k not in implied or v != implied[k]}
        if fault.named:
            fault.info = {
                k: v for k, v in extras.items() if isinstance(v, str) and k not in implied
            }
        fault.details = _details(problem.get("data")) + _details(problem.get("details"))
        if rest := {name: value for name, value in extras.items() if name not in fault.info}:
            fault.details.append({"@type": STRUCT, "value": rest})
        return fault

    def _keep_telling_status(self, http: object) -> None:
        """Callers act on these, by logging in or trying again, whatever the cause is called."""
        if type(http) is int and http in (*KEPT_STATUSES, 503, 504):
            self.http = http

    def to_rpc(self, version: Version) -> Json:
        known = self.code == self.kind.code and self.kind is not words.PARSE_ERROR
        implied = self.code == self.kind.code or self.kind is words.INTERNAL
        details = self.details
        if self.info or not implied or (version == "1.0" and known):
            details = [self._error_info(self.info), *details]
        data = _untyped(details) if version == "0.3" else details or None
        return present(code=self.code, message=self.message, data=data)

    def to_status(self) -> Json:
        """The 1.0 HTTP body."""
        details = self.details
        if self.named:
            own_code = {} if self.code == self.kind.code else {_OWN_CODE: str(self.code)}
            details = [self._error_info(self.info | own_code), *details]
        http, status = self.kind.http, self.kind.status
        if self.http:
            http, status = self.http, self.status or _status_name(self.http)
        return {
            "error": present(
                code=http, status=status, message=self.message, details=details or None
            )
        }

    def to_problem(self) -> Json:
        """The 0.3 HTTP body: RFC 9457, with the `code` and `message` that 0.3 clients read."""
        http = self.http or self.kind.old_http
        problem: Json = {
            "type": _problem_type(self.kind) if self.named else "about:blank",
            "title": self.kind.reason.replace("_", " ").title()
            if self.named
            else _PHRASES.get(http, "Error"),
            "status": http,
            "detail": self.message,
            "code": self.code,
            "message": self.message,
        }
        if self.http and self.status not in (None, _status_name(http)):
            problem[_STATUS] = self.status
        reserved = _PROBLEM_MEMBERS | {"type", "title"} if self.named else _PROBLEM_MEMBERS
        details = []
        for detail in [self._error_info(self.info), *self.details]:
            extras = self.info if _is_own_info(detail) else _struct_value(detail)
            if extras is not None and _fits_a_problem(extras, reserved):
                problem |= extras
            else:
                details.append(detail)
        return problem | present(data=_untyped(details))

    def _error_info(self, metadata: Json) -> Json:
        info = {"@type": ERROR_INFO, "reason": self.kind.reason, "domain": ERROR_DOMAIN}
        return info | present(metadata=metadata or None)


def names_a_task(message: str) -> bool:
    """Tells "Task not found" from a router's "Not Found" or "Cannot GET /tasks/1"."""
    return "task" in message.lower().replace("/tasks", "")


def is_problem(body: Json) -> bool:
    described = "title" in body or "detail" in body
    return (type(body.get("status")) is int and (described or "type" in body)) or (
        described and isinstance(body.get("type"), str)
    )


def _fits_a_problem(extras: Json, reserved: set[str]) -> bool:
    texts = all(isinstance(extras.get(name, ""), str) for name in _TEXT_MEMBERS)
    return texts and reserved.isdisjoint(extras)


def _status_name(http: int) -> str:
    return _STATUS_OF_HTTP.get(http, "INTERNAL" if http >= 500 else "INVALID_ARGUMENT")


def _python_03_kind(http: int, operation: Operation | None) -> ErrorKind:
    """Python's 0.3 SDK sends only a message, so the status and the call must name the error."""
    if http == 404 and operation is words.GET_CARD:
        return words.NO_EXTENDED_CARD
    if http == 501 and operation in words.PUSH_OPERATIONS:
        return words.PUSH_NOT_SUPPORTED
    return _BY_OLD_HTTP[http]


def _is_own_info(detail: Json) -> bool:
    return (
        detail["@type"] == ERROR_INFO
        and detail.get("domain", ERROR_DOMAIN) == ERROR_DOMAIN
        and isinstance(detail.get("reason"), str)
        and detail["reason"] in _BY_REASON
    )


def _struct_value(detail: Json) -> Json | None:
    value = detail.get("value")
    return value if detail["@type"] == STRUCT and isinstance(value, dict) else None


def _details(data: object) -> list[Json]:
    """0.3's free-form `data` becomes one typed detail, which `_untyped` opens again."""
    if data is None:
        return []
    if isinstance(data, list) and all(isinstance(d, dict) and "@type" in d for d in data):
        return data
    return [{"@type": _VALUE, "value": data}]


def _untyped(details: list[Json]) -> object:
    if len(details) == 1 and details[0]["@type"] == _VALUE:
        return details[0].get("value")
    return details or None


def _http_status(written: object, fallback: int | None) -> int:
    return written if type(written) is int and 400 <= written < 600 else fallback or 500


def _text(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else encode(value).decode()
