from collections import defaultdict
from collections.abc import Collection, Iterator

import libcst as cst

from a2a_codemods.analysis import wire
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.servers import canned_replies
from a2a_codemods.analysis.syntax import is_name, keyed_values, method_name, raw_text, text_of
from a2a_codemods.analysis.uses import compared_with, is_logged, is_serialized, is_shown
from a2a_codemods.analysis.values import Text, Value, Wire, pick
from a2a_codemods.idioms.calls import survey_servers
from a2a_codemods.idioms.losses import losses
from a2a_codemods.idioms.old_requests import note_old_request
from a2a_codemods.project.filter import is_test
from a2a_codemods.raw.boundary import convert
from a2a_codemods.raw.headers import with_version
from a2a_codemods.raw.plan import Client, Plan
from a2a_codemods.raw.reads import key_read
from a2a_codemods.raw.replies import ReplyPlanner
from a2a_codemods.raw.requests import RequestPlanner, other_uses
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
_MCP_METHODS = ("tools/", "resources/", "prompts/", "tasks/result")
_MCP_RESULTS = ("content", "contents", "tools", "resources", "prompts", "serverInfo")
_WHOLE_EVENTS = ("Envelope", "Event", "TaskArtifactUpdateEvent")
_REMEDY = "port it, or use TranslatingTransport"


def make_plan(job: Job) -> Plan:
    facts, plan = job.facts, Plan(job)
    if not facts.requests:
        return plan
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
    for served in _hand_written_serving(facts, claimed.keys()):
        path = facts.path(served)
        # What one test module fakes is no concern of another's.
        callers = (c for c in everyone if c.path == path or not (is_test(path) and is_test(c.path)))
        reason = f"{plan.quote(served)} in {path.name} expects it to"
        plan.refuse((client for client in callers if client.concern == "calls"), reason)
    for read in _unfollowed_reads(facts):
        clients = (client for client in everyone if client == Client(facts.path(read), "calls"))
        plan.refuse(clients, f"{plan.quote(read)} could not be traced to its request")
    for text in _texts(facts):
        if text.value.endswith(wire.CARD_PATHS) and facts.index.enclosing(text.node, cst.Decorator):
            cards = (client for client in everyone if client.concern == "card")
            plan.refuse(cards, "the project serves a card by hand")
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
    if _has_stray_method(job) or _has_computed_method(facts):
        # It may get into any of these requests, so none can be taken to be known.
        for call in (c for c, r in facts.requests.items() if r.operations and not r.rest):
            client = plan.client(call)
            plan.refuse([client.payloads, client.reads], "a method name could not be followed")
    plan_streams(plan)
    convert(plan)
    return plan


def _has_stray_method(job: Job) -> bool:
    facts = job.facts
    return any(
        text.value in wire.OLD_METHODS
        and text not in job.derive(_sent)
        and not _is_intercepted(facts, text.node)
        and not (is_shown(facts, text.node) or _dispatches(facts, text) or _serves_mcp(facts, text))
        for text in _texts(facts)
    )


def _has_computed_method(facts: Facts) -> bool:
    """Whether a parameter that is given method names is also given who knows what."""
    named = {
        argument
        for argument in facts.parameters
        if any(text.value in wire.OLD_METHODS for text in pick(facts.type_of(argument), Text))
    }
    carriers = {facts.parameters[argument] for argument in named}
    return any(
        parameter in carriers and argument not in named and text_of(argument) is None
        for argument, parameter in facts.parameters.items()
    )


def _texts(facts: Facts) -> Iterator[Text]:
    for node in (*facts.everywhere(cst.SimpleString), *facts.everywhere(cst.FormattedString)):
        yield from (text for text in pick(facts.type_of(node), Text) if text.node is node)


def _dispatches(facts: Facts, text: Text) -> bool:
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
        and not _is_intercepted(facts, node)
        and (is_matched or other is not None)
        and not _serves_mcp(facts, text)
    )


def _is_asserted(facts: Facts, node: cst.CSTNode) -> bool:
    """Whether this checks what a client sent. Such a client is left as it is, and marked."""
    is_checked = method_name(facts.index.call_taking(node) or node) == "assertEqual"
    is_checked = is_checked or facts.index.enclosing(node, cst.Assert) is not None
    return is_checked and any(request.operations for request in facts.requests.values())


def _is_intercepted(facts: Facts, node: cst.CSTNode) -> bool:
    """Whether this is in an interceptor, which is still told each method's 0.3 name."""
    cls = facts.scopes.get(facts.index.enclosing(node, cst.ClassDef) or node)
    if cls and "ClientCallInterceptor" in facts.sdk_bases(cls):
        return True
    return is_name(getattr(facts.index.scope(node), "name", None), "intercept") and any(
        is_name(name, "http_kwargs") for name in facts.index.find(facts.index.scope(node), cst.Name)
    )


def _serves_mcp(facts: Facts, text: Text) -> bool:
    """MCP has a tasks/get and a tasks/cancel too. The methods beside them tell whose they are."""
    strings = facts.index.find(facts.index.scope(text.node), cst.SimpleString)
    names = {string.raw_value for string in strings}
    is_only_shared = all(wire.OLD_METHODS[n] in wire.MCP_TOO for n in names & {*wire.OLD_METHODS})
    return is_only_shared and any(name.startswith(_MCP_METHODS) for name in names)


def _hand_written_serving(facts: Facts, claimed: Collection[Value]) -> Iterator[cst.CSTNode]:
    """Code that plays the agent, such as a test's canned reply. A client must go on matching it."""
    yield from (t.node for t in _texts(facts) if t not in claimed and _dispatches(facts, t))
    for reply in canned_replies(facts):
        result = keyed_values(keyed_values(reply).get("result"))
        if result.keys().isdisjoint(_MCP_RESULTS) or "messageId" in result:
            yield reply


@RULE.on(cst.Call, anywhere=True)
def refused(node: cst.Call, file: File) -> str | None:
    if node not in file.facts.requests:
        return None
    plan = file.job.derive(make_plan)
    client = plan.client(node)
    concerns = (
        [client, client._replace(concern="card path")] if client.concern == "card" else [client]
    )
    reasons = (plan.obstacles[c] for c in concerns if c in plan.obstacles and plan.needs_change(c))
    if not (reason := next(reasons, None)):
        return None
    note_old_request(file, node, f"this client still speaks 0.3, because {reason}; {_REMEDY}")
    # The SDK makes 1.0 the default of an httpx client that it is given, and it may be this one.
    can_be_pinned = client.concern == "calls" and not any(arg.star for arg in node.args)
    is_shared = can_be_pinned and method_name(node) and file.job.derive(_lends_httpx_client)
    return with_version(file, node, "0.3") if is_shared else None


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
    return f"{file.support('mend_v03_rest' if any(bindings) else 'mend_v03')}({file.rest(node)})"


def _lends_httpx_client(job: Job) -> bool:
    slots = job.facts.slots.values()
    return any(slot.name == "httpx_client" and slot.owner != "A2ACardResolver" for slot in slots)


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
        if text.node is not node or text in file.job.derive(_sent) or is_shown(facts, node):
            continue
        if _is_intercepted(facts, node):
            continue
        if text.value.endswith(vocabulary.OLD_CARD_PATH):
            if node in facts.slots and facts.slots[node].owner not in changes.APPS:
                file.differs(node, f"1.x agents serve their card at {vocabulary.CARD_PATH}")
        elif _dispatches(facts, text):
            if _is_asserted(facts, node) or facts.keeps_envelopes:
                continue
            name = wire.OLD_METHODS[text.value].name
            file.manual(node, f"1.0 callers send {name}; handle both, or use DualStackMiddleware")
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


def _sent(job: Job) -> set[Value]:
    facts = job.facts
    held = {value for r in facts.requests.values() for value in facts.contents(r.url | r.body)}
    return held.union(*(wire.methods_sent(facts, call) for call in facts.requests))


def _unfollowed_reads(facts: Facts) -> Iterator[cst.CSTNode]:
    """Reads of a `result` that may be an agent's, where no reply is known to arrive."""
    followed = {v.request for t in facts.types.values() for v in pick(t, Wire) if not v.encoded}
    if all(call in followed for call, request in facts.requests.items() if request.operations):
        return
    for node, type_ in facts.types.items():
        read = key_read(facts, node) if node in facts.index.places else None
        if read and read.key in ("result", "task") and not pick(type_, Wire):
            yield read.node
