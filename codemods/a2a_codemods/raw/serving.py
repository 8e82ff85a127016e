"""Finds the code that plays a 0.3 agent by hand, which clients must go on matching."""

from collections.abc import Iterator

import libcst as cst

from a2a_codemods.analysis import wire
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.servers import canned_replies
from a2a_codemods.analysis.syntax import is_name, keyed_values, method_name
from a2a_codemods.analysis.uses import compared_with
from a2a_codemods.analysis.values import Text, Value, pick
from a2a_codemods.project.filter import is_test
from a2a_codemods.raw.plan import Plan
from a2a_codemods.rewrite.job import Job

_MCP_METHODS = ("tools/", "resources/", "prompts/", "tasks/result")
_MCP_RESULTS = ("content", "contents", "tools", "resources", "prompts", "serverInfo")
_ROUTERS = (
    "Route",
    "APIRoute",
    "add_route",
    "add_api_route",
    "add_url_rule",
    "add_get",
    "add_post",
)


def texts(job: Job) -> list[Text]:
    """Each literal that means something on the wire."""
    facts = job.facts
    nodes = (*facts.everywhere(cst.SimpleString), *facts.everywhere(cst.FormattedString))
    return [text for node in nodes for text in pick(facts.type_of(node), Text) if text.node is node]


def sent(job: Job) -> set[Value]:
    facts = job.facts
    held = {value for r in facts.requests.values() for value in facts.contents(r.url | r.body)}
    return held.union(*(wire.methods_sent(facts, call) for call in facts.requests))


def served(job: Job) -> set[Text]:
    """The paths that the project's own routes have."""
    facts, found = job.facts, set()
    for call in facts.everywhere(cst.Call) if job.derive(texts) else ():
        if paths := pick(facts.type_of(call.args[0].value), Text) if call.args else ():
            is_route = facts.index.field(call) == "decorator" and method_name(call) != "parametrize"
            if is_route or wire.sender_name(facts, call) in _ROUTERS:
                found.update(paths)
    return found


def leave_served_clients(plan: Plan) -> None:
    facts = plan.facts
    for node, concern, rest in _hand_written_serving(plan.job):
        path = facts.path(node)
        reason = f"{plan.quote(node)} in {path.name} expects it to"
        plan.common_causes.add(reason)
        for call, request in facts.requests.items():
            client = plan.client(call)
            # What one test module fakes is no concern of another's.
            is_apart = client.path != path and is_test(path) and is_test(client.path)
            if client.concern == concern and rest in (None, request.rest) and not is_apart:
                plan.refuse([client], reason)


def _hand_written_serving(job: Job) -> Iterator[tuple[cst.CSTNode, str, bool | None]]:
    """Each such place, what it serves, and whether that is on REST, if it shows."""
    facts = job.facts
    for text in job.derive(texts):
        if text in job.derive(served):
            if text.value.endswith(wire.CARD_PATHS):
                yield text.node, "card", None
            elif wire.route_of(text.value) or wire.bare_route_of(text.value) in wire.SENDS:
                yield text.node, "calls", True
        elif text not in job.derive(sent) and dispatches(facts, text):
            yield text.node, "calls", None
    for reply in canned_replies(facts):
        result = keyed_values(keyed_values(reply).get("result"))
        if result.keys().isdisjoint(_MCP_RESULTS) or "messageId" in result:
            yield reply, "calls", None


def dispatches(facts: Facts, text: Text) -> bool:
    """Whether a method name is being looked for in requests, and not sent."""
    node: cst.CSTNode = text.node
    if isinstance(facts.index.parent(node), cst.Element):
        node = facts.index.parent(facts.index.parent(node))
    is_matched = facts.index.field(node) == "key" or isinstance(
        facts.index.parent(node), cst.MatchValue
    )
    other = compared_with(facts, node)
    return (
        text.value in wire.OLD_METHODS
        and not is_intercepted(facts, node)
        and (is_matched or other is not None)
        and not serves_mcp(facts, text)
    )


def is_intercepted(facts: Facts, node: cst.CSTNode) -> bool:
    """Whether this is in an interceptor, which is still told each method's 0.3 name."""
    cls = facts.scopes.get(facts.index.enclosing(node, cst.ClassDef) or node)
    if cls and "ClientCallInterceptor" in facts.sdk_bases(cls):
        return True
    return is_name(getattr(facts.index.scope(node), "name", None), "intercept") and any(
        is_name(name, "http_kwargs") for name in facts.index.find(facts.index.scope(node), cst.Name)
    )


def serves_mcp(facts: Facts, text: Text) -> bool:
    """MCP has a tasks/get and a tasks/cancel too. The methods beside them tell whose they are."""
    strings = facts.index.find(facts.index.scope(text.node), cst.SimpleString)
    names = {string.raw_value for string in strings}
    is_only_shared = all(wire.OLD_METHODS[n] in wire.MCP_TOO for n in names & {*wire.OLD_METHODS})
    return is_only_shared and any(name.startswith(_MCP_METHODS) for name in names)
