from collections import defaultdict
from collections.abc import Collection, Iterator

import libcst as cst
from a2a_translator import vocabulary

from a2a_codemods.analysis import wire
from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.syntax import keyed_values
from a2a_codemods.analysis.uses import compared_with, is_shown
from a2a_codemods.analysis.values import Text, Value, Wire, pick
from a2a_codemods.project.filter import is_test
from a2a_codemods.raw.plan import Client, Plan
from a2a_codemods.raw.reads import key_read
from a2a_codemods.raw.replies import ReplyPlanner
from a2a_codemods.raw.requests import RequestPlanner, other_uses
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Replacement, Rule

RULE = Rule(
    id="raw-client",
    reason="""
        A client with no SDK has its methods, paths, headers, payloads and reads changed together.
        If any part cannot be followed, all of it is left speaking 0.3, which a migrated agent
        still answers, and the obstacle is named.
    """,
    before="""
        import httpx

        def is_done(url: str, text: str) -> bool:
            message = {"role": "user", "messageId": "1", "parts": [{"kind": "text", "text": text}]}
            body = {"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": {"message": message}}
            task = httpx.post(url, json=body).json()["result"]
            return task["status"]["state"] == "completed"
    """,
    after="""
        import httpx

        from _a2a_support import unwrap

        def is_done(url: str, text: str) -> bool:
            message = {"role": "ROLE_USER", "messageId": "1", "parts": [{"text": text}]}
            body = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": message}}
            task = unwrap(httpx.post(url, json=body, headers={"A2A-Version": "1.0"}).json()["result"])
            return task["status"]["state"] == "TASK_STATE_COMPLETED"
    """,
)

_OLD_HEADER, _NEW_HEADER = vocabulary.EXTENSIONS_HEADER["0.3"], vocabulary.EXTENSIONS_HEADER["1.0"]
_REPLY_KEYS = {"kind", "parts", "artifacts", "status"}


def make_plan(job: Job) -> Plan:
    facts, plan = job.facts, Plan(job)
    if not facts.requests:
        return plan
    claimed: dict[Value, set[Client]] = defaultdict(set)
    for call in facts.requests:
        planner = RequestPlanner(plan, call)
        planner.run()
        for value in planner.claimed:
            claimed[value].update(planner.clients)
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
        clients = (client for client in everyone if client == (facts.path(read), "calls"))
        plan.refuse(clients, f"{plan.quote(read)} could not be traced to its request")
    for text in _texts(facts):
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
    plan.settle()
    return plan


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
    is_intercepted = (
        other is not None and isinstance(other, cst.Name) and other.value == "method_name"
    )
    return (
        text.value in wire.OLD_METHODS and not is_intercepted and (is_matched or other is not None)
    )


def _hand_written_serving(facts: Facts, claimed: Collection[Value]) -> Iterator[cst.CSTNode]:
    """Code that plays the agent, such as a test's canned reply. A client must go on matching it."""
    yield from (t.node for t in _texts(facts) if t not in claimed and _dispatches(facts, t))
    for display in facts.everywhere(cst.Dict):
        keys = keyed_values(display)
        result = keys.get("result")
        inner = keyed_values(result).keys()
        if result and (
            "jsonrpc" in keys or "kind" in inner or "parts" in inner or len(_REPLY_KEYS & inner) > 1
        ):
            yield display


@RULE.on(cst.BaseExpression, anywhere=True)
def planned(node: cst.BaseExpression, file: File) -> Replacement:
    if not file.facts.requests:
        return None
    plan = file.job.derive(make_plan)
    if isinstance(node, cst.Call) and node in file.facts.requests:
        client = plan.client(node)
        for concern in (client, client._replace(concern="card path")):
            if (
                concern in plan.obstacles
                and plan.has_edits(concern)
                and (concern == client or client.concern == "card")
            ):
                file.manual(
                    node,
                    f"this client still speaks 0.3, because {plan.obstacles[concern]}; port it, or use TranslatingTransport",
                )
                break
    edit = plan.edits.get(node)
    return edit(file) if edit else None


@RULE.on(cst.SimpleString, cst.FormattedString, anywhere=True)
def stray_literal(node: cst.SimpleString | cst.FormattedString, file: File) -> str | None:
    """A 0.3 name that no request accounts for."""
    facts = file.facts
    value = node.raw_value if isinstance(node, cst.SimpleString) else ""
    if value.lower() == _OLD_HEADER.lower() or value == vocabulary.PROTO_03_CANCELED:
        plan = file.job.derive(make_plan)
        clients = {
            plan.client(call) for call, request in facts.requests.items() if request.operations
        }
        if clients and clients.isdisjoint(plan.obstacles):
            return file.text(vocabulary.STATES["canceled"] if value.isupper() else _NEW_HEADER)
        if not clients and not value.isupper():
            file.differs(node, f"1.0 callers and agents use the header {_NEW_HEADER}")
    for text in pick(facts.type_of(node), Text):
        if text.node is not node or text in file.job.derive(_sent) or is_shown(facts, node):
            continue
        if text.value.endswith(vocabulary.OLD_CARD_PATH):
            if node in facts.slots and facts.slots[node].owner in (
                "A2ACardResolver",
                "ClientFactory",
            ):
                file.differs(
                    node,
                    f"only agents that keep this path answer; the card is at {vocabulary.CARD_PATH}",
                )
        elif _dispatches(facts, text):
            file.manual(
                node,
                "1.0 callers name this method differently; handle both, or use DualStackMiddleware",
            )
        elif text.value.startswith("message/") or "/v1/message:" in text.value:
            file.manual(
                node,
                "this could not be followed to a request, and is still 0.3; port it, or use TranslatingTransport",
            )
    return None


def _sent(job: Job) -> set[Value]:
    facts = job.facts
    return {value for r in facts.requests.values() for value in facts.contents(r.url | r.body)}


def _unfollowed_reads(facts: Facts) -> Iterator[cst.CSTNode]:
    """Reads of a `result` that may be an agent's, where no reply is known to arrive."""
    followed = {v.request for t in facts.types.values() for v in pick(t, Wire) if not v.encoded}
    if all(call in followed for call, request in facts.requests.items() if request.operations):
        return
    for node, type_ in facts.types.items():
        read = key_read(facts, node) if node in facts.index.places else None
        if read and read.key in ("result", "task") and not pick(type_, Wire):
            yield read.node
