"""JSON-RPC callers."""

from msgspec import Raw

from a2a_shims.agents.endpoint import Endpoint
from a2a_shims.bindings.base import Exchange
from a2a_shims.calls import Call
from a2a_shims.http import Body, Headers, Response, json_response
from a2a_shims.settings import Settings
from a2a_translator import jsonrpc
from a2a_translator import vocabulary as words
from a2a_translator.faults import KEPT_STATUSES, Fault
from a2a_translator.jsontext import ABSENT, NULL, Members, encode
from a2a_translator.params import Params
from a2a_translator.report import TranslationError
from a2a_translator.vocabulary import Version


def usable_id(envelope: Members) -> Raw:
    try:
        return jsonrpc.id_of(envelope)
    except TranslationError:
        return ABSENT


def envelope_fault(envelope: Members, call_id: Raw) -> Fault | None:
    if envelope.get("jsonrpc", jsonrpc.VERSION) != jsonrpc.VERSION:
        return Fault(words.INVALID_REQUEST, 'The request\'s `jsonrpc` must be "2.0".')
    if "id" in envelope and call_id is ABSENT:
        return Fault(words.INVALID_REQUEST, "The request's `id` must be a string or a number.")
    return None


def _status(fault: Fault) -> int:
    """Clients read an error's code only from a 200."""
    return fault.http if fault.http in KEPT_STATUSES else 200


def error_response(fault: Fault, version: Version, call_id: Raw, headers: Headers) -> Response:
    body = encode(jsonrpc.response(call_id, "error", fault.to_rpc(version)))
    return json_response(_status(fault), body, headers)


class JsonRpcExchange(Exchange):
    def __init__(self, call: Call, settings: Settings, text: bytes, envelope: Members) -> None:
        super().__init__(call, settings, text)
        self._envelope = envelope
        self._id = usable_id(envelope)

    def path_at(self, endpoint: Endpoint) -> str:
        return endpoint.path

    def _params(self) -> Params:
        if fault := envelope_fault(self._envelope, self._id):
            raise fault
        written = self._envelope.get("params", NULL)
        return self._reader.params(self.call.operation, written, self.dialect, "$.params")

    def _success(self, value: object) -> bytes:
        return encode(jsonrpc.response(self._id, "result", value))

    def _error(self, fault: Fault) -> bytes:
        return encode(jsonrpc.response(self._id, "error", fault.to_rpc(self.call.version)))

    def _failure(self, fault: Fault) -> Response:
        call = self.call
        if call.operation.streams and call.version == "0.3" and _status(fault) == 200:
            # 0.3 clients lose an error that answers a stream request as plain JSON.
            return self._event_stream(Body(self.error_frame(fault)))
        return error_response(fault, call.version, self._id, call.reply_headers)
