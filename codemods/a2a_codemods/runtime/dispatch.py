from collections.abc import Callable
from functools import singledispatchmethod
from typing import Any

from a2a.types import Part, SecurityScheme


def register_kind(generic: Any, *fields: str) -> Callable[[Any], Any]:
    """Like singledispatch's `register`, for a part or a scheme that has one of these fields."""
    is_method = isinstance(generic, singledispatchmethod)
    dispatcher = generic.dispatcher if is_method else generic
    cls = Part if fields[0] in Part.DESCRIPTOR.fields_by_name else SecurityScheme

    def register(function: Any) -> Any:
        otherwise = dispatcher.dispatch(cls)

        def choose(*args: Any, **kwargs: Any) -> Any:
            is_wanted = any(map(args[1 if is_method else 0].HasField, fields))
            return (function if is_wanted else otherwise)(*args, **kwargs)

        dispatcher.register(cls, choose)
        return function

    return register
