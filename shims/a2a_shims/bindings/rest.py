"""HTTP+JSON callers."""

from typing import Final
from urllib.parse import parse_qsl

from a2a_shims.agents.endpoint import Endpoint
from a2a_shims.bindings.base import Exchange
from a2a_shims.calls import Call
from a2a_shims.http import Headers, Response, json_response
from a2a_shims.settings import Settings
from a2a_translator import vocabulary as words
from a2a_translator.faults import Fault
from a2a_translator.jsontext import NotJson, encode
from a2a_translator.params import PARAMS, Params
from a2a_translator.report import TranslationError
from a2a_translator.respell import camel_case
from a2a_translator.routes import Route, segment
from a2a_translator.vocabulary import Version

_IN_A_QUERY: Final = {
    "contextId",
    "historyLength",
    "includeArtifacts",
    "pageSize",
    "pageToken",
    "status",
    "statusTimestampAfter",
    "tenant",
}


def error_response(fault: Fault, version: Version, headers: Headers) -> Response:
    if version == "0.3":
        problem = fault.to_problem()
        return json_response(
            problem["status"], encode(problem), headers, "application/problem+json"
        )
    status = fault.to_status()
    return json_response(status["error"]["code"], encode(status), headers)


class RestExchange(Exchange):
    def __init__(self, call: Call, settings: Settings, text: bytes, route: Route) -> None:
        super().__init__(call, settings, text)
        self.tenant: str | None = None
        self._route = route

    def path_at(self, endpoint: Endpoint) -> str:
        tenant = f"/{segment(self.tenant)}" if self.tenant else ""
        return endpoint.path + tenant + self._route.suffix

    def _params(self) -> Params:
        operation = self.call.operation
        text, body = self._reader.open(self.text.strip() or b"{}")
        if operation not in (words.SEND, words.STREAM):
            wanted = _IN_A_QUERY.intersection(PARAMS[operation].__struct_encode_fields__)
            query = {camel_case(k): v for k, v in parse_qsl(self.call.request.query)}
            from_query = {name: value for name, value in query.items() if name in wanted}
            text = encode({**body, **from_query, **self._route.ids})
        params = self._reader.params(operation, text, self.dialect, "$")
        params.tenant = self.tenant or params.tenant
        return params

    def _invalid(self, error: TranslationError) -> Fault:
        if isinstance(error, NotJson):
            return Fault(words.PARSE_ERROR, f"The body is {error.cause}.")
        return super()._invalid(error)

    def _success(self, value: object) -> bytes:
        return encode(value)

    def _error(self, fault: Fault) -> bytes:
        return encode(fault.to_status() if self.call.version == "1.0" else fault.to_problem())

    def _failure(self, fault: Fault) -> Response:
        return error_response(fault, self.call.version, self.call.reply_headers)
