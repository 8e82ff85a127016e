from collections.abc import Callable
from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.struct_pb2 import ListValue, Struct, Value

from a2a_codemods.runtime.wire import whole_numbers


def plain(value: Any) -> Any:
    """A copy of metadata or data as ordinary dicts and lists."""
    if isinstance(value, Struct | ListValue | Value):
        value = MessageToDict(value)
    return whole_numbers(value)


def editable(struct: Struct, original: dict[str, Any] | None = None) -> Any:
    """Like `plain`, but every change to the result is also made to the struct.

    The dict that the struct was made from, if given, is kept up to date as well.
    """
    saved = plain(struct)

    def save() -> None:
        nonlocal saved
        for key in saved.keys() - root.keys():
            del struct[key]
        struct.update({k: v for k, v in root.items() if k not in saved or saved[k] != v})
        saved = plain(root)
        if original is not None:
            original.clear()
            original.update(root)

    root = _watched(dict(original or saved), save)
    return root


_MUTATORS = (
    *("__setitem__", "__delitem__", "__iadd__", "__ior__", "update", "setdefault", "popitem"),
    *("append", "extend", "insert", "remove", "pop", "clear", "sort", "reverse"),
)


def _watched(value: Any, changed: Callable[[], None]) -> Any:
    """A copy of a dict or list that calls `changed` after each change, at any depth."""
    kind = type(value)
    if kind not in (dict, list):
        return value

    def watch_items(container: Any) -> None:
        for key in container if kind is dict else range(len(container)):
            kind.__setitem__(container, key, _watched(container[key], changed))

    def reporting(name: str) -> Callable[..., Any]:
        def method(container: Any, *args: Any, **kwargs: Any) -> Any:
            result = getattr(kind, name)(container, *args, **kwargs)
            watch_items(container)
            changed()
            return container[args[0]] if name == "setdefault" else result

        return method

    methods = {name: reporting(name) for name in _MUTATORS if hasattr(kind, name)}
    # A pickle or a copy is an ordinary dict or list.
    methods["__reduce_ex__"] = lambda container, _: (kind, (kind(container),))
    watched = type(kind.__name__, (kind,), methods)(value)
    watch_items(watched)
    return watched
