"""The bridge around an ASGI agent, in the agent's own process."""

from collections.abc import Iterable
from typing import Any

from a2a_shims.gateway import Gateway
from a2a_shims.mounts.app_wire import AppWire, replaying
from a2a_shims.mounts.asgi import (
    App,
    Front,
    Receive,
    Scope,
    Send,
)
from a2a_shims.settings import Settings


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
            # Agents on one machine share the state folder, and differ in their ports.
            name = f"{(scope.get('server') or ('', ''))[1]}{scope.get('root_path', '')}"
            gateway = Gateway(AppWire(self.app), self._settings, name=name, upstream="", root="")
            self._front = Front(self._settings, gateway.handle)
        if other := await self._front.serve(scope, receive, send):
            await self.app(scope, replaying(other.body, receive), send)
