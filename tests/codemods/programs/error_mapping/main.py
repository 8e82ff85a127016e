"""Map a service's own failures to protocol errors."""

from a2a import types
from a2a.utils.errors import ServerError as ProtocolFailure

SHELF = {"tea": 2, "rice": 0}


def to_protocol(error: Exception) -> ProtocolFailure:
    if isinstance(error, KeyError):
        problem = types.TaskNotFoundError(message=f"no {error.args[0]} here")
    elif isinstance(error, TypeError):
        problem = types.ContentTypeNotSupportedError()
    else:
        problem = types.InternalError(message=str(error), data={"retry": True})
    return ProtocolFailure(error=problem)


def portions(item, people):
    try:
        return people // SHELF[item]
    except Exception as error:
        raise to_protocol(error) from error


for order in [("tea", 6), ("jam", 1), ("tea", "six"), ("rice", 3)]:
    try:
        print(order, portions(*order))
    except ProtocolFailure as failure:
        detail = failure.error
        if isinstance(detail, types.InternalError):
            print(order, "internal, retry:", detail.data["retry"])
        else:
            print(order, type(detail).__name__, detail.code, detail.message)
