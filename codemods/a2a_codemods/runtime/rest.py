import json
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any

from a2a.utils.errors import A2A_REASON_TO_ERROR, InternalError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from a2a_codemods.runtime.endpoints import _with_body
from a2a_codemods.runtime.errors import rest_status
from a2a_codemods.runtime.wire import v03_wording

_Endpoint = Callable[[Request], Awaitable[Response]]


def with_v03_manners(routes: Iterable[Any]) -> list[Any]:
    """REST routes whose /v1 ones answer as 0.3 did, where the SDK's adapter does not.

    A send that does not ask to wait returns at once, and errors keep their status and shape.
    """
    return [
        Route(route.path, _as_in_v03(route.endpoint), methods=route.methods)
        if isinstance(route, Route) and "v0_3" in _module_of(route.endpoint)
        else route
        for route in routes
    ]


def _module_of(endpoint: Any) -> str:
    return str(getattr(endpoint, "func", endpoint).__module__)


def _as_in_v03(endpoint: _Endpoint) -> _Endpoint:
    async def answer(request: Request) -> Response:
        if request.url.path.endswith("message:send"):
            request = await _with_configuration(request)
        response = await endpoint(request)
        if response.status_code < 400:
            return response
        error = json.loads(bytes(response.body))["error"]
        reason = next((detail.get("reason") for detail in error.get("details", ())), "")
        status = rest_status(A2A_REASON_TO_ERROR.get(reason, InternalError)(error["message"]))
        return JSONResponse({"message": v03_wording(error["message"])}, status)

    return answer


async def _with_configuration(request: Request) -> Request:
    """The request, with an empty configuration if it had none. That does not ask to wait."""
    body = await request.body()
    with suppress(ValueError, TypeError):
        body = json.dumps({"configuration": {}, **json.loads(body)}).encode()
    return _with_body(request.scope, body)
