"""Converts JSON where it leaves or enters a client whose payloads or reads cannot be followed.

The converters leave alone whatever is not theirs to convert, so a place may serve other JSON too.
"""

import functools
from collections import defaultdict
from collections.abc import Iterable

import libcst as cst

from a2a_codemods.analysis import wire
from a2a_codemods.analysis.facts import Facts, Request
from a2a_codemods.analysis.syntax import argument, keyed_values, method_name
from a2a_codemods.analysis.values import Wire, boxes, has, pick
from a2a_codemods.idioms.finality import is_auth_final, reads_final
from a2a_codemods.raw.plan import Client, Plan
from a2a_codemods.rewrite.file import File
from a2a_translator import vocabulary

# Each place, with the requests whose JSON passes through it.
Sites = dict[cst.BaseExpression, set[cst.Call]]


def convert(plan: Plan) -> None:
    """Settle the plan, with a conversion in the place of each side's withdrawn edits."""
    plan.settle()
    sent, parsed = _sent(plan.facts), _parsed(plan.facts)
    unparsed = plan.facts.requests.keys() - {call for calls in parsed.values() for call in calls}
    unsent = plan.facts.requests.keys() - {call for calls in sent.values() for call in calls}
    known = -1
    while known < len(plan.obstacles):
        known = len(plan.obstacles)
        for call, request in plan.facts.requests.items():
            _couple(plan, plan.client(call), request)
            if call in unparsed:
                _refuse_if_parsed_unseen(plan, call)
            side = plan.client(call).payloads
            if call in unsent and plan.is_converted(side) and wire.has_text_body(plan.facts, call):
                plan.refuse([side.whole], plan.obstacles[side])
        for node, calls in sent.items():
            sides = {plan.client(call).payloads for call in calls}
            names = {_request_converter(plan.facts.requests[call]) for call in calls}
            _wrap(plan, sides, node, sorted(names))
        for node, calls in parsed.items():
            sides = {plan.client(call).reads for call in calls}
            streams = any(op.streams for c in calls for op in plan.facts.requests[c].operations)
            _wrap(plan, sides, node, reply_converters(plan.facts, calls), streams=streams)
        plan.settle()


def _couple(plan: Plan, client: Client, request: Request) -> None:
    """A converted reply is 0.3 again, so whatever is sent back out of it must be converted too."""
    held = pick(plan.facts.contents(request.body), Wire)
    if any(v.shape != "Json" and plan.is_refused(plan.client(v.request).reads) for v in held):
        plan.refuse([client.payloads], "it sends on part of a reply")


def _refuse_if_parsed_unseen(plan: Plan, call: cst.Call) -> None:
    """JSON of unknown origin may be the reply that was lost sight of, unless it is not needed."""
    facts, client = plan.facts, plan.client(call)
    streams = any(operation.streams for operation in facts.requests[call].operations)
    if streams or plan.is_converted(client.reads):
        for other in facts.modules[client.path].nodes(cst.Call):
            if is_parse(facts, other) and not has(facts.type_of(other), Wire):
                plan.refuse([client], f"{plan.quote(other)} could not be traced to its request")


def _wrap(
    plan: Plan,
    sides: set[Client],
    node: cst.BaseExpression,
    names: list[str],
    *,
    streams: bool = False,
) -> None:
    if any(map(plan.is_converted, sides)):
        plan.refuse(sides, "it shares code with a client whose JSON is converted")
        plan.settle()
        edit = functools.partial(_wrapped, node=node, names=names, streams=streams)
        plan.edit({side.whole for side in sides}, node, edit)


def _wrapped(file: File, node: cst.BaseExpression, names: list[str], streams: bool) -> str:
    if streams and file.job.derive(reads_final) and is_auth_final(file, node):
        names = [*names, "final_at_auth"]
    code = file.rest(node)
    for name in names:
        code = f"{file.support(name)}({code})"
    return code


def _request_converter(request: Request) -> str:
    return "v10_rest_request" if request.rest else "v10_request"


def reply_converters(facts: Facts, calls: Iterable[cst.Call]) -> list[str]:
    """The support functions that turn the replies to these requests into 0.3."""
    names = set()
    for request in map(facts.requests.__getitem__, calls):
        if request.operations:
            names.add("v03_rest_reply" if request.rest else "v03_reply")
        if request.operations & vocabulary.PUSH_OPERATIONS and not request.rest:
            names.add("v03_push_reply")
        if not request.operations or vocabulary.GET_CARD in request.operations:
            names.add("v03_card")
    return sorted(names, reverse=True)


def _sent(facts: Facts) -> Sites:
    """The last places where each request's body is still a dict."""
    sites: Sites = defaultdict(set)
    for call, request in facts.requests.items():
        dumps = [box for box in boxes(request.body, "json") if isinstance(box.origin, cst.Call)]
        found = [argument(cst.ensure_type(box.origin, cst.Call), 0, "obj") for box in dumps]
        found += [argument(call, None, "json"), *_forwarded_bodies(facts, call)]
        for node in filter(None, found):
            sites[node].add(call)
    return sites


def _forwarded_bodies(facts: Facts, call: cst.Call) -> list[cst.BaseExpression | None]:
    """The `json=` arguments that reach a request by way of `**kwargs`."""
    found = []
    for box in wire.spread_into(facts, call):
        if isinstance(box.origin, cst.Param):
            callers = wire.callers(facts, facts.index.scope(box.origin))
            found += [argument(caller, None, "json") for caller in callers]
        else:
            found.append(keyed_values(box.origin).get("json"))
    return found


def is_parse(facts: Facts, call: cst.Call) -> bool:
    return method_name(call) == "json" or facts.external(call.func) in wire.PARSERS


def _parsed(facts: Facts) -> Sites:
    """The places where replies stop being text."""
    sites: Sites = defaultdict(set)
    for call in facts.everywhere(cst.Call):
        if is_parse(facts, call):
            parent = facts.index.parent(call)
            for reply in pick(facts.type_of(call), Wire):
                sites[parent if isinstance(parent, cst.Await) else call].add(reply.request)
    return sites
