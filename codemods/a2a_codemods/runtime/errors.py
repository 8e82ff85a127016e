import re
import sys
from collections.abc import Callable
from traceback import walk_tb
from typing import Any

from a2a.client import A2AClientError
from a2a.utils.errors import JSON_RPC_ERROR_CODE_MAP, A2AError

from a2a_codemods.runtime.wire import v03_code, v03_wording

# What an agent can answer with, as opposed to a failure to reach it.
AGENT_ERRORS = tuple(JSON_RPC_ERROR_CODE_MAP)

# The SDK has no class for a code outside the specification; it reports one in these words.
_OTHER_CODE = re.compile(r"^JSON-RPC Error (-?\d+): ")


def agent_error(code: int, message: str, data: Any = None) -> A2AError:
    """The error that has this JSON-RPC code."""
    for error_class, known in JSON_RPC_ERROR_CODE_MAP.items():
        if code == known:
            return error_class(message, data)
    return A2AClientError(f"JSON-RPC Error {code}: {message}", data)


def sent_code(error: A2AError) -> int | None:
    """The JSON-RPC code of an agent's error, or None if the agent was not reached."""
    other = _OTHER_CODE.match(error.message)
    return JSON_RPC_ERROR_CODE_MAP.get(type(error), int(other[1]) if other else None)


def sent_message(error: A2AError) -> str:
    """The message of an agent's error."""
    return _OTHER_CODE.sub("", error.message, count=1)


def error_code(error: A2AError) -> Any:
    """The JSON-RPC code that 0.3 gave an agent's error, or None if the agent was not reached."""
    return v03_code({"code": sent_code(error), "message": error.message})


def error_message(error: A2AError) -> Any:
    """The message of an agent's error, as 0.3 gave it."""
    return v03_wording(sent_message(error))


def is_agent_error(error: object) -> bool:
    """Whether an agent answered with this error, be its code in the specification or not."""
    return isinstance(error, A2AError) and sent_code(error) is not None


def is_client_error(error: object) -> bool:
    """Whether one of the SDK's clients raised this, as opposed to an agent's own code."""
    if not isinstance(error, A2AError) or isinstance(error, A2AClientError):
        return isinstance(error, A2AClientError)
    modules = [frame.f_globals.get("__name__", "") for frame, _ in walk_tb(error.__traceback__)]
    return any(re.match(r"a2a\.(client\.|compat\..*_transport)", name) for name in modules[-1:])


def is_server_error(error: object) -> bool:
    """Whether an agent's own code raised this, as opposed to its call of another agent."""
    return isinstance(error, A2AError) and not is_client_error(error)


def http_status(error: A2AError) -> int:
    """The HTTP status behind a client error, or 503 if there was no response."""
    status = re.search(r"HTTP (?:Error:? )?(\d{3})", error.message)
    return int(status[1]) if status else 503


def rest_status(error: A2AError) -> int:
    """The HTTP status of a REST call's error. 1.0 answers most with 400, so this goes by class."""
    return _v03_http_status(error_code(error)) or http_status(error)


def _v03_http_status(code: int | None) -> int | None:
    """The HTTP status with which 0.3 sent the error that has this JSON-RPC code."""
    statuses = {-32700: 400, -32600: 400, -32601: 404, -32602: 422, -32603: 500, -32001: 404}
    statuses |= {-32002: 409, -32003: 501, -32004: 501, -32005: 415, -32006: 502, -32007: 404}
    return statuses.get(code or 0)


def has_http_status(error: object) -> bool:
    """Whether a request failed in HTTP or on the network, other than by timing out."""
    if not isinstance(error, A2AClientError) or _OTHER_CODE.match(error.message):
        return False
    return bool(re.search(r"HTTP (?:Error:? )?\d{3}|Network communication error", error.message))


def has_rest_status(error: object) -> bool:
    """The same of a REST call, where the agent's own errors are HTTP errors too."""
    return has_http_status(error) or is_agent_error(error)


def is_bad_reply(error: object) -> bool:
    """Whether a reply arrived, but was not the JSON that it should be."""
    words = r"JSON (Decode )?Error|Failed to (parse|validate)|Invalid (JSON|response)"
    return isinstance(error, A2AClientError) and bool(re.match(words, error.message))


def error_that(test: Callable[[object], bool]) -> tuple[type[A2AError], ...]:
    """For an `except` clause: it catches the error being raised only if that passes the test."""
    return (A2AError,) if test(sys.exc_info()[1]) else ()


def client_error_name(error: Exception) -> str:
    """The name of the class that a 0.3 client raised for this."""
    if is_agent_error(error):
        return "A2AClientJSONRPCError"
    if has_http_status(error):
        return "A2AClientHTTPError"
    return "A2AClientJSONError" if is_bad_reply(error) else type(error).__name__
