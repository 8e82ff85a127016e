"""Checks that the literals which are rewritten for a request serve nothing else."""

from collections.abc import Mapping

import libcst as cst

from a2a_codemods.analysis import wire
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.uses import Use, is_diagnostic, is_serialized, is_shown, use_of
from a2a_codemods.analysis.values import (
    Box,
    Function,
    Text,
    Value,
    has,
)
from a2a_codemods.raw.payloads import CHANGED_KEYS
from a2a_codemods.raw.plan import Client, Plan
from a2a_codemods.raw.reads import key_read


def other_uses(plan: Plan, claimed: Mapping[Value, set[Client]]) -> None:
    """Refuse a client whose payload or method name the program also looks at for itself."""
    facts = plan.facts
    for node, type_ in list(facts.types.items()):
        if not has(type_, Box, Text) or isinstance(node, cst.ImportAlias):
            continue
        if facts.contents(type_).isdisjoint(claimed):
            continue
        call, parent = facts.index.call_taking(node), facts.index.parent(node)
        goes_to_sdk = call is not None and bool(facts.symbol(call.func) or facts.sdk_method(call))
        is_printed = is_shown(facts, node) and not is_diagnostic(facts, node)
        is_kept = not is_printed and _is_kept(facts, node)
        held = facts.contents(type_) if is_printed or goes_to_sdk or is_kept else type_
        for value in held & claimed.keys():
            if isinstance(value, Text):
                # A route that is formatted into a longer URL is on its way to being sent.
                is_used = is_printed and (call is not None or value.value in wire.OLD_METHODS)
                is_used |= use_of(facts, node) is Use.COMPARED
                # Another service, or another path of this one, may need the same /v1.
                is_used |= wire.is_version_prefix(value.value) and _goes_elsewhere(plan, node)
            else:
                read = key_read(facts, node)
                is_used = is_printed or goes_to_sdk or bool(read and read.key in CHANGED_KEYS)
                is_used |= is_kept or _is_updated(facts, node)
            if is_used and parent not in plan.edits:
                plan.refuse(claimed[value], f"{plan.quote(call or parent)} also uses what is sent")


def _is_kept(facts: Facts, node: cst.CSTNode) -> bool:
    """Whether a payload is compared, matched, or written as JSON for more than being sent."""
    if facts.index.field(node) == "subject" or use_of(facts, node) is Use.COMPARED:
        return True
    call = facts.index.call_taking(node)
    if not is_serialized(facts, node) or is_diagnostic(facts, node) or call in facts.requests:
        return False
    is_sent = any(Box("json", call) in request.body for request in facts.requests.values())
    return not is_sent and not has(facts.type_of(call and call.func), Function)


def _is_updated(facts: Facts, node: cst.CSTNode) -> bool:
    """Whether a payload may be given one of the changed keys by `update` or `|=`."""
    if isinstance(facts.index.parent(node), cst.AugAssign):
        return True
    name, call = facts.index.method_call_on(node) or ("", None)
    if not call or name != "update":
        return False
    return any(not arg.keyword or arg.keyword.value in CHANGED_KEYS for arg in call.args)


def _goes_elsewhere(plan: Plan, url: cst.CSTNode) -> bool:
    facts = plan.facts
    call = facts.index.call_taking(url)
    is_followed = call is None or call in facts.requests or url in facts.parameters
    return not is_followed and not is_diagnostic(facts, url)
