from typing import NamedTuple

import libcst as cst

from a2a_codemods.analysis.facts import Facts
from a2a_codemods.analysis.origins import assigned_value
from a2a_codemods.analysis.servers import makers
from a2a_codemods.analysis.syntax import argument, method_name, receiver
from a2a_codemods.analysis.values import Sdk
from a2a_codemods.idioms.calls import call_arguments
from a2a_codemods.idioms.old_json import is_convertible, old_model
from a2a_codemods.idioms.old_requests import note_old_request
from a2a_codemods.raw.headers import with_version
from a2a_codemods.rewrite.file import File
from a2a_codemods.rewrite.job import Job
from a2a_codemods.rewrite.rule import Rule
from a2a_codemods.sdk import changes

RULE = Rule(
    id="posted-requests",
    reason="""
        A JSON-RPC request that is made only for another function to dump and post keeps its 0.3
        envelope, since a 1.x request knows neither its method nor the call's id. It is marked.
    """,
    before="""
        from a2a.types import GetTaskRequest, TaskQueryParams

        def _post(http, request):
            return http.post("/", json=request.model_dump(mode="json"))

        _post(http, GetTaskRequest(id=1, params=TaskQueryParams(id="t")))
    """,
    after="""
        from a2a.compat.v0_3 import types as v03
        from a2a.types import GetTaskRequest

        from _a2a_support import to_v03

        def _post(http, request):
            # TODO(a2a-migrate): posted-requests this is still 0.3; send it with the SDK's client
            return http.post(
                "/",
                json=request.model_dump(mode="json"),
                headers={"A2A-Version": "0.3"},
            )

        _post(http, v03.GetTaskRequest(id=1, params=to_v03(GetTaskRequest(id="t"))))
    """,
)

_MOVES = (cst.Assign, cst.AssignTarget, cst.Return, cst.Param)


class _Posted(NamedTuple):
    requests: set[cst.Call]
    dumps: set[cst.CSTNode]


def _posted(job: Job) -> _Posted:
    facts, found = job.facts, _Posted(set(), set())
    for dump in facts.everywhere(cst.Call):
        if method_name(dump) not in changes.DUMP_METHODS:
            continue
        made, held = makers(facts, receiver(dump)), facts.type_of(receiver(dump))
        if (
            len(made) == len(held)
            and all(_is_request(job, call) for call in made)
            and any(facts.index.scope(call) is not facts.index.scope(dump) for call in made)
            and all(
                node is receiver(dump) or _only_moves(facts, node)
                for node, type_ in job.typed()
                if not held.isdisjoint(facts.contents(type_))
            )
        ):
            found.requests.update(made)
            found.dumps.add(dump)
    return found


def _is_request(job: Job, call: cst.Call) -> bool:
    model = job.facts.symbol(call.func)
    is_plain = argument(call, None, "params") and job.facts.path(call) in job.files
    return bool(is_plain) and model in changes.ENVELOPES and is_convertible(model)


def _only_moves(facts: Facts, node: cst.CSTNode) -> bool:
    if not all(isinstance(value, Sdk) and value.made_by for value in facts.type_of(node)):
        return False
    parameter = facts.parameters.get(node)
    is_passed = isinstance(parameter, cst.Param) and not parameter.annotation
    return is_passed or isinstance(facts.index.parent(node), _MOVES)


@RULE.on(cst.Call)
def call(node: cst.Call, file: File) -> str | cst.Call | None:
    posted = file.job.derive(_posted)
    if node in posted.dumps:
        note_old_request(file, node, "this is still 0.3; send it with the SDK's client")
        return node
    if node in posted.requests:
        arguments = call_arguments(file, node)
        if params := arguments["params"]:
            arguments.put("params", f"{file.support('to_v03')}({file.code(params)})")
        return arguments.render(old_model(file, file.facts.symbol(node.func)))
    # The SDK makes 1.0 the default of an httpx client that it is given, and it may be this one.
    is_post = method_name(node) in ("post", "stream") and not any(arg.star for arg in node.args)
    bodies = (assigned_value(file.facts, arg.value) for arg in node.args)
    if is_post and posted.dumps and not posted.dumps.isdisjoint(bodies):
        return with_version(file, node, "0.3")
    return None
