import copy
from collections.abc import Iterable, Mapping
from typing import Any


def converted(value: Any, shape: Any) -> Any:
    """A copy of a value, with each function in `shape` applied to what is in the same place.

    `[f]` converts every item, `(None, f)` the second, `{"name": f}` that entry or attribute,
    `{...: f}` every other entry, and `{f: None}` every key.
    """
    if callable(shape):
        return shape(value)
    if shape is None or value is None or isinstance(value, str | int | float):
        return value
    if isinstance(shape, dict):
        return _with_entries_converted(value, shape)
    if not isinstance(value, Iterable):
        return value
    shapes = dict(enumerate(shape))
    items = [
        converted(item, shape[0] if isinstance(shape, list) else shapes.get(position))
        for position, item in enumerate(value)
    ]
    if hasattr(value, "_make"):
        return value._make(items)
    return type(value)(items) if isinstance(value, tuple | set | frozenset) else items


def _with_entries_converted(value: Any, shape: dict[Any, Any]) -> Any:
    if isinstance(value, Mapping):
        on_keys = next(filter(callable, shape), None)
        result = copy.copy(value) if isinstance(value, dict) else {}
        result.clear()
        for key, held in value.items():
            result[converted(key, on_keys)] = converted(held, shape.get(key, shape.get(...)))
        return result
    changes = {name: converted(getattr(value, name), inner) for name, inner in shape.items()}
    if hasattr(value, "_replace"):
        return value._replace(**changes)
    result = copy.copy(value)
    for name, held in changes.items():
        object.__setattr__(result, name, held)
    return result
