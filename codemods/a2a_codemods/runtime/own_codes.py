from importlib import import_module
from typing import Any

from a2a.server.jsonrpc_models import JSONRPCError
from a2a.server.request_handlers.response_helpers import EXCEPTION_MAP
from a2a.utils.errors import JSON_RPC_ERROR_CODE_MAP, A2AError

from a2a_codemods.runtime.errors import agent_error


def coded_error(code: int, message: str, data: Any = None) -> A2AError:
    """An error that a server sends with this code, even one outside the specification."""
    if code not in JSON_RPC_ERROR_CODE_MAP.values():
        # The SDK sends -32603 for any class that is not in these tables.
        error_class = type("JSONRPCError", (A2AError,), {})
        JSON_RPC_ERROR_CODE_MAP[error_class] = code
        EXCEPTION_MAP[error_class] = JSONRPCError
        # The 0.3 adapter has a table too, and can be imported only after the routes.
        import_module("a2a.server.routes")
        adapter = vars(import_module("a2a.compat.v0_3.jsonrpc_adapter"))
        adapter["_V03_ERROR_CODES"] = {*adapter.get("_V03_ERROR_CODES", ()), code}
    return agent_error(code, message, data)
