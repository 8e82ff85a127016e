"""The bridge around an ASGI agent, in the agent's own process."""

import re
from collections.abc import Iterable
from typing import Any, Final

from a2a_shims.gateway import Gateway
from a2a_shims.listing.index import TaskIndex
from a2a_shims.mounts.app_wire import AppWire, replaying
from a2a_shims.mounts.asgi import (
    App,
    Front,
    Receive,
    Scope,
    Send,
)
from a2a_shims.settings import IN_MEMORY, Settings

_IS_A_SOCKET: Final = re.compile(r"[\d.]+|.*[:/].*")


class DualStackMiddleware:
    """Lets an unmodified 0.3 or 1.x ASGI agent serve callers of both versions.

    The other keywords are the sidecar's settings, such as `phase` and `public_url`.
    """

    def __init__(self, app: App, *, webhook_allow: Iterable[str] = (), **settings: Any) -> None:
        self.app = app
        self._settings = Settings.model_validate({"webhook_allow": webhook_allow, **settings})
        self._front: Front | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        if self._front is None:
            index = self._index_for(scope)
            gateway = Gateway(AppWire(self.app), self._settings, index=index, upstream="", root="")
            self._front = Front(self._settings, gateway.handle)
        if other := await self._front.serve(scope, receive, send):
            await self.app(scope, replaying(other.body, receive), send)

    def _index_for(self, scope: Scope) -> TaskIndex:
        """Agents on one machine share the state folder, and differ in where they listen."""
        address, port = scope.get("server") or ("", None)
        settings = self._settings
        if not (settings.index_url or _IS_A_SOCKET.fullmatch(address)):
            settings = settings.model_copy(update={"index_url": IN_MEMORY})  # A test client.
        return TaskIndex(settings, f"{port or address}{scope.get('root_path', '')}")
