import inspect
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, TypeVar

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
