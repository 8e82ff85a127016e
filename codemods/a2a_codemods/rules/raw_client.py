from collections import defaultdict

import libcst as cst

from a2a_codemods.analysis import wire
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.syntax import is_name, method_name, raw_text
from a2a_codemods.analysis.uses import is_logged, is_serialized, is_shown
from a2a_codemods.analysis.values import Text, Value, Wire, pick
from a2a_codemods.idioms.calls import survey_servers
from a2a_codemods.idioms.losses import losses
from a2a_codemods.idioms.old_requests import note_old_request
from a2a_codemods.idioms.transports import lends_httpx_client
from a2a_codemods.project.filter import is_test
from a2a_codemods.raw.boundary import convert
from a2a_codemods.raw.claims import other_uses
from a2a_codemods.raw.headers import with_version
from a2a_codemods.raw.plan import Client, Plan
from a2a_codemods.raw.replies import ReplyPlanner
from a2a_codemods.raw.requests import RequestPlanner
from a2a_codemods.raw.serving import (
    dispatches,
    is_intercepted,
    leave_served_clients,
    sent,
    served,
    texts,
)
from a2a_codemods.raw.strays import allow_for_strays, doubtful_routes, unfollowed_posts
from a2a_codemods.raw.streams import plan_streams
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Replacement, Rule
from a2a_codemods.sdk import changes
from a2a_translator import vocabulary

RULE = Rule(
    id="raw-client",
    reason="""
        A client with no SDK has its methods, paths, headers, payloads and reads changed together.
        Payloads that cannot be followed are converted as they are sent, and replies whose readers
        cannot be followed are converted as they are parsed. If neither place can be found, all of
        the client is left speaking 0.3, which a migrated agent still answers, and the obstacle is
        named. If the project has an agent, such a client's replies are mended where the SDK's 0.3
        adapter is not exact.
    """,
    before="""
        import httpx

        def is_done(url: str, text: str) -> bool:
            message = {"role": "user", "messageId": "1", "parts": [{"kind": "text", "text": text}]}
            body = {"id": 1, "method": "message/send", "params": {"message": message}}
            reply = httpx.post(url, json=body).json()
            task = reply["result"]
            return task["status"]["state"] == "completed"
    """,
    after="""
        import httpx

        from _a2a_support import unwrap

        def is_done(url: str, text: str) -> bool:
            message = {"role": "ROLE_USER", "messageId": "1", "parts": [{"text": text}]}
            body = {"id": 1, "method": "SendMessage", "params": {"message": message}}
            reply = httpx.post(url, json=body, headers={"A2A-Version": "1.0"}).json()
            task = unwrap(reply["result"])
            return task["status"]["state"] == "TASK_STATE_COMPLETED"
    """,
)

_RESPELLED = {
    vocabulary.EXTENSIONS_HEADER["0.3"].lower(): vocabulary.EXTENSIONS_HEADER["1.0"],
    vocabulary.PROTO_03_CANCELED.lower(): vocabulary.STATES["canceled"],
}
_WHOLE_EVENTS = ("Envelope", "Event", "TaskArtifactUpdateEvent")
_REMEDY = "port it, or use TranslatingTransport"


def make_plan(job: Job) -> Plan:
    facts, plan = job.facts, Plan(job)
    if not facts.requests:
        return plan
    leave_served_clients(plan)
    claimed: dict[Value, set[Client]] = defaultdict(set)
    for call in facts.requests:
        planner = RequestPlanner(plan, call)
        planner.run()
        for value, client in planner.claimed.items():
            claimed[value].add(client)
    if claimed:
        other_uses(plan, claimed)
    ReplyPlanner(plan).run()
    everyone = {plan.client(call) for call in facts.requests}
    for text in job.derive(texts):
        if (
            text not in claimed
            and text.value.endswith(vocabulary.OLD_CARD_PATH)
            and not is_shown(facts, text.node)
        ):
            paths = {client._replace(concern="card path") for client in everyone}
            plan.refuse(
                paths | {c for c in everyone if c.concern == "card"},
                "the project serves the old path itself",
            )
    allow_for_strays(plan)
    plan_streams(plan)
    convert(plan)
    return plan


def _is_asserted(facts: Facts, node: cst.CSTNode) -> bool:
    """Whether this checks what a client sent. Such a client is left as it is, and marked."""
    is_checked = method_name(facts.index.call_taking(node) or node) == "assertEqual"
    is_checked = is_checked or facts.index.enclosing(node, cst.Assert) is not None
    return is_checked and any(request.operations for request in facts.requests.values())


@RULE.on(cst.Call, anywhere=True)
def refused(node: cst.Call, file: File) -> str | None:
    if node not in file.facts.requests:
        return _unfollowed(node, file)
    plan = file.job.derive(make_plan)
    client = plan.client(node)
    concerns = (
        [client, client._replace(concern="card path")] if client.concern == "card" else [client]
    )
    reasons = (plan.obstacles[c] for c in concerns if c in plan.obstacles and plan.needs_change(c))
    if not (reason := next(reasons, None)):
        return None
    is_common = reason in plan.common_causes
    if not is_common or node is _first_left_for(plan, reason):
        subject = "this client, and any like it," if is_common else "this client"
        note_old_request(file, node, f"{subject} still speaks 0.3, because {reason}; {_REMEDY}")
    # The SDK makes 1.0 the default of an httpx client that it is given, and it may be this one.
    can_be_pinned = client.concern == "calls" and not any(arg.star for arg in node.args)
    is_shared = can_be_pinned and method_name(node) and file.job.derive(lends_httpx_client)
    return with_version(file, node, "0.3") if is_shared else None


def _first_left_for(plan: Plan, reason: str) -> cst.Call | None:
    """One cause is marked once, outside the tests if it can be."""
    left = {call: plan.client(call) for call in plan.facts.requests}

    def rank(call: cst.Call) -> tuple[object, ...]:
        client = left[call]
        is_marked = client.path in plan.job.files and plan.needs_change(client)
        return not is_marked, is_test(client.path), client[:2], plan.facts.index.order(call)

    calls = (call for call, client in left.items() if plan.obstacles.get(client) == reason)
    return min(calls, key=rank, default=None)


def _unfollowed(node: cst.Call, file: File) -> str | None:
    """JSON-RPC whose method is computed, or that is sent by a function of no known name."""
    job = file.job
    methods = job.derive(unfollowed_posts).get(node)
    if methods is None:
        return None
    is_shared = job.derive(lends_httpx_client)
    is_marked = any(t not in job.derive(sent) and _is_unconverted_method(job, t) for t in methods)
    if not is_marked and (is_shared or job.derive(survey_servers).apps):
        note_old_request(file, node, f"if this goes to an agent, it is still 0.3; {_REMEDY}")
    can_be_pinned = method_name(node) in ("post", "stream") and not any(a.star for a in node.args)
    return with_version(file, node, "0.3") if is_shared and can_be_pinned else None


@RULE.on(cst.Call)
def left_reply(node: cst.Call, file: File) -> str | None:
    """A client left on 0.3 is now answered by the SDK's 0.3 adapter, which is not quite exact."""
    facts = file.facts
    if method_name(node) != "json" and not facts.calls(node, "json.loads", "json.load"):
        return None
    replies = [value for value in pick(facts.type_of(node), Wire) if not value.encoded]
    if not replies or not file.job.serve_0_3 or not file.job.derive(survey_servers).apps:
        return None
    plan = file.job.derive(make_plan)
    clients = {plan.client(value.request) for value in replies}
    bindings = {facts.requests[value.request].rest for value in replies}
    if len(bindings) > 1 or not all(c.concern == "calls" and c in plan.obstacles for c in clients):
        return None
    if any(value.request in file.job.derive(doubtful_routes) for value in replies):
        return None
    return f"{file.support('mend_v03_rest' if any(bindings) else 'mend_v03')}({file.rest(node)})"


@RULE.on(cst.BaseExpression, anywhere=True)
def planned(node: cst.BaseExpression, file: File) -> Replacement:
    if not file.facts.requests:
        return None
    plan = file.job.derive(make_plan)
    for client, difference in plan.notes.get(node, ()):
        if not plan.is_refused(client):
            file.differs(node, difference)
    edit = plan.edits.get(node)
    return edit(file) if edit else None


@RULE.on(cst.SimpleString, anywhere=True)
def respelled_literal(node: cst.SimpleString, file: File) -> str | None:
    """A header's name or a state's, which follows the project's clients if they all migrate."""
    new = _RESPELLED.get(raw_text(node).lower())
    if not new:
        return None
    plan = file.job.derive(make_plan)
    clients = {plan.client(call) for call, found in file.facts.requests.items() if found.operations}
    if not clients and new == vocabulary.EXTENSIONS_HEADER["1.0"]:
        file.differs(node, f"1.0 callers and agents use the header {new}")
    if new in vocabulary.STATES.values():
        clients = {client.reads for client in clients}
    return file.text(new) if clients and not any(map(plan.is_refused, clients)) else None


@RULE.on(cst.SimpleString, cst.FormattedString)
def stray_literal(node: cst.SimpleString | cst.FormattedString, file: File) -> None:
    """A 0.3 method or path that no request accounts for."""
    facts = file.facts
    for text in pick(facts.type_of(node), Text):
        if text.node is not node or text in file.job.derive(sent) or is_shown(facts, node):
            continue
        if is_intercepted(facts, node):
            continue
        if text.value.endswith(vocabulary.OLD_CARD_PATH):
            if node in facts.slots and facts.slots[node].owner not in changes.APPS:
                file.differs(node, f"1.x agents serve their card at {vocabulary.CARD_PATH}")
        elif dispatches(facts, text):
            if _is_asserted(facts, node) or facts.keeps_envelopes:
                continue
            name = wire.OLD_METHODS[text.value].name
            file.manual(node, f"1.0 callers send {name}; handle both, or use DualStackMiddleware")
        elif text in file.job.derive(served):
            if wire.route_of(text.value) in wire.SENDS:
                file.manual(node, "this serves only 0.3; port it, or use DualStackMiddleware")
        elif "/v1/message:" in text.value or _is_unconverted_method(file.job, text):
            file.manual(node, f"this is 0.3, and could not be followed to a request; {_REMEDY}")


@RULE.on(cst.Name, cst.Subscript)
def dumped_event(node: cst.BaseExpression, file: File) -> None:
    """Nothing in a 1.0 event says whether a flag was false or was never set."""
    facts = file.facts
    if not facts.requests:
        return
    events = [value for value in pick(facts.type_of(node), Wire) if value.shape in _WHOLE_EVENTS]
    requests = [facts.requests[event.request] for event in events if not event.encoded]
    if not any(op.streams for request in requests if not request.rest for op in request.operations):
        return
    is_dumped = (is_shown(facts, node) or is_serialized(facts, node)) and not is_logged(facts, node)
    if is_dumped and not file.job.derive(losses).false.isdisjoint({"append", "last_chunk"}):
        file.differs(node, "1.0 leaves out an `append` or a `lastChunk` that is false")


def _is_unconverted_method(job: Job, text: Text) -> bool:
    operation = wire.OLD_METHODS.get(text.value)
    return operation not in (None, *wire.MCP_TOO) and not job.derive(_converts_requests)


def _converts_requests(job: Job) -> bool:
    """Whether an earlier run has left method names for a support function to translate."""
    return any(is_name(call.func, "v10_request") for call in job.facts.everywhere(cst.Call))
