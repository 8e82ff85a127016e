"""Describe the installed a2a-sdk as JSON, so that the codemods need neither SDK at run time.

Run it once with each SDK's interpreter:

    python tools/sdk_facts.py > codemods/a2a_codemods/sdk/old.json   # a2a-sdk 0.3
    python tools/sdk_facts.py > codemods/a2a_codemods/sdk/new.json   # a2a-sdk 1.x
"""

import enum
import importlib
import importlib.metadata
import inspect
import json
import pkgutil
import re
import typing

import a2a
from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper
from google.protobuf.message import Message
from pydantic import BaseModel

# These need packages beyond the SDK's usual extras, or cannot be imported on their own.
NOT_IMPORTED = re.compile(
    r"a2a\.(migrations|contrib|a2a_db_cli|plugins\.otel|compat\.v0_3\.\w+_adapter)"
)
# These reuse the names of the public classes, so only their importable names are recorded.
NOT_DESCRIBED = re.compile(
    r"a2a\.(compat|grpc|server\.(jsonrpc_)?models|utils\.proto_utils|.*\.active_task\.)"
    r"|a2a\..*\.grpc_handler\.(Default)?CallContextBuilder"
)


def spell(annotation):
    """An annotation as source text, with every name unqualified."""
    if annotation is inspect.Parameter.empty:
        return "Any"
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    text = re.sub(r"ForwardRef\('(.*?)'\)", r"\1", text).replace("NoneType", "None")
    text = re.sub(r"<[^<>]* at 0x\w+>|~\w+", "Any", text)
    return re.sub(r"(?:\w+\.)+(?=\w)", "", text)


def describe_function(function):
    """Each parameter is given as its type and whether it is required."""
    signature = inspect.signature(function)
    parameters = {
        name: [spell(parameter.annotation), parameter.default is parameter.empty]
        for name, parameter in signature.parameters.items()
        if name not in ("self", "cls")
        and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }
    return {"parameters": parameters, "returns": spell(signature.return_annotation)}


def describe_model(model):
    fields = {}
    for name, field in model.model_fields.items():
        fields[name] = {"type": spell(field.annotation), "required": field.is_required()}
        if field.alias and field.alias != name:
            fields[name]["alias"] = field.alias
        if isinstance(field.default, str | int):
            fields[name]["default"] = field.default
    return {"kind": "model", "fields": fields}


def describe_message(message):
    fields = {
        field.name: {
            "type": field.message_type.name if field.message_type else "scalar",
            "presence": field.has_presence,
        }
        for field in message.DESCRIPTOR.fields
    }
    return {"kind": "model", "fields": fields}


def describe_class(cls):
    if issubclass(cls, enum.Enum):
        return {"kind": "enum", "members": {member.name: member.value for member in cls}}
    if issubclass(cls, Message):
        return describe_message(cls)
    if issubclass(cls, BaseModel):
        described = describe_model(cls)
        return described if cls.__module__ == "a2a.types" else {**described, "kind": "class"}
    fields, methods = {}, {}
    for name, member in inspect.getmembers(cls):
        if name.startswith("_") and name != "__init__":
            continue
        if isinstance(member, property):
            fields[name] = {"type": describe_function(member.fget)["returns"]}
        elif inspect.isfunction(member) or inspect.ismethod(member):
            methods[name] = describe_function(member)
        elif isinstance(member, str):
            fields[name] = {"type": "str", "default": member}
    for name, (annotation, _) in methods.get("__init__", {}).get("parameters", {}).items():
        fields.setdefault(name, {"type": annotation})
    bases = [base.__name__ for base in cls.__mro__[1:] if base.__module__.startswith("a2a")]
    return {"kind": "class", "bases": bases, "fields": fields, "methods": methods}


def describe(name, value):
    """What a module member is, or None if it is not the SDK's own."""
    if inspect.isclass(value) and value.__module__ == "a2a.server.models":
        return {"kind": "class"}  # SQLAlchemy mixins warn when they are inspected.
    if isinstance(value, EnumTypeWrapper):
        return {"kind": "enum", "members": dict(value.items())}
    if typing.get_origin(value):
        return {"kind": "alias", "type": spell(value)}
    if name.isupper() and name != "TYPE_CHECKING":
        return {"kind": "constant", **({"value": value} if isinstance(value, str) else {})}
    if not str(getattr(value, "__module__", "")).startswith("a2a"):
        return None
    if inspect.isclass(value):
        return describe_class(value)
    if inspect.isfunction(value):
        return {"kind": "function", "methods": {"__call__": describe_function(value)}}
    return None


def main():
    modules, symbols = {"a2a": []}, {}
    for found in pkgutil.walk_packages(a2a.__path__, "a2a."):
        if NOT_IMPORTED.match(found.name):
            continue
        module = importlib.import_module(found.name)
        modules[found.name] = []
        for name, value in sorted(vars(module).items()):
            if name.isidentifier() and name[0] != "_" and (symbol := describe(name, value)):
                modules[found.name].append(name)
                home = f"{getattr(value, '__module__', '')}.{name}"
                if not NOT_DESCRIBED.match(found.name) and not NOT_DESCRIBED.match(home):
                    symbols[name] = symbol

    def table(rows):
        lines = (f"{json.dumps(key)}: {json.dumps(rows[key])}" for key in sorted(rows))
        return "{\n" + ",\n".join(lines) + "\n}"

    version = importlib.metadata.version("a2a-sdk")
    print(f'{{"version": "{version}",\n"modules": {table(modules)},\n"symbols": {table(symbols)}}}')


if __name__ == "__main__":
    main()
