"""Asks an agent for a task that does not exist, which shows its dialect and changes nothing."""

import enum
from typing import Any, Final, NamedTuple
from urllib.parse import urlsplit

from msgspec import Raw

from a2a_shims.agents.endpoint import Endpoint
from a2a_shims.calls import address_to
from a2a_shims.http import (
    JSON,
    OF_THE_BODY,
    BadEncoding,
    Headers,
    Request,
    Response,
    TooLarge,
    Wire,
    content,
    without,
)
from a2a_translator import jsonrpc, jsontext
from a2a_translator import vocabulary as words
from a2a_translator.faults import Fault, names_a_task
from a2a_translator.report import TranslationError
from a2a_translator.routes import route_path
from a2a_translator.vocabulary import JSONRPC, Version

MISSING_TASK: Final = "a2a-migrate-probe"
_LIMIT: Final = 4 * 2**20
# Sent again with a probe, these would make a server take the real call for a repeat.
NOT_FOR_PROBES: Final = OF_THE_BODY | {"idempotency-key", "x-idempotency-key"}


class Evidence(enum.IntEnum):
    NONE = 0
    LOCKED = 1
    """It wants credentials, or is overloaded, which says nothing of the version."""
    OTHER_VERSION = 2
    """It is a JSON-RPC server that does not know this method."""
    PERHAPS = 3
    SPEAKS = 4


class Finding(NamedTuple):
    endpoint: Endpoint
    evidence: Evidence


async def fetch(
    wire: Wire, on_behalf: Request, version: Version, path: str, body: bytes = b""
) -> tuple[Response, bytes]:
    """A small request with the caller's headers, and its whole reply."""
    headers: Headers = without(on_behalf.headers, NOT_FOR_PROBES)
    headers["accept"], headers["accept-encoding"] = JSON, "identity"
    if body:
        headers["content-type"] = JSON
    address_to(headers, version)
    verb = "POST" if body else "GET"
    response = await wire.send(on_behalf.derive(verb, path, on_behalf.query, headers, body))
    try:
        return response, b"" if response.is_stream else await content(response, _LIMIT)
    except (TooLarge, BadEncoding):
        return response, b""
    finally:
        await response.close()


async def probe(wire: Wire, on_behalf: Request, endpoint: Endpoint) -> Finding:
    version = endpoint.version
    if endpoint.binding == JSONRPC:
        asked = jsonrpc.request(words.GET_TASK, version, Raw(b"1"), {"id": MISSING_TASK})
        call = jsontext.encode(asked)
        response, text = await fetch(wire, on_behalf, version, endpoint.path, call)
        moved = urlsplit(response.headers.get("location", "")).path
        if response.status in (307, 308) and moved.rstrip("/") == endpoint.path.rstrip("/"):
            endpoint = endpoint._replace(path=moved)
            response, text = await fetch(wire, on_behalf, version, moved, call)
    else:
        route = route_path(words.GET_TASK, version, {"id": MISSING_TASK})
        response, text = await fetch(wire, on_behalf, version, endpoint.path + route)
    if response.status in (401, 403, 407, 429, 502, 503, 504):
        return Finding(endpoint, Evidence.LOCKED)
    try:
        body = jsontext.decode(text, "$")
    except TranslationError:
        body = None
    if not isinstance(body, dict):
        return Finding(endpoint, Evidence.NONE)
    is_javascript = response.headers.get("x-powered-by") == "Express"
    is_python = body.keys() == {"message"} and not is_javascript
    endpoint = endpoint._replace(
        double_base64="code" not in body and not is_javascript,
        base64_known=is_javascript or is_python,
        hides_history=version == "0.3" and is_javascript,
    )
    if endpoint.binding == JSONRPC:
        return Finding(endpoint, _rpc_evidence(body))
    return Finding(endpoint, _rest_evidence(body, response.status, version))


def _rpc_evidence(body: dict[str, Any]) -> Evidence:
    error = body.get("error")
    if not isinstance(error, dict) or type(error.get("code")) is not int or error["code"] > 0:
        return Evidence.PERHAPS if "result" in body else Evidence.NONE
    if error["code"] == words.TASK_NOT_FOUND.code:
        return Evidence.SPEAKS
    refusals = (words.METHOD_NOT_FOUND, words.BAD_VERSION, words.INVALID_REQUEST)
    refused = any(error["code"] == kind.code for kind in refusals)
    return Evidence.OTHER_VERSION if refused else Evidence.PERHAPS


def _rest_evidence(body: dict[str, Any], status: int, version: Version) -> Evidence:
    fault = Fault.from_http(body, status)
    if status != 404 or not fault.named or fault.kind is not words.TASK_NOT_FOUND:
        return Evidence.NONE
    if body.keys() & {"code", "error", "type"}:
        return Evidence.SPEAKS
    # Python's 0.3 SDK sends only a message, and so do many routers for an unknown path.
    if not names_a_task(fault.message):
        return Evidence.NONE
    return Evidence.SPEAKS if version == "0.3" and "message" in body else Evidence.PERHAPS
