import functools
from importlib import import_module
from typing import Any

from a2a.server.request_handlers.response_helpers import EXCEPTION_MAP
from a2a.utils.errors import (
    A2A_ERROR_MAPPING,
    A2A_ERROR_REASONS,
    JSON_RPC_ERROR_CODE_MAP,
    A2AError,
    InternalError,
)


class WrappedError(A2AError):
    """A base for an agent's own exceptions. Each is sent as the error that it is given."""

    def __init__(self, error: A2AError | None = None) -> None:
        self.error = error or InternalError()
        A2AError.__init__(self, self.error.message, self.error.data)
        classes: tuple[type, type] = type(self), type(self.error)
        self.__class__ = _sent_as(*classes)


@functools.cache
def _sent_as(own: type, standard: type) -> Any:
    """A class that is both of these. The SDK finds an error's code by its exact class."""
    both = type(own.__name__, (own, standard), {"__module__": own.__module__})
    # Clients invert the table as they are imported, and must go on raising the standard class.
    import_module("a2a.client")
    import_module("a2a.compat.v0_3.jsonrpc_transport")
    tables: list[Any] = [
        JSON_RPC_ERROR_CODE_MAP,
        EXCEPTION_MAP,
        A2A_ERROR_MAPPING,
        A2A_ERROR_REASONS,
    ]
    for table in tables:
        if standard in table:
            table[both] = table[standard]
    return both
