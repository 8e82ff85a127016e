"""Plans for what differs in how a 1.0 stream begins."""

import functools

import libcst as cst

from a2a_codemods.analysis.syntax import method_name, text_of
from a2a_codemods.analysis.values import Wire, pick
from a2a_codemods.raw.plan import Plan
from a2a_codemods.rewrite.file import File
from a2a_translator import vocabulary

_LINE_READERS = {"iter_lines": "sse_lines", "aiter_lines": "async_sse_lines"}
_NOTE = "an error before the first event now comes as plain JSON, not as an event"


def plan_streams(plan: Plan) -> None:
    _note_subscriptions(plan)
    _plan_early_errors(plan)


def _note_subscriptions(plan: Plan) -> None:
    requests = plan.facts.requests
    calls = {call for call in requests if vocabulary.SUBSCRIBE in requests[call].operations}
    for call in calls:
        shapes = {v.shape for _, t in plan.job.typed() for v in pick(t, Wire) if v.request is call}
        if plan.is_refused(plan.client(call).reads) or not shapes.isdisjoint({"Event", "Wrapper"}):
            note = "a subscription now starts with the task, and stays open while it is paused"
            plan.note([plan.client(call)], call, note)


def _plan_early_errors(plan: Plan) -> None:
    """An agent that refuses to start a stream now says so in plain JSON, and not in an event."""
    facts = plan.facts
    streams = {
        call
        for call, request in facts.requests.items()
        if not request.rest and any(operation.streams for operation in request.operations)
    }
    if not streams:
        return
    watched = _watched_for_errors(plan) & streams
    mended = set()
    for node, type_ in plan.job.typed() if watched else ():
        calls = {value.request for value in pick(type_, Wire) if value.encoded} & watched
        called = facts.index.method_call_on(node) if calls else None
        if called and called[0] == "json":
            mended |= calls
        elif calls and (name := _line_reader(plan, node)):
            edit = functools.partial(_wrapped, node=node, name=name)
            plan.edit(map(plan.client, calls), node, edit)
            mended |= calls
    for call in watched - mended:
        plan.note([plan.client(call)], call, _NOTE)


def _watched_for_errors(plan: Plan) -> set[cst.Call]:
    """The requests whose replies reach a function that names the `error` of a reply."""
    index = plan.facts.index
    strings = plan.facts.everywhere(cst.SimpleString)
    scopes = {index.scope(string) for string in strings if text_of(string) == "error"}
    return {
        value.request
        for node, type_ in plan.job.typed()
        for value in pick(type_, Wire)
        if value.shape == "Envelope" and not value.encoded and index.scope(node) in scopes
    }


def _line_reader(plan: Plan, node: cst.CSTNode) -> str | None:
    parent, field, _ = plan.facts.index.places[node]
    # aiohttp's `content` gives lines.
    is_content = isinstance(node, cst.Attribute) and node.attr.value == "content"
    if is_content and field == "iter" and getattr(parent, "asynchronous", None):
        return "async_sse_lines"
    return _LINE_READERS.get(method_name(node) or "")


def _wrapped(file: File, node: cst.CSTNode, name: str) -> str:
    return f"{file.support(name)}({file.rest(node)})"
