"""Calls an agent over JSON-RPC or REST."""

import re
from copy import copy
from typing import Final
from urllib.parse import urlencode

import msgspec
from msgspec import Raw

from a2a_shims.agents.endpoint import Endpoint
from a2a_shims.agents.replies import NotUnderstood, Replies, Unreachable, unreadable
from a2a_shims.calls import Call, Events, address_to, dialect, rename_extensions
from a2a_shims.http import (
    EVENT_STREAM,
    JSON,
    OF_THE_BODY,
    BadEncoding,
    Inflater,
    Request,
    Response,
    TooLarge,
    Wire,
    WireError,
    content,
    without,
)
from a2a_shims.surrogates import SurrogateMender
from a2a_translator import jsonrpc
from a2a_translator import vocabulary as words
from a2a_translator.faults import Fault
from a2a_translator.jsontext import encode
from a2a_translator.model import Event
from a2a_translator.params import INT32_MAX, ListParams, Params, PushConfig, PushParams, TaskParams
from a2a_translator.reader import Result
from a2a_translator.report import TranslationError
from a2a_translator.routes import route_path, segment
from a2a_translator.sse import FrameReader
from a2a_translator.vocabulary import JSONRPC, REST, Operation
from a2a_translator.writers import WRITERS

_CALL_ID: Final = Raw(b"1")
NOT_FROM_THE_AGENT: Final = OF_THE_BODY | {"date", "server", "a2a-version"}
_CORS: Final = re.compile("access-control-|vary$", re.IGNORECASE)
_IN_THE_PATH: Final = {"id", "taskId", "tenant", "name", "parent"}
_OF_THE_CALL: Final = {words.VERSION_HEADER.lower()} | {
    name.lower()
    for cls in (TaskParams, ListParams)
    for name in (*cls.__struct_fields__, *cls.__struct_encode_fields__)
}


class HttpLink:
    def __init__(self, wire: Wire, endpoint: Endpoint, limit: int) -> None:
        self.version = endpoint.version
        self._wire = wire
        self._endpoint = endpoint
        self._limit = limit
        self._writer = WRITERS[dialect(endpoint.version, endpoint.binding)]

    async def call(self, call: Call, operation: Operation, params: Params) -> Result:
        request = self._request(call, operation, params)
        try:
            response = await self._wire.send(request)
            try:
                _take_head(call, operation, response)
                text = await content(response, self._limit)
            finally:
                if response.on_close:
                    await response.close()
        except WireError as error:
            raise Unreachable(error) from None
        except (TooLarge, BadEncoding) as error:
            raise unreadable(error) from None
        return Replies(self._endpoint, operation, call.losses).whole(response.status, text)

    async def stream(self, call: Call, operation: Operation, params: Params) -> Events:
        replies = Replies(self._endpoint, operation, call.losses)
        response = None
        try:
            response = await self._wire.send(self._request(call, operation, params))
            _take_head(call, operation, response)
            if response.status >= 300 or not response.is_stream:
                lone = replies.whole(response.status, await content(response, self._limit))
                assert isinstance(lone, Event)
                yield []
                yield [lone]
                return
            yield []
            frames, mender = FrameReader(self._limit), SurrogateMender()
            inflater = Inflater(response.headers.get("content-encoding", "identity"), self._limit)
            async for chunk in response.body:
                events: list[Event] = []
                complete = frames.feed(inflater.feed(chunk))
                try:
                    for frame in complete:
                        if frame.data and frame.holds_a_document:
                            events.append(replies.event(mender.mend(frame.data), frame.is_error))
                except Fault:
                    if events:
                        yield events
                    raise
                if complete:
                    yield events
        except WireError as error:
            raise Unreachable(error) from None
        except (TranslationError, TooLarge, BadEncoding) as error:
            raise unreadable(error) from None
        finally:
            if response:
                await response.close()

    def _request(self, call: Call, operation: Operation, params: Params) -> Request:
        endpoint, asked = self._endpoint, call.request
        params = adapted(endpoint, operation, params)
        query = _callers_query(call) if asked.query else []
        try:
            writer = self._writer(call.losses, endpoint.double_base64)
            written = writer.params(operation, params, "$")
            if endpoint.binding == JSONRPC:
                verb, path = "POST", endpoint.path
                body = encode(jsonrpc.request(operation, self.version, _CALL_ID, written))
            else:
                verb, path, body = operation.verb, self._route(operation, params), encode(written)
        except TranslationError as error:
            raise Fault(words.INVALID_PARAMS, error.cause) from None
        headers = without(asked.headers, OF_THE_BODY)
        address_to(headers, self.version)
        headers["accept"] = EVENT_STREAM if operation.streams else JSON
        headers["accept-encoding"] = "identity"
        if verb == "POST":
            headers["content-type"] = JSON
        else:
            query += _as_query(body)
            body = b""
        return asked.derive(verb, path, "&".join(query), headers, body)

    def _route(self, operation: Operation, params: Params) -> str:
        ids = {}
        if isinstance(params, (TaskParams, PushParams, PushConfig)):
            ids["id"] = params.id or ""
        if isinstance(params, (PushParams, PushConfig)):
            ids["taskId"] = params.task_id or ""
        tenant = f"/{segment(params.tenant)}" if params.tenant and self.version == "1.0" else ""
        return self._endpoint.path + tenant + route_path(operation, self.version, ids)


def adapted(endpoint: Endpoint, operation: Operation, params: Params) -> Params:
    """The parameters that get from this endpoint what the caller asked for."""
    if endpoint.tenant and not params.tenant:
        params = copy(params)
        params.tenant = endpoint.tenant
    if endpoint.hides_history and operation is words.GET_TASK:
        assert isinstance(params, TaskParams)
        if params.history_length is None:
            params = copy(params)
            params.history_length = INT32_MAX
    return params


def _take_head(call: Call, operation: Operation, response: Response) -> None:
    if operation is call.operation or response.status in (401, 403, 429):
        call.reply_headers = without(response.headers, NOT_FROM_THE_AGENT)
        rename_extensions(call.reply_headers, call.version)
    else:  # A browser needs these also on a reply that is made from several calls.
        call.reply_headers.update([h for h in response.headers.items() if _CORS.match(h[0])])
    if 300 <= response.status < 400:
        raise NotUnderstood(words.BAD_AGENT_RESPONSE, "The agent answered with a redirect.")


def _callers_query(call: Call) -> list[str]:
    """What else the caller put in its query, such as an API key, is for the agent."""
    own = _OF_THE_CALL if call.binding == REST else {words.VERSION_HEADER.lower()}
    pairs = call.request.query.split("&")
    return [pair for pair in pairs if pair and pair.partition("=")[0].lower() not in own]


def _as_query(body: bytes) -> list[str]:
    return [
        urlencode({name: str(value).lower() if isinstance(value, bool) else value})
        for name, value in msgspec.json.decode(body).items()
        if name not in _IN_THE_PATH
    ]
