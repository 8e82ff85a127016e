"""Reads what an agent answers over HTTP, and names what went wrong."""

from typing import Final

from msgspec import Raw

from a2a_shims.agents.endpoint import Endpoint
from a2a_translator import jsontext
from a2a_translator import vocabulary as words
from a2a_translator.faults import KEPT_STATUSES, Fault
from a2a_translator.jsontext import NULL, Members, starts_with
from a2a_translator.model import Event
from a2a_translator.reader import Reader, Result, has
from a2a_translator.report import Loss, TranslationError
from a2a_translator.vocabulary import JSONRPC, Operation

_REFUSALS: Final = {words.METHOD_NOT_FOUND.code, words.BAD_VERSION.code}


class NotUnderstood(Fault):
    """The agent did not take the call, perhaps because it now speaks something else."""


class Unreachable(Fault):
    """The connection failed. The agent may have acted on the call."""

    def __init__(self, error: Exception) -> None:
        super().__init__(words.INTERNAL, str(error))


def unreadable(error: Exception) -> Fault:
    return Fault(words.BAD_AGENT_RESPONSE, f"The agent's reply cannot be read: {error}")


class Replies:
    __slots__ = ("_is_rpc", "_operation", "_reader")

    def __init__(self, endpoint: Endpoint, operation: Operation, losses: list[Loss]) -> None:
        self._is_rpc = endpoint.binding == JSONRPC
        self._operation = operation
        protojson = endpoint.version == "0.3" and not self._is_rpc
        self._reader = Reader(losses, protojson, protojson and endpoint.double_base64)

    def whole(self, status: int, text: bytes) -> Result:
        if status >= 300:
            raise self.failure(status, text)
        try:
            if not self._is_rpc and text.lstrip()[:1] in (b"", b"["):
                return self._reader.result(self._operation, Raw(text.strip() or b"{}"), "$")
            text, found = self._reader.open(text)
            if not self._is_rpc:
                return self._reader.result(self._operation, Raw(text.strip()), "$")
            return self._reader.result(self._operation, _result(found), "$.result")
        except TranslationError as error:
            raise unreadable(error) from None

    def event(self, text: bytes, is_error: bool) -> Event:
        try:
            text, found = self._reader.open(text)
            if self._is_rpc and not (is_error and "error" not in found):
                return self._reader.event(_result(found), "$.result")
            if is_error or "error" in found or starts_with(found.get("message", NULL), b'"'):
                raise self.failure(500, text)
            return self._reader.event(text, "$", found)
        except TranslationError as error:
            raise unreadable(error) from None

    def failure(self, status: int, text: bytes) -> Fault:
        """What an error status means. Text that is not an A2A error is not passed on."""
        try:
            body = jsontext.decode(jsontext.replace_lone_surrogates(text, []), "$")
        except TranslationError:
            body = None
        if not isinstance(body, dict):
            body = {}
        elif self._is_rpc and not isinstance(body.get("error"), dict):
            body = body if status in KEPT_STATUSES or "code" in body else {}
        fault = Fault.from_http(body, status, self._operation)
        if status in KEPT_STATUSES:
            fault.http = status
        elif fault.http == 405 and not self._is_rpc:
            return NotUnderstood(words.UNSUPPORTED, "The agent does not serve this operation.")
        elif fault.http == 404 and not self._is_rpc and "{" in self._operation.route:
            return NotUnderstood(words.TASK_NOT_FOUND, "The agent found no such task.")
        elif fault.http in (404, 405):
            return NotUnderstood(words.METHOD_NOT_FOUND, "The agent does not serve this call.")
        elif not fault.named and "error" not in body:
            kind = words.INTERNAL if status >= 500 else words.INVALID_REQUEST
            return Fault(kind, f"The agent answered with HTTP {status}.")
        return _classified(fault)


def _result(envelope: Members) -> Raw:
    if "error" in envelope and has(envelope, "error"):
        raise _classified(Fault.from_rpc(jsontext.decode(envelope["error"], "$.error"), "$.error"))
    return envelope.get("result", NULL)


def _classified(fault: Fault) -> Fault:
    if fault.code not in _REFUSALS:
        return fault
    refusal = NotUnderstood(fault.code, fault.message, fault.details)
    refusal.info = fault.info
    return refusal
