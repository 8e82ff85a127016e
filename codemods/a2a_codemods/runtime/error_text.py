import functools
import re
from collections.abc import Awaitable, Callable
from types import SimpleNamespace
from typing import Any

from a2a.client import A2AClientTimeoutError
from a2a.utils.errors import A2AError, InternalError

from a2a_codemods.runtime.errors import (
    error_code,
    error_message,
    has_http_status,
    http_status,
    is_agent_error,
    is_bad_reply,
    is_client_error,
)


def client_message(error: A2AError) -> str:
    """The `message` of a client's error, which in 0.3 held neither its kind nor its status."""
    label = r"^(HTTP Error \d{3}|JSON (Decode )?Error|Invalid \w+ error): | \(HTTP \d{3}\)(?=:)"
    return re.sub(label, "", error.message, count=1)


def error_text(error: object) -> str:
    """A client's error as 0.3 printed it."""
    if not isinstance(error, A2AError):
        return str(error)
    if is_agent_error(error):
        code, message = error_code(error), error_message(error)
        return f"JSON-RPC Error code={code} data={error.data!r} message={message!r}"
    if isinstance(error, A2AClientTimeoutError):
        return f"Timeout Error: {error.message}"
    if has_http_status(error):
        return f"HTTP Error {http_status(error)}: {client_message(error)}"
    return f"JSON Error: {client_message(error)}" if is_bad_reply(error) else str(error)


def exception_text(error: BaseException) -> str:
    """Any exception's text, which for one that a client raised is as 0.3 printed it."""
    return error_text(error) if is_client_error(error) else str(error)


def v03_failure(error: BaseException) -> Any:
    """Any exception, with the `error` or the `status_code` that 0.3 gave one of the SDK's."""
    if not isinstance(error, A2AError):
        return error
    if is_agent_error(error):
        code, message = error_code(error), error_message(error)
        return SimpleNamespace(error=SimpleNamespace(code=code, message=message, data=error.data))
    return SimpleNamespace(status_code=http_status(error)) if has_http_status(error) else error


def calls_other_agents(run: Callable[..., Awaitable[None]]) -> Callable[..., Any]:
    """Makes another agent's error an internal one. The SDK would send it on as this agent's own."""

    @functools.wraps(run)
    async def guarded(*args: Any, **options: Any) -> None:
        try:
            await run(*args, **options)
        except A2AError as error:
            if is_agent_error(error) and is_client_error(error):
                raise InternalError(error_text(error)) from error
            raise

    return guarded
