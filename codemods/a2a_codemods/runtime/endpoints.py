import json
from collections.abc import Sequence
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route


def _with_body(scope: Any, body: bytes) -> Request:
    async def receive() -> dict[str, Any]:
        return {"type": "http.request", "body": body}

    return Request(scope, receive)


def with_extended_card(
    routes: Sequence[Any], path: str = "/agent/authenticatedExtendedCard"
) -> list[Any]:
    """An agent's JSON-RPC routes, and the path at which 0.3 callers get its extended card."""
    call = {"jsonrpc": "2.0", "id": 1, "method": "agent/getAuthenticatedExtendedCard"}

    async def get_card(request: Request) -> Response:
        headers = [header for header in request.scope["headers"] if header[0] != b"a2a-version"]
        scope = {**request.scope, "headers": headers}
        response = await routes[0].endpoint(_with_body(scope, json.dumps(call).encode()))
        reply = json.loads(response.body)
        if "error" in reply:
            return JSONResponse({"error": reply["error"]["message"]}, 404)
        return JSONResponse(reply["result"])

    return [*routes, Route(path, get_card, methods=["GET"])]


def with_size_limit(routes: Sequence[Any], limit: int | None) -> list[Any]:
    """An agent's JSON-RPC routes, which refuse a body that says it has more bytes than this."""
    (route,) = routes

    async def answer(request: Request) -> Any:
        length = request.headers.get("content-length", "")
        if limit is None or not length.isdigit() or int(length) <= limit:
            return await route.endpoint(request)
        error = {"code": -32600, "message": "Payload too large"}
        try:
            call_id = (await request.json()).get("id")
        except (ValueError, AttributeError):
            call_id = None
        return JSONResponse({"error": error, "id": call_id, "jsonrpc": "2.0"})

    return [Route(route.path, answer, methods=["POST"])]
