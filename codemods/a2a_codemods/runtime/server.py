import inspect
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, TypeVar

from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.types import AgentCard
from a2a.utils.constants import AGENT_CARD_WELL_KNOWN_PATH
from fastapi import FastAPI
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.routing import Route

from a2a_codemods.runtime.endpoints import with_extended_card

# Remove "0.3" once no caller speaks it.
SERVED_VERSIONS = ["1.0", "0.3"]

_App = TypeVar("_App")


def as_async(function: Callable[..., Any] | None) -> Callable[..., Awaitable[Any]] | None:
    """A callback that can be awaited, whether or not the given one can."""
    if function is None:
        return None

    async def call(*args: Any) -> Any:
        result = function(*args)
        return await result if inspect.isawaitable(result) else result

    return call


def with_routes(app: _App, routes: Iterable[Any]) -> _App:
    """Add routes to an app. FastAPI takes them as its own, so its dependencies guard them."""
    router: Any = app
    for route in routes:
        if hasattr(router, "add_api_route") and hasattr(route, "endpoint"):
            router.add_api_route(route.path, route.endpoint, methods=sorted(route.methods))
        else:
            router.routes.append(route)
    return app


class A2AStarletteApplication:
    """An agent's card and JSON-RPC routes, for code that extends or passes around their builder."""

    def __init__(
        self,
        agent_card: AgentCard,
        http_handler: Any,
        *,
        context_builder: Any = None,
        card_modifier: Callable[[AgentCard], Any] | None = None,
    ) -> None:
        self.agent_card = agent_card
        self.http_handler = http_handler
        self.context_builder = context_builder
        self.card_modifier = card_modifier

    async def _handle_requests(self, request: Request) -> Any:
        (route,) = create_jsonrpc_routes(
            self.http_handler, "/", self.context_builder, "0.3" in SERVED_VERSIONS
        )
        return await route.endpoint(request)

    async def _handle_get_agent_card(self, request: Request) -> Any:
        (route,) = create_agent_card_routes(self.agent_card, as_async(self.card_modifier))
        return await route.endpoint(request)

    def routes(
        self, agent_card_url: str = AGENT_CARD_WELL_KNOWN_PATH, rpc_url: str = "/"
    ) -> list[Any]:
        card_paths = [agent_card_url]
        if agent_card_url == AGENT_CARD_WELL_KNOWN_PATH and "0.3" in SERVED_VERSIONS:
            card_paths.append("/.well-known/agent.json")
        cards = [Route(path, self._handle_get_agent_card, methods=["GET"]) for path in card_paths]
        routes = [Route(rpc_url, self._handle_requests, methods=["POST"]), *cards]
        has_more = self.agent_card.capabilities.extended_agent_card and "0.3" in SERVED_VERSIONS
        return with_extended_card(routes) if has_more else routes

    def add_routes_to_app(
        self, app: Starlette, agent_card_url: str = AGENT_CARD_WELL_KNOWN_PATH, rpc_url: str = "/"
    ) -> None:
        with_routes(app, self.routes(agent_card_url=agent_card_url, rpc_url=rpc_url))

    def build(
        self, agent_card_url: str = AGENT_CARD_WELL_KNOWN_PATH, rpc_url: str = "/", **options: Any
    ) -> Any:
        app = self._new_app(**options)
        self.add_routes_to_app(app, agent_card_url=agent_card_url, rpc_url=rpc_url)
        return app

    def _new_app(self, **options: Any) -> Starlette:
        return Starlette(**options)


class A2AFastAPIApplication(A2AStarletteApplication):
    """The same, built on FastAPI."""

    def _new_app(self, **options: Any) -> Starlette:
        return FastAPI(**options)


class RESTAdapter:
    """An agent's REST endpoints, for code that adds them to an app one by one."""

    def __init__(
        self, agent_card: AgentCard, http_handler: Any, *, context_builder: Any = None
    ) -> None:
        self.agent_card = agent_card
        self._routes = create_rest_routes(http_handler, context_builder, "0.3" in SERVED_VERSIONS)

    def routes(self) -> dict[tuple[str, str], Any]:
        plain_routes = (route for route in self._routes if isinstance(route, Route))
        return {
            (route.path, method): route.endpoint
            for route in plain_routes
            for method in (route.methods or set()) - {"HEAD"}
        }
