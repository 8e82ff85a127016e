"""Each version's full schema, as pydantic models. Only `validate` uses them."""

import functools
from typing import Any

from pydantic import TypeAdapter, ValidationError

from a2a_translator.report import TranslationError, child
from a2a_translator.schemas import common, v03, v1
from a2a_translator.shapes import Shape
from a2a_translator.vocabulary import METHODS, Version


def check(value: Any, version: Version, shape: Shape, *, enveloped: bool) -> None:
    schema = v1 if version == "1.0" else v03
    if enveloped:
        _check(common.Envelope, value, "$")
        if shape.role == "params" and METHODS[value["method"]][1] != version:
            raise TranslationError("$.method", f"not a {version} method")
        if shape.role != "params" and value.keys() - {"jsonrpc", "id"} != {shape.role}:
            raise TranslationError("$", "a response has either a `result` or an `error`")
        if shape.role != "params" and "id" not in value:
            raise TranslationError("$.id", "a response needs an `id`, if only null")
    path = f"$.{shape.role}" if enveloped else "$"
    value = value.get(shape.role) if enveloped else value
    if shape.role == "error":
        _check(schema.RpcError if enveloped else schema.HttpError, value, path)
    elif shape.role == "node":
        inline = version == "0.3" and shape.cls.__name__ == "PushConfig" and "url" in value
        _check(v03.InlinePushConfig if inline else getattr(schema, shape.cls.__name__), value, path)
    elif shape.operation in schema.CALLS:
        params, result = schema.CALLS[shape.operation]
        _check(params if shape.role == "params" else result, value, path)
    else:
        raise TranslationError(path, f"{version} has no {shape.operation.name}")


@functools.cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation)


def _check(annotation: Any, value: object, path: str) -> None:
    try:
        _adapter(annotation).validate_python(value)
    except ValidationError as invalid:
        problems = [(_path(value, path, e["loc"]), e["msg"]) for e in invalid.errors()[:10]]
        (where, cause), *others = problems
        more = "".join(f"; {where}: {cause}" for where, cause in others)
        raise TranslationError(where, cause + more) from None


def _path(value: Any, path: str, location: tuple[int | str, ...]) -> str:
    """pydantic's location, without the steps that only name a member of a union."""
    tagged = None
    for step in location:
        if isinstance(step, int):
            value, path = value[step], f"{path}[{step}]"
        elif not isinstance(value, dict):
            break
        elif value is not tagged and step in (value.get("kind"), value.get("type")):
            tagged = value
        else:
            value, path = value.get(step), child(path, step)
    return path
