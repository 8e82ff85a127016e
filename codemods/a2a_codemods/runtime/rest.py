import json
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any

from a2a.utils.errors import A2A_REASON_TO_ERROR, JSON_RPC_ERROR_CODE_MAP, InternalError
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Match, Mount, Route

from a2a_codemods.runtime.endpoints import _with_body
from a2a_codemods.runtime.errors import _v03_http_status
from a2a_codemods.runtime.wire import v03_code, v03_wording

_Endpoint = Callable[[Request], Awaitable[Response]]


class _VersionedRoute(Route):
    """Takes only requests that name their A2A version, so it hides no route of the app's own."""

    def matches(self, scope: Any) -> tuple[Match, Any]:
        is_a2a = any(name == b"a2a-version" for name, _ in scope.get("headers", ()))
        return super().matches(scope) if is_a2a else (Match.NONE, {})


def without_tenants(routes: Iterable[Any]) -> list[Any]:
    """REST routes that hide none added after them, as `/{tenant}` and 1.0's `/tasks` would."""
    return [
        _VersionedRoute(route.path, route.endpoint, methods=route.methods)
        if "/tasks" in route.path and not _is_v03(route)
        else route
        for route in routes
        if not isinstance(route, Mount)
    ]


def _is_v03(route: Route) -> bool:
    return "v0_3" in getattr(route.endpoint, "func", route.endpoint).__module__


def with_v03_manners(routes: Iterable[Any]) -> list[Any]:
    """REST routes whose /v1 ones answer as 0.3 did, where the SDK's adapter does not.

    A send that does not ask to wait returns at once, and errors keep their status and shape.
    """
    return [
        Route(route.path, _as_in_v03(route.endpoint), methods=route.methods)
        if _is_v03(route)
        else route
        for route in without_tenants(routes)
    ]


def _as_in_v03(endpoint: _Endpoint) -> _Endpoint:
    async def answer(request: Request) -> Response:
        if request.url.path.endswith("message:send"):
            request = await _with_configuration(request)
        response = await endpoint(request)
        if response.status_code < 400:
            return response
        error = json.loads(bytes(response.body))["error"]
        reason = next((detail.get("reason") for detail in error.get("details", ())), "")
        code = JSON_RPC_ERROR_CODE_MAP.get(A2A_REASON_TO_ERROR.get(reason, InternalError))
        status = _v03_http_status(v03_code({**error, "code": code})) or 503
        return JSONResponse({"message": v03_wording(error["message"])}, status)

    return answer


async def _with_configuration(request: Request) -> Request:
    """The request, with an empty configuration if it had none. That does not ask to wait."""
    body = await request.body()
    with suppress(ValueError, TypeError):
        body = json.dumps({"configuration": {}, **json.loads(body)}).encode()
    return _with_body(request.scope, body)
