"""Finds what still runs, but wrongly, in code that was moved to 1.x by hand. It changes nothing."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from pathlib import Path
from typing import Any

import libcst as cst
from libcst.metadata import PositionProvider

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.fields import field_access, unwrapped
from a2a_codemods.analysis.generation import modules_on_0_3
from a2a_codemods.analysis.program import analyse
from a2a_codemods.analysis.syntax import (
    alternatives,
    argument,
    entries_of,
    find,
    is_name,
    items_of,
    key_of,
    method_name,
    name_arguments,
    path_of,
    receiver,
    text_of,
)
from a2a_codemods.analysis.uses import (
    MUTATORS,
    Use,
    compared_with,
    handlers_around,
    is_shown,
    is_written,
    use_of,
)
from a2a_codemods.findings import Finding, Outcome
from a2a_codemods.idioms.enums import int_enum
from a2a_codemods.migration import Migrated, Modules
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import NEW, OLD

_JSON_FORMAT = "google.protobuf.json_format"
_EDITS = {*MUTATORS, "CopyFrom", "MergeFrom", "ClearField"}

Check = Callable[[Facts, Any], str | None]
CHECKS: list[tuple[type[cst.CSTNode], str, Check]] = []


def _check(node_type: type[cst.CSTNode], rule: str) -> Callable[[Check], Check]:
    def register(check: Check) -> Check:
        CHECKS.append((node_type, rule, check))
        return check

    return register


def audit(
    modules: Modules, seeds: Iterable[Path], targets: Container[Path]
) -> dict[Path, Migrated]:
    facts = analyse(modules, seeds)
    on_0_3 = modules_on_0_3(facts, modules.texts, unless_shown=False)
    results = {}
    for path, module in facts.modules.items():
        if path not in targets:
            continue
        hazards = [
            (node, rule, message)
            for node_type, rule, check in CHECKS
            for node in module.nodes(node_type)
            if path not in on_0_3 and (message := check(facts, node))
        ]
        findings = [
            Finding(1, "imports", Outcome.MANUAL, "still written for 0.3; migrate it first")
        ] * (path in on_0_3)
        if hazards:
            positions = cst.MetadataWrapper(module.tree, unsafe_skip_copy=True).resolve(
                PositionProvider
            )
            findings = [
                Finding(positions[node].start.line, rule, Outcome.MANUAL, message)
                for node, rule, message in hazards
            ]
        results[path] = Migrated(modules.texts[path], tuple(sorted(set(findings))))
    return results


@_check(cst.Attribute, "presence")
def _presence(facts: Facts, node: cst.Attribute) -> str | None:
    access = field_access(facts, node)
    if not access or not access.on_message or not access.old.optional:
        return None
    use = use_of(facts, node)
    if use is Use.NONE_TESTED:
        return f"`{access.name}` is never None; use HasField, or test whether it is empty"
    if use in (Use.TESTED, Use.DEFAULTED) and access.is_submessage and not access.is_struct:
        return f'`{access.name}` is true even when it is not set; use HasField("{access.name}")'
    return None


@_check(cst.Attribute, "enum-text")
@_check(cst.Name, "enum-text")
def _enum_as_text(facts: Facts, node: cst.BaseExpression) -> str | None:
    if not (enum := int_enum(facts.type_of(node))):
        return None
    other = compared_with(facts, node)
    if other and any(text_of(item) for item in items_of(other) or [other]):
        return f"a {enum} is a number and equals no string; compare it with a member"
    return f"a {enum} prints as a number; use {enum}.Name" if is_shown(facts, node) else None


@_check(cst.Attribute, "structs")
def _struct_as_dict(facts: Facts, node: cst.Attribute) -> str | None:
    access = field_access(facts, node)
    if not access or not access.is_struct or not access.on_message:
        return None
    called = facts.index.method_call_on(node)
    if facts.calls(facts.index.call_taking(node), "isinstance", "dict") or (
        called and called[0] == "get"
    ):
        return f"`{access.name}` is not a dict, nor is anything in it; use MessageToDict"
    if isinstance(facts.index.parent(node), cst.Subscript) and "KeyError" in handlers_around(
        facts, node
    ):
        return "a missing key raises ValueError, not KeyError"
    return None


@_check(cst.Attribute, "structs")
def _data_truth(facts: Facts, node: cst.Attribute) -> str | None:
    access = field_access(facts, node)
    is_data = access and access.is_of(changes.PARTS, "data")
    if is_data and use_of(facts, node) in (Use.TESTED, Use.DEFAULTED):
        return '`data` is true even when it is empty or not set; use HasField("data")'
    return None


@_check(cst.Subscript, "structs")
def _struct_item(facts: Facts, node: cst.Subscript) -> str | None:
    path = list(_subscripted(node))
    if is_written(facts, node) and len(path) > 1 and _helper(facts, path[-1]) == "get_data_parts":
        return "`get_data_parts` gives copies; change `part.data.struct_value`"
    access = field_access(facts, path[-1])
    if access and access.is_struct and facts.calls(facts.index.call_taking(node), "range"):
        return f"every number in `{access.name}` is a float; use int()"
    return None


def _subscripted(node: cst.BaseExpression) -> Iterator[cst.BaseExpression]:
    """For `a[0][1]`: `a[0]`, then `a`."""
    while isinstance(node, cst.Subscript):
        yield (node := node.value)


def _helper(facts: Facts, node: cst.CSTNode) -> str:
    """The name of the SDK function that this calls."""
    if not isinstance(node, cst.Call):
        return ""
    return facts.symbol(node.func) or facts.external(node.func).removeprefix("a2a.helpers.")


@_check(cst.Call, "lists")
def _repeated_as_list(facts: Facts, node: cst.Call) -> str | None:
    classes = argument(node, 1) if facts.calls(node, "isinstance") else None
    subject = argument(node, 0)
    access = field_access(facts, subject)
    if not classes or not access or not access.on_message or not access.is_container:
        return None
    if {facts.external(cls) for cls in alternatives(classes)} <= {"list", "tuple", "dict"}:
        return f"`{access.name}` is a protobuf container, so this is always false"
    return None


@_check(cst.Attribute, "timestamps")
def _timestamp_as_text(facts: Facts, node: cst.Attribute) -> str | None:
    access = field_access(facts, node)
    if access and access.is_of("TaskStatus", "timestamp") and is_shown(facts, node):
        return "a timestamp prints as `seconds: ...`; use ToJsonString()"
    return None


@_check(cst.Call, "serialization")
def _lenient_parse(facts: Facts, node: cst.Call) -> str | None:
    is_parse = facts.calls(node, f"{_JSON_FORMAT}.ParseDict", f"{_JSON_FORMAT}.Parse")
    is_lenient = is_name(argument(node, 2, "ignore_unknown_fields"), "True")
    if is_parse and is_lenient and facts.classes(argument(node, 1, "message")):
        return "0.3 JSON passes here but loses its states, roles and files; convert it first"
    return None


@_check(cst.Subscript, "serialization")
def _dumped_enum(facts: Facts, node: cst.Subscript) -> str | None:
    enum = {"state": "TaskState", "role": "Role"}.get(text_of(key_of(node)) or "")
    other = compared_with(facts, node)
    if not enum or not other:
        return None
    *_, source = _subscripted(node)
    dumps = (
        call
        for call in _values_of(facts, source)
        if isinstance(call, cst.Call) and facts.calls(call, f"{_JSON_FORMAT}.MessageToDict")
    )
    is_old = any(text_of(item) in OLD[enum].members.values() for item in items_of(other) or [other])
    models = (facts.classes(argument(dump, 0)) for dump in dumps)
    if is_old and any(models):
        return f"MessageToDict gives a {enum}'s 1.0 name, which never equals this text"
    return None


def _values_of(facts: Facts, node: cst.BaseExpression) -> list[cst.BaseExpression]:
    """The expression itself or, for a variable, all that its function assigns to it."""
    if not isinstance(node, cst.Name):
        return [node]
    assignments = facts.index.find(facts.index.scope(node), cst.Assign)
    return [each.value for each in assignments if is_name(each.targets[0].target, node.value)]


@_check(cst.Call, "copies")
def _edit_after_append(facts: Facts, node: cst.Call) -> str | None:
    index, item = facts.index, argument(node, 0)
    if method_name(node) != "append" or not isinstance(item, cst.Name) or not facts.classes(item):
        return None
    access = field_access(facts, receiver(node))
    if not access or not access.on_message:
        return None
    for name in index.find(index.parent(index.statement(node)), cst.Name):
        if name.value != item.value or index.order(name) <= index.order(item):
            continue
        if index.field(name) in ("attr", "keyword"):
            continue
        if is_written(facts, name) or _is_stored(facts, name):
            return None
        path = index.climb(name, cst.Attribute, cst.Subscript)
        is_edit = index.field(path) == "func" and getattr(path, "attr", name).value in _EDITS
        if is_edit or is_written(facts, path):
            return f"`append` takes a copy, so the later change to `{item.value}` is not in it"
    return None


def _is_stored(facts: Facts, node: cst.Name) -> bool:
    """Whether a message is copied into another again, which carries its changes over."""
    call = facts.index.call_taking(node)
    return call is not None and method_name(call) in _EDITS


@_check(cst.Call, "probes")
def _attribute_probe(facts: Facts, node: cst.Call) -> str | None:
    name = text_of(argument(node, 1)) if facts.calls(node, "hasattr", "getattr") else None
    classes = unwrapped(facts.classes(argument(node, 0))) if name else set()
    if not name or not any(map(changes.is_message, classes)):
        return None
    if classes <= changes.PARTS and name in ("text", "data", "url", "raw"):
        return f'every part has `{name}`; use HasField("{name}")'
    is_gone = not any(changes.new_field(cls, name) for cls in classes)
    was_there = OLD.having(name, classes) or name in changes.MODEL_METHODS
    return (
        f"no 1.x message has `{name}`, so this always takes the fallback"
        if is_gone and was_there
        else None
    )


@_check(cst.Call, "client-calls")
def _event_class(facts: Facts, node: cst.Call) -> str | None:
    subject, classes = argument(node, 0), argument(node, 1)
    if not facts.calls(node, "isinstance") or not isinstance(subject, cst.Name) or not classes:
        return None
    loop = facts.index.enclosing(node, cst.For)
    method = facts.sdk_method(loop.iter) if loop and isinstance(loop.iter, cst.Call) else None
    is_event = (
        loop and is_name(loop.target, subject.value) and method and method.owner in changes.CLIENTS
    )
    is_old = facts.external(classes) == "tuple" or facts.symbol(classes) in changes.EVENTS
    return (
        'a client yields only StreamResponse; use WhichOneof("payload")'
        if is_event and is_old
        else None
    )


@_check(cst.Call, "files")
def _base64(facts: Facts, node: cst.Call) -> str | None:
    value = argument(node, 0)
    is_raw = (
        isinstance(value, cst.Attribute)
        and value.attr.value == "raw"
        and facts.classes(value.value)
    )
    if is_raw and facts.calls(node, "base64.b64decode"):
        return "`raw` already holds the bytes; do not decode it"
    if facts.symbol(node.func) == "Part" and facts.calls(
        argument(node, None, "raw"), "base64.b64encode"
    ):
        return "`raw` takes the bytes themselves; do not encode them"
    return None


@_check(cst.Call, "signatures")
def _media_type(facts: Facts, node: cst.Call) -> str | None:
    parameters = NEW[_helper(facts, node)].signature.parameters
    for parameter, arg in name_arguments(node, list(parameters)):
        spelling = text_of(arg.value) or path_of(arg.value) or ""
        if (
            parameter == "media_type"
            and not arg.keyword
            and not re.search("/|type|mime", spelling.lower())
        ):
            return "this argument is taken as the media type; name it"
    return None


@_check(cst.Call, "client-setup")
def _http_kwargs(facts: Facts, node: cst.Call) -> str | None:
    state = (
        entries_of(argument(node, None, "state"))
        if facts.symbol(node.func) == "ClientCallContext"
        else None
    )
    if state and "http_kwargs" in state and not facts.index.call_taking(node):
        return "`http_kwargs` is ignored, so these headers are not sent; use `service_parameters`"
    return None


@_check(cst.Call, "cards")
def _interface_version(facts: Facts, node: cst.Call) -> str | None:
    if facts.symbol(node.func) == "AgentInterface":
        is_spread = any(arg.star for arg in node.args)
        if not is_spread and not argument(node, None, "protocol_version"):
            return 'an interface with no `protocol_version` is advertised as 0.3; say "1.0"'
    if facts.symbol(node.func) != "AgentCard":
        return None
    listed = items_of(argument(node, None, "supported_interfaces")) or []
    versions = [
        argument(item, None, "protocol_version") for item in listed if isinstance(item, cst.Call)
    ]
    if versions and all((text_of(version) or "").startswith("0.") for version in versions):
        return "1.x clients will speak 0.3 to this card; list 1.0 as well"
    return None


@_check(cst.Call, "requests")
def _no_history(facts: Facts, node: cst.Call) -> str | None:
    length = argument(node, None, "history_length")
    if (
        isinstance(length, cst.Integer)
        and not length.evaluated_value
        and (facts.symbol(node.func) or facts.external(node.func).startswith("a2a."))
    ):
        return "0 now means no history; it used to mean all of it"
    return None


@_check(cst.Try, "errors")
def _agent_errors(facts: Facts, node: cst.Try) -> str | None:
    classes = [cls for each in node.handlers if each.type for cls in alternatives(each.type)]
    if any((path_of(cls) or "").endswith("AGENT_ERRORS") for cls in classes):
        return None
    caught = {facts.symbol(cls) for cls in classes}
    methods = (facts.sdk_method(call) for call in find(node.body, cst.Call))
    calls_agent = any(method and method.owner in changes.CLIENTS for method in methods)
    if calls_agent and caught & (changes.ERRORS | {"A2AClientError", "A2AError"}) == {
        "A2AClientError"
    }:
        return "A2AClientError misses the agent's own errors; catch A2AError"
    return None
