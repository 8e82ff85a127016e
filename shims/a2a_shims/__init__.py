"""Translates live A2A traffic between 0.3 and 1.0, in process or as a sidecar."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from a2a_shims.mounts.middleware import DualStackMiddleware
    from a2a_shims.mounts.transport import TranslatingTransport

__all__ = ["DualStackMiddleware", "TranslatingTransport"]

_MODULES = {"DualStackMiddleware": "middleware", "TranslatingTransport": "transport"}


def __getattr__(name: str) -> Any:
    """Each is loaded on first use, so that the command starts quickly."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"a2a_shims.mounts.{_MODULES[name]}"), name)
