"""Finds what still runs, but wrongly, in code that was moved to 1.x by hand. It changes nothing."""

import re
from collections.abc import Callable, Container, Iterable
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
    name_arguments,
    path_of,
    text_of,
)
from a2a_codemods.analysis.uses import Use, compared_with, handlers_around, is_shown, use_of
from a2a_codemods.findings import Finding, Outcome
from a2a_codemods.idioms.enums import int_enum
from a2a_codemods.migration import Migrated, Modules
from a2a_codemods.sdk import changes
from a2a_codemods.sdk.facts import NEW, OLD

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
    name = facts.symbol(node.func) or facts.external(node.func).removeprefix("a2a.helpers.")
    for parameter, arg in name_arguments(node, list(NEW[name].signature.parameters)):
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
    if facts.symbol(node.func) != "AgentCard":
        return None
    listed = items_of(argument(node, None, "supported_interfaces")) or []
    versions = [
        argument(item, None, "protocol_version") for item in listed if isinstance(item, cst.Call)
    ]
    if None in versions:
        return 'an interface with no `protocol_version` is advertised as 0.3; say "1.0"'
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
    caught = {facts.symbol(c) for h in node.handlers if h.type for c in alternatives(h.type)}
    methods = (facts.sdk_method(call) for call in find(node.body, cst.Call))
    calls_agent = any(method and method.owner in changes.CLIENTS for method in methods)
    if calls_agent and caught & (changes.ERRORS | {"A2AClientError", "A2AError"}) == {
        "A2AClientError"
    }:
        return "A2AClientError misses the agent's own errors; catch A2AError"
    return None
