"""Decides whether a request is an A2A call, and if so in which dialect and for which agent."""

import re
from typing import Final
from urllib.parse import unquote

from msgspec import Struct

from a2a_shims.agents.agent import Agent
from a2a_shims.agents.directory import Directory
from a2a_shims.bindings import jsonrpc as rpc
from a2a_shims.bindings import rest
from a2a_shims.bindings.base import Exchange, declared_version
from a2a_shims.calls import Call
from a2a_shims.http import BadEncoding, Headers, Request, Response, TooLarge, content
from a2a_shims.settings import Settings
from a2a_translator import jsonrpc
from a2a_translator import vocabulary as words
from a2a_translator.faults import Fault
from a2a_translator.jsontext import ABSENT, NULL, Members, NotJson, starts_with
from a2a_translator.reader import Reader
from a2a_translator.report import Loss, TranslationError
from a2a_translator.routes import Route, match_route
from a2a_translator.vocabulary import JSONRPC, REST, Version

# Many applications have routes of their own that look like these two.
COMMON_ROUTES: Final = (words.GET_TASK, words.LIST_TASKS)
_OLD_MESSAGE: Final = re.compile(rb'"content"\s*:\s*\[')


class UnknownMethod(Struct):
    """A JSON-RPC call to the agent that is not A2A's, and may be an extension's."""

    agent: Agent
    refusal: Response


class Recognised(Struct):
    exchange: Exchange
    agent: Agent


# A Response refuses a malformed call. None is for a request that is not A2A.
Verdict = Recognised | UnknownMethod | Response | None


class Recognition:
    def __init__(self, directory: Directory, settings: Settings) -> None:
        self._directory = directory
        self._settings = settings
        self._limit = settings.max_body

    async def of(self, request: Request) -> Verdict:
        path = request.path.rstrip("/")
        root = self._directory.root_at(path)
        route = None if root else match_route(request.verb, request.path)
        if request.verb != "POST":
            return await self._rest(request, route, b"") if route else None
        if not (route or root or "json" in request.headers.get("content-type", "json")):
            return None
        try:
            text = await content(request, self._limit)
        except (TooLarge, BadEncoding) as error:
            return _refuse_body(request, route, error) if route or root else None
        if route and not _is_jsonrpc(text):
            return await self._rest(request, route, text)
        if root or b'"method"' in text:
            return await self._jsonrpc(request, text, root, route.prefix if route else path)
        return None

    async def _jsonrpc(
        self, request: Request, text: bytes, root: Agent | None, path: str
    ) -> Verdict:
        """Only at the agent's own path is a malformed call known to be meant for it."""
        losses: list[Loss] = []
        try:
            text, envelope = Reader(losses).open(text)
        except TranslationError as error:
            return _refuse_text(request, error) if root else None
        if not starts_with(envelope.get("method", NULL), b'"'):
            fault = Fault(words.INVALID_REQUEST, "The request needs a `method`.")
            claims_rpc = root and ("jsonrpc" in envelope or "method" in envelope)
            return _rpc_error(request, fault, envelope) if claims_rpc else None
        try:
            operation, version = jsonrpc.method_of(envelope)
        except TranslationError as error:
            malformed = rpc.envelope_fault(envelope, rpc.usable_id(envelope))
            fault = malformed or Fault(words.METHOD_NOT_FOUND, error.cause)
            return UnknownMethod(root, _rpc_error(request, fault, envelope)) if root else None
        call = Call(operation, version, JSONRPC, request, losses=losses)
        exchange = rpc.JsonRpcExchange(call, self._settings, text, envelope)
        try:
            agent = root or await self._directory.find(path, request)
        except Fault as fault:
            return exchange.refuse(fault)
        return Recognised(exchange, agent) if agent else None

    async def _rest(self, request: Request, route: Route, text: bytes) -> Verdict:
        declared = declared_version(request)
        directory = self._directory
        # `/v1` can also be a tenant, or the end of the agent's own path.
        own_v1 = directory.root and directory.root.prefix == f"{route.prefix}/v1"
        if (
            route.version == "0.3"
            and (declared == "1.0" or own_v1)
            and not _OLD_MESSAGE.search(text)
        ):
            route = match_route(request.verb, request.path, "1.0") or route
        if route.operation is words.LIST_TASKS and route.version == "0.3":
            return None
        if not declared and not await self._is_an_agents(route, request):
            return None
        call = Call(route.operation, route.version, REST, request)
        exchange = rest.RestExchange(call, self._settings, text, route)
        try:
            agent = directory.root_at(route.prefix) or await directory.find(route.prefix, request)
            parent, _, tenant = route.prefix.rpartition("/")
            if tenant.strip(".") and route.version == "1.0" and not _has_card(agent):
                host = await directory.find(parent, request)
                if host and (agent is None or _has_card(host)):
                    agent, exchange.tenant = host, unquote(tenant)
        except Fault as fault:
            return exchange.refuse(fault)
        return Recognised(exchange, agent) if agent else None

    async def _is_an_agents(self, route: Route, request: Request) -> bool:
        """For a request that does not say that it is A2A."""
        if route.operation not in COMMON_ROUTES or self._directory.root_at(route.prefix):
            return True
        return route.version == "0.3" and await self._directory.has_card(route.prefix, request)


def _is_jsonrpc(text: bytes) -> bool:
    """Some platforms post JSON-RPC to a path that looks like a REST route."""
    try:
        return b'"jsonrpc"' in text and "jsonrpc" in Reader([]).open(text)[1]
    except TranslationError:
        return False


def _has_card(agent: Agent | None) -> bool:
    return bool(agent and (agent.known is None or agent.known.card))


def _version(request: Request) -> Version:
    return "1.0" if declared_version(request) == "1.0" else "0.3"


def _rpc_error(request: Request, fault: Fault, envelope: Members | None = None) -> Response:
    call_id = rpc.usable_id(envelope) if envelope else ABSENT
    return rpc.error_response(fault, _version(request), call_id, Headers())


def _refuse_body(request: Request, route: Route | None, error: Exception) -> Response:
    status = 413 if isinstance(error, TooLarge) else 415
    fault = Fault(words.INVALID_REQUEST, f"The request was refused: {error}.", http=status)
    return (
        rest.error_response(fault, route.version, Headers())
        if route
        else _rpc_error(request, fault)
    )


def _refuse_text(request: Request, error: TranslationError) -> Response | None:
    media = request.headers.get("content-type", "json")
    if "json" not in media:
        fault = Fault(words.BAD_CONTENT_TYPE, "Send the request as application/json.")
        return _rpc_error(request, fault) if declared_version(request) else None
    if isinstance(error, NotJson):
        return _rpc_error(request, Fault(words.PARSE_ERROR, f"The body is {error.cause}."))
    message = f"The body is not one JSON-RPC request: {error.cause}."
    return _rpc_error(request, Fault(words.INVALID_REQUEST, message))
